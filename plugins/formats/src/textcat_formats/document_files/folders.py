"""A folder of documents, labelled by a cats.txt, subject files, file names or subfolders."""

import dataclasses
import itertools
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from textcat_core import DataError, ReadOptions
from textcat_formats.cells import normalize
from textcat_formats.document_files.extraction import (
    check_libraries,
    document_kind,
    extract_text,
    joined,
    kind_by_ending,
)
from textcat_formats.documents import Document
from textcat_formats.encoding import detect_encoding, marked_encoding, show_encoding
from textcat_formats.input_file import File

_PACKED = r"(?:\.gz|\.bz2)?"
_TEXT_FILE = re.compile(rf"(?:.*\.(?:txt|text|md)|[^.]+){_PACKED}", re.IGNORECASE)
_NAMED_FILE = re.compile(rf"(\d+)((?:_[^_.]+)*)\.txt{_PACKED}", re.IGNORECASE)
_NO_DOCUMENT = re.compile(r"(?:readme|licen[cs]e|leia-?me)(?:\.(?:te?xt|md|rst))?", re.IGNORECASE)
_HIDDEN = (".", "__MACOSX", "~$")
_PARTS = {"train", "training", "test", "dev"}
_MOST_NAMED = 20
"""More files than this of one other kind, such as pictures, are named by their ending."""


@dataclasses.dataclass(frozen=True)
class Member:
    path: Path
    id: str
    labels: list[str] | None = None
    """None for a document that the folder's way of labelling does not cover."""
    subjects: Path | None = None
    """Annif's file of the same name, with a label a line."""


def parse_cats(lines: Iterable[str]) -> Iterator[tuple[int, str, list[str]]]:
    """The line number, file and labels of each entry in an NLTK cats.txt."""
    for number, line in enumerate(lines, 1):
        if words := line.split():
            yield number, words[0], [normalize(word) for word in words[1:]]


def json_documents(source: str) -> list[Path]:
    """The files of a folder that holds nothing but .json files."""
    visible = (path for path in Path(source).glob("[!.]*") if not _NO_DOCUMENT.fullmatch(path.name))
    paths = sorted(visible)
    return paths if all(path.suffix.lower() == ".json" for path in paths) else []


class Folder:
    """Every visible file is read as a document or as labels, or a warning names it."""

    def __init__(self, source: str, options: ReadOptions) -> None:
        self.root, self.options = Path(source), options
        if not self.root.is_dir():
            raise DataError(f"{source} is not a folder.")
        self.titles: dict[str, str] = {}
        files = list(self._files())
        self.members, self.origin = self._find_members(files)
        used = {path for member in self.members for path in (member.path, member.subjects) if path}
        others = [path for path in files if path not in used and self._id(path) != self.origin]
        if not self.members:
            found = f", only {self._names(others)}" if others else ""
            raise DataError(
                f"{source} holds no text files, nor PDF, DOCX or HTML{found}. "
                "To read a table, name the file itself."
            )
        check_libraries(kind_by_ending(member.path.name) for member in self.members)
        if others:
            self._warn(f"{len(others):,} other file(s) are left out: {self._names(others)}.")
        self.code_page = options.encoding or self._guess_code_page(sorted(used))
        self.reading = {"format": "folder", "encoding": self.code_page, "labels_from": self.origin}

    def documents(self) -> Iterator[Document]:
        return (document for _, document in self._readable(self.members))

    def labelled_documents(self) -> Iterator[Document]:
        """A file that was copied into several subfolders is one document with all their labels."""
        if not self.origin:
            raise DataError(
                f"{self.root} has no labels: expected a cats.txt, a .tsv or .key beside each "
                "document, a subfolder for each label, or file names such as 00123_pol_spo.txt."
            )
        parts = _PARTS & {member.id.split("/")[0].lower() for member in self.members}
        if self.origin == "subfolders" and len(parts) > 1:
            raise DataError(f"{self.root} has the parts {', '.join(sorted(parts))}: name one.")
        if lacking := [member.id for member in self.members if member.labels is None]:
            self._warn(
                f"{len(lacking):,} document(s) have no label from {self.origin}, "
                f"and are left out: {', '.join(lacking)}."
            )
        first_ids: dict[tuple[str, str], str | None] = {}
        for member, document in self._readable(m for m in self.members if m.labels is not None):
            if member.subjects:
                rows = [f"{line}\t".split("\t") for line in self._text(member.subjects).split("\n")]
                named = {row[0].strip(): row[1].strip() for row in rows if row[0].strip()}
                self.titles |= {k: self.titles.get(k) or title for k, title in named.items()}
                document.labels = list(named)
            elif self.origin == "subfolders":
                document.id = first_ids.setdefault((member.path.name, document.text), document.id)
            yield document

    def _readable(self, members: Iterable[Member]) -> Iterator[tuple[Member, Document]]:
        """A file that cannot be read does not cost the others their results."""
        faults, is_any_read = [], False
        for member in members:
            try:
                text, labels = self._text(member.path), member.labels or []
                document = Document(where=str(member.path), text=text, id=member.id, labels=labels)
            except DataError as error:
                faults.append(f"\n  {error}")
            else:
                is_any_read = True
                yield member, document
        if not is_any_read:
            raise DataError(f"{self.root} holds no document that can be read:{''.join(faults)}")
        if faults:
            self._warn(
                f"{len(faults):,} file(s) cannot be read, and are left out:{''.join(faults)}"
            )

    def _find_members(self, files: list[Path]) -> tuple[list[Member], str | None]:
        """The documents, and what gives their labels."""
        for name in "cats.txt", "cats.txt.gz", "cats.txt.bz2":
            if (self.root / name).is_file():
                return list(self._listed(File(str(self.root / name), self.options))), name
        members = [Member(path, self._id(path)) for path in files if _is_document(path)]
        keys = {p.with_suffix(""): p for p in files if p.suffix.lower() in (".tsv", ".key")}
        keyed = [Member(m.path, m.id, [], keys.get(m.path.with_suffix(""))) for m in members]
        if 2 * sum(bool(member.subjects) for member in keyed) >= len(members) > 0:
            # Annif's corpora keep a PDF beside the text that was taken from it.
            plain = {member.path for member in members if member.path.suffix == ".txt"}
            pairs = (k if k.subjects else m for k, m in zip(keyed, members, strict=True))
            kept = [m for m in pairs if m.path in plain or m.path.with_suffix(".txt") not in plain]
            return kept, "subject files"
        named = {m.path: by_name for m in members if (by_name := _named_member(m.path))}
        is_named = any(m.labels for m in named.values()) and 2 * len(named) >= len(members)
        if is_named and len({path.parent for path in named}) == 1:
            return [named.get(member.path, member) for member in members], "file names"
        nested = {m.path: [self._id(m.path.parent)] for m in members if m.path.parent != self.root}
        if len(nested) > len(members) / 2:
            return [Member(m.path, m.id, nested.get(m.path)) for m in members], "subfolders"
        return members, None

    def _listed(self, cats: File) -> Iterator[Member]:
        for number, name, labels in parse_cats(line for _, line in cats.lines()):
            relative = PurePosixPath(name.replace("\\", "/"))
            if relative.is_absolute() or ".." in relative.parts:
                raise DataError(f"{cats.at(number)}: {name} is outside the folder.")
            endings = ("", ".txt", ".gz", ".bz2", ".pdf", ".docx", ".html", ".htm")
            paths = (self.root / f"{relative}{ending}" for ending in endings)
            if not (path := next(filter(os.path.isfile, paths), None)):
                raise DataError(f"{cats.at(number)}: there is no file {name}.")
            yield Member(path, normalize(str(relative)), labels)

    def _files(self) -> Iterator[Path]:
        """What is visible. A link to a folder, or a saved page's `_files`, is not entered."""

        def refuse(error: OSError) -> None:
            raise DataError(f"Cannot read {error.filename}: {error.strerror}.")

        for folder, subfolders, names in os.walk(self.root, onerror=refuse):
            of_pages = {f"{Path(n).stem}_files" for n in names if kind_by_ending(n) == "html"}
            closed = [n for n in subfolders if n in of_pages or Path(folder, n).is_symlink()]
            subfolders[:] = sorted(
                n for n in {*subfolders} - {*closed} if not n.startswith(_HIDDEN)
            )
            yield from (
                Path(folder, n) for n in sorted(names + closed) if not n.startswith(_HIDDEN)
            )

    def _id(self, path: Path) -> str:
        return normalize(path.relative_to(self.root).as_posix())

    def _names(self, paths: list[Path]) -> str:
        by_ending: dict[str, list[str]] = {}
        for path in paths:
            is_readable = _TEXT_FILE.fullmatch(path.name) or kind_by_ending(path.name)
            by_ending.setdefault("" if is_readable else path.suffix, []).append(self._id(path))
        return ", ".join(
            f"{len(ids):,} × *{ending}" if ending and len(ids) > _MOST_NAMED else ", ".join(ids)
            for ending, ids in by_ending.items()
        )

    def _warn(self, message: str) -> None:
        warnings.warn(f"{self.root}: {message}", stacklevel=2)

    def _guess_code_page(self, paths: list[Path]) -> str:
        """Guess one encoding from all the texts that are not Unicode: one may be too short."""
        files = (_opened(path) for path in paths if not kind_by_ending(path.name))
        heads = (file.head for file in files if file and not document_kind(file))
        others = (head for head in heads if b"\0" not in head and not _is_unicode(head))
        sample = b"\n".join(itertools.islice(others, 20))
        if (found := detect_encoding(sample, self.options.lang)) != "utf-8":
            show_encoding(str(self.root), sample, found)
        return found

    def _text(self, path: Path) -> str:
        file = File(str(path), dataclasses.replace(self.options, encoding=None))
        if kind := document_kind(file):
            return extract_text(file, kind)
        is_guessed = not self.options.encoding and (_is_unicode(file.head) or b"\0" in file.head)
        if not is_guessed:
            file.options = dataclasses.replace(self.options, encoding=self.code_page)
        return joined(file.blocks(), file.name).lstrip("\ufeff").removesuffix("\n")


def _is_document(path: Path) -> bool:
    if not path.is_file() or _NO_DOCUMENT.fullmatch(path.name):
        return False
    if _TEXT_FILE.fullmatch(path.name) or kind_by_ending(path.name):
        return True
    return bool((file := _opened(path)) and document_kind(file))


def _opened(path: Path) -> File | None:
    """For a first look. A fault is reported when the file is read, or it is named as left out."""
    try:
        return File(str(path), ReadOptions())
    except DataError:
        return None


def _named_member(path: Path) -> Member | None:
    match = _NAMED_FILE.fullmatch(normalize(path.name))
    return Member(path, match[1], match[2].split("_")[1:]) if match else None


def _is_unicode(head: bytes) -> bool:
    return bool(marked_encoding(head)) or detect_encoding(head, None, is_whole=False) == "utf-8"
