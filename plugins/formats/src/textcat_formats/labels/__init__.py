"""Cells to labels: from a `Table` to a corpus of labelled documents."""
