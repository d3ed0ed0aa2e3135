"""An input file or pipe as bytes or text: compression, encoding and line ends."""

import bz2
import codecs
import contextlib
import functools
import gzip
import io
import itertools
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from textcat_core import DataError, ReadingError, ReadOptions
from textcat_formats import limits
from textcat_formats.cells import normalize
from textcat_formats.encoding import detect_encoding, marked_encoding, show_encoding

_CHUNK = 1 << 16
_HEAD_CHUNKS = 4


def _is_binary(head: bytes) -> bool:
    """Whether the bytes are no text. Zero bytes alone do not tell: exports pad cells with them."""
    controls = set(re.findall(rb"[\x01-\x08\x0e-\x1a]", head))
    return b"\0" in head and (len(controls) > 1 or head[1:2] in controls)


class File:
    """A file, or a pipe that can be read once, with a look at its beginning."""

    def __init__(self, source: str, options: ReadOptions) -> None:
        self.source, self.options = source, options
        self.name = "standard input" if source == "-" else source
        self.is_seekable = source != "-" and os.path.isfile(source)
        self.is_compressed = False
        chunks = self._unpack()
        self.head = b"".join(itertools.islice(chunks, _HEAD_CHUNKS))
        self._is_whole = len(self.head) < _CHUNK * _HEAD_CHUNKS
        self._rest = chunks if not self.is_seekable or self._is_whole else None

    @property
    def path(self) -> str | None:
        """Where the same bytes can be opened again, if anywhere."""
        return self.source if self.is_seekable and not self.is_compressed else None

    def at(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def chunks(self) -> Iterator[bytes]:
        """The bytes, uncompressed."""
        return self._unpack() if self._rest is None else itertools.chain([self.head], self._rest)

    @functools.cached_property
    def encoding(self) -> str:
        named, marked = self.options.encoding, marked_encoding(self.head)
        if not (named or marked) and _is_binary(self.head[:1024]):
            problem = f"{self.name} is not text, nor a spreadsheet that can be read."
            raise ReadingError(problem, ({"encoding": "utf-16-le"}, "if it is unmarked UTF-16"))
        try:
            "".encode(named or "utf-8")
        except (LookupError, ValueError):
            choice = {"encoding": None}, "with one such as utf-8 or windows-1252"
            raise ReadingError(f"Unknown encoding '{named}'.", choice) from None
        for _ in self.chunks() if self.is_compressed and self.is_seekable else ():
            pass  # refuses a compression bomb before any of it is parsed
        # A flag that served the training file must not garble a Unicode file that comes after it.
        if named and marked != "utf-8" and named != self.options.hints.get("encoding"):
            return named
        if marked:
            return marked
        chunks = self.chunks() if self.is_seekable else [self.head]
        start = next(itertools.dropwhile(bytes.isascii, chunks), b"")
        found = detect_encoding(start, self.options.lang, is_whole=len(start) % _CHUNK > 0)
        if named:
            return found if found == "utf-8" and (start or self.is_seekable) else named
        if found != "utf-8":
            show_encoding(self.name, start, found)
        return found

    @functools.cached_property
    def first_lines(self) -> list[str]:
        """Enough whole lines to tell the format by; at least one, even if it is cut short."""
        lines = "".join(self._decode([self.head], final=False)).split("\n")
        is_cut = not self._is_whole and sum(map(bool, lines[:-1])) > 1
        return [line.lstrip("\ufeff") for line in (lines[:-1] if is_cut else lines)[:500]]

    @property
    def first_line(self) -> str:
        return next((line.strip() for line in self.first_lines if line.strip()), "")

    def blocks(self) -> Iterator[str]:
        """The text in pieces, with every line end a line feed."""
        return self._decode(self.chunks(), final=True)

    def line_blocks(self) -> Iterator[list[str]]:
        """The lines without their ends, some at a time."""
        number, length = 0, 0
        pending: list[str] = []
        for block in self.blocks():
            *whole, rest = block.split("\n")
            if whole:
                whole[0] = "".join([*pending, whole[0]]).lstrip("\ufeff")
                pending, length, number = [], 0, number + len(whole)
                # Files that were joined end to end have a byte order mark each.
                yield [line.lstrip("\ufeff") for line in whole] if "\ufeff" in block else whole
            pending.append(rest)
            length += len(rest)
            if length > limits.MAX_RECORD:
                raise limits.too_long(self.at(number + 1))
        if last := "".join(pending).lstrip("\ufeff").removesuffix("\x1a"):
            yield [last]

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered lines without their ends."""
        return enumerate(itertools.chain.from_iterable(self.line_blocks()), 1)

    def reading(self, format_name: str) -> dict[str, Any]:
        return {"format": format_name, "encoding": self.encoding}

    def _decode(self, chunks: Iterable[bytes], *, final: bool) -> Iterator[str]:
        codec = codecs.getincrementaldecoder(self.encoding)()
        decoder = io.IncrementalNewlineDecoder(codec, translate=True)
        line = 1
        try:
            for chunk in chunks:
                block = decoder.decode(chunk)
                line += block.count("\n")
                yield block
            yield decoder.decode(b"", final)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                before = error.object[: error.start].decode(error.encoding, "ignore")
                line += normalize(before).count("\n")
            problem = f"{self.at(line)}: this is not valid {self.encoding}. Is the line damaged?"
            raise ReadingError(problem, ({"encoding": None}, "if it is not")) from None

    def _unpack(self) -> Iterator[bytes]:
        try:
            with contextlib.ExitStack() as stack:
                if self.source == "-":
                    raw = _PeekableStream(sys.stdin.buffer)
                else:
                    raw = _PeekableStream(stack.enter_context(open(self.source, "rb")))
                stream: Any = raw
                if raw.start.startswith(b"\x1f\x8b"):
                    stream = stack.enter_context(gzip.open(stream))
                elif re.match(rb"BZh\d(1AY&SY|\x17rE8P\x90)", raw.start):
                    stream = stack.enter_context(bz2.open(stream))
                self.is_compressed = stream is not raw
                size, expanded = os.path.getsize(self.source) if self.is_seekable else 0, 0
                while chunk := stream.read(_CHUNK):
                    expanded += len(chunk)
                    limits.check_expansion(max(size, raw.count), expanded, self.name)
                    yield chunk
        except (EOFError, zlib.error) as error:
            raise DataError(f"{self.name} is damaged or cut short: {error}.") from None
        except OSError as error:
            raise DataError(f"Cannot read {self.name}: {error.strerror or error}.") from None


class _PeekableStream:
    """A stream whose first bytes can be seen without losing them, as a pipe needs."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.start = self._unread = stream.read(10)
        self.count = 0

    def read(self, size: int) -> bytes:
        data, self._unread = self._unread[:size], self._unread[size:]
        data += self._stream.read(size - len(data))
        self.count += len(data)
        return data
