"""One document a line: plain, or with fastText's labels."""

import re
import warnings
from collections.abc import Iterator

from textcat_formats.cells import normalize
from textcat_formats.documents import Document
from textcat_formats.input_file import File

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")
_QUOTED_TEXT = re.compile(r'\s*(?:__label__\S+\s+)+"')


def plain_documents(file: File) -> Iterator[Document]:
    for number, line in file.lines():
        yield Document(where=file.at(number), text=normalize(line))


def fasttext_documents(file: File) -> Iterator[Document]:
    first, bare, labelled = 0, 0, 0
    for number, line in _records(file):
        if line.strip():
            parts = FASTTEXT_LABEL.split(normalize(line))
            text = "".join(parts[0::2]).strip()
            if "\n" in text:
                text = text[1:-1].replace('""', '"')
            if len(parts) > 1:
                labelled += 1
            else:
                first, bare = first or number, bare + 1
            yield Document(where=file.at(number), text=text, labels=parts[1::2])
    if bare and labelled:
        warnings.warn(
            f"{file.at(first)} has no __label__. {bare:,} such line(s) are documents of their own; "
            "put a text of several lines in double quotes, or on one line.",
            stacklevel=2,
        )


def _records(file: File) -> Iterator[tuple[int, str]]:
    """Lines, joined where a CSV writer has put quotes around a text that has line breaks."""
    held: list[tuple[int, str]] = []
    for number, line in file.lines():
        if held and "__label__" in line:
            yield from held
            held = []
        is_odd = line.count('"') % 2
        if not held and not (is_odd and _QUOTED_TEXT.match(line)):
            yield number, line
        elif held and is_odd and line.rstrip().endswith('"'):
            yield held[0][0], "\n".join([*(text for _, text in held), line])
            held = []
        else:
            held.append((number, line))
    yield from held
