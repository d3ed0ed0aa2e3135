"""One document a line: plain, or with fastText's labels."""

import re
from collections.abc import Iterator

from textcat_formats.decoding import File, normalize
from textcat_formats.documents import Document

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")


def plain_documents(file: File) -> Iterator[Document]:
    for number, line in file.lines():
        yield Document(where=file.at(number), text=normalize(line))


def fasttext_documents(file: File) -> Iterator[Document]:
    for number, line in file.lines():
        if line.strip():
            parts = FASTTEXT_LABEL.split(normalize(line))
            text = "".join(parts[0::2]).strip()
            yield Document(where=file.at(number), text=text, labels=parts[1::2])
