"""What the command, the report and the statement say beside the counts. The page has its own."""

NOTES = {
    "waiting": "{n:,} drawn row(s) wait in the queue. The intervals narrow as they are coded.",
    "unanswered": "{n:,} drawn row(s) were never answered.",
    "skipped": "{n:,} drawn row(s) were passed over. The intervals allow for any codes on them.",
    "loose": "{n:,} row(s) are neither coded nor in a sample. The intervals allow for any codes "
    "on them.",
    "reused": "{n:,} row(s) reuse a decision about the same text, which is taken as right.",
    "uncountable": "The batches are in different editions of the code list. {n:,} code(s) that "
    "not all of them can give are left out.",
    "retired": "{n:,} row(s) of closed batches have a code that has been retired since, which is "
    "not counted.",
    "incomparable": "The two batches are in different editions of the code list. {n:,} code(s) "
    "that are new, gone or changed in meaning are not compared.",
}
