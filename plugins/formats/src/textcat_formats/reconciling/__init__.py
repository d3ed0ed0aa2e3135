"""Which labels, and which documents, are the same: spellings, codes, label maps and ids."""
