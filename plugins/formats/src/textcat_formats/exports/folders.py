"""A folder of text files, labelled by a cats.txt, subject files, file names or subfolders."""

import dataclasses
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from textcat_core import DataError, ReadOptions, note
from textcat_formats import limits
from textcat_formats.cells import normalize, quoted
from textcat_formats.documents import Document
from textcat_formats.encoding import guess_encoding, is_utf8, marked_encoding
from textcat_formats.input_file import File

_PACKED = r"(?:\.gz|\.bz2)?"
_TEXT_FILE = re.compile(rf"(?:.*\.(?:txt|text|md)|[^.]+){_PACKED}", re.IGNORECASE)
_NAMED_FILE = re.compile(rf"(\d+)((?:_[^_.]+)*)\.txt{_PACKED}", re.IGNORECASE)
_NO_DOCUMENT = re.compile(r"(?:readme|licen[cs]e|leia-?me)(?:\.\w+)?", re.IGNORECASE)
_SUBJECT_FILES = "subject files"
_PARTS = {"train", "training", "test", "dev"}


@dataclasses.dataclass(frozen=True)
class Member:
    path: Path
    id: str
    labels: list[str]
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
    def __init__(self, source: str, options: ReadOptions) -> None:
        self.root, self.options = Path(source), options
        if not self.root.is_dir():
            raise DataError(f"{source} is not a folder. Leave out --format.")
        self.titles: dict[str, str] = {}
        self.members, self.origin = self._find_members()
        if not self.members:
            raise DataError(f"{source} holds no text files. To read a table, name the file itself.")
        self.code_page = options.encoding or self._guess_code_page()

    def reading(self) -> dict[str, Any]:
        return {"format": "folder", "encoding": self.code_page, "labels_from": self.origin}

    def documents(self) -> Iterator[Document]:
        for member in self.members:
            text = self._text(member.path)
            yield Document(where=str(member.path), text=text, id=member.id, labels=member.labels)

    def labelled_documents(self) -> Iterator[Document]:
        """A file that was copied into several subfolders is one document with all their labels."""
        if not self.origin:
            raise DataError(
                f"{self.root} has no labels: expected a cats.txt, a .tsv or .key beside each .txt, "
                "a subfolder for each label, or file names such as 00123_pol_spo.txt."
            )
        if self.origin == _SUBJECT_FILES:
            yield from self._with_subjects()
            return
        if self.origin != "subfolders":
            yield from self.documents()
            return
        if len(parts := _PARTS & {member.id.split("/")[0].lower() for member in self.members}) > 1:
            raise DataError(f"{self.root} has the parts {', '.join(sorted(parts))}: name one.")
        first_ids: dict[tuple[str, str], str | None] = {}
        for document in self.documents():
            key = Path(document.where).name, document.text
            document.id = first_ids.setdefault(key, document.id)
            yield document

    def _with_subjects(self) -> Iterator[Document]:
        if lacking := [member.id for member in self.members if not member.subjects]:
            shown = f"{len(lacking):,} text(s) have no .tsv or .key file: {quoted(lacking, 3)}"
            warnings.warn(f"{self.root}: {shown}. They are left out.", stacklevel=2)
        for member, document in zip(self.members, self.documents(), strict=True):
            if member.subjects:
                rows = [f"{line}\t".split("\t") for line in self._text(member.subjects).split("\n")]
                named = {row[0].strip(): row[1].strip() for row in rows if row[0].strip()}
                self.titles |= {k: self.titles.get(k) or title for k, title in named.items()}
                yield dataclasses.replace(document, labels=list(named))

    def _find_members(self) -> tuple[list[Member], str | None]:
        for name in "cats.txt", "cats.txt.gz", "cats.txt.bz2":
            if (self.root / name).is_file():
                return list(self._listed(File(str(self.root / name), self.options))), name
        files = list(self._files())
        named = [member for path in files if (member := _named_member(path))]
        texts = [p for p in files if _TEXT_FILE.fullmatch(p.name)]
        texts = [path for path in texts if not _NO_DOCUMENT.fullmatch(path.name)]
        nested = [path for path in texts if path.parent != self.root]
        keys = {p.with_suffix(""): p for p in files if p.suffix.lower() in (".tsv", ".key")}
        subjects = [keys.get(path.with_suffix("")) for path in texts]
        origin: str | None
        if 2 * subjects.count(None) <= len(texts) > 0:
            pairs = zip(texts, subjects, strict=True)
            members = [Member(p, self._relative(p), [], s) for p, s in pairs]
            origin = _SUBJECT_FILES
            files = [path for path in files if keys.get(path.with_suffix("")) != path]
        elif any(m.labels for m in named) and len({m.path.parent for m in named}) == 1:
            members, origin = named, "file names"
        elif len(nested) > len(texts) / 2:
            members = [Member(p, self._relative(p), [self._relative(p.parent)]) for p in nested]
            origin = "subfolders"
        else:
            members, origin = [Member(path, self._relative(path), []) for path in texts], None
        if members and (ignored := len(files) - len(members)):
            note(f"{self.root}: {ignored:,} other file(s) are left out.")
        return members, origin

    def _listed(self, cats: File) -> Iterator[Member]:
        for number, name, labels in parse_cats(line for _, line in cats.lines()):
            relative = PurePosixPath(name.replace("\\", "/"))
            if relative.is_absolute() or ".." in relative.parts:
                raise DataError(f"{cats.at(number)}: {name} is outside the folder.")
            paths = (self.root / f"{relative}{ending}" for ending in ("", ".txt", ".gz", ".bz2"))
            if not (path := next(filter(os.path.isfile, paths), None)):
                raise DataError(f"{cats.at(number)}: there is no file {name}.")
            yield Member(path, normalize(str(relative)), labels)

    def _files(self) -> Iterator[Path]:
        def refuse(error: OSError) -> None:
            raise DataError(f"Cannot read {error.filename}: {error.strerror}.")

        for folder, subfolders, names in os.walk(self.root, onerror=refuse):
            subfolders[:] = sorted(n for n in subfolders if not n.startswith((".", "__MACOSX")))
            paths = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
            yield from filter(os.path.isfile, paths)

    def _relative(self, path: Path) -> str:
        return normalize(path.relative_to(self.root).as_posix())

    def _guess_code_page(self) -> str:
        """Guess one encoding from all the files that are not Unicode: one may be too short."""
        paths = (path for member in self.members for path in (member.path, member.subjects) if path)
        heads = (File(str(path), self.options).head for path in paths)
        others = (head + b"\n" for head in heads if not _is_unicode(head))
        return guess_encoding(others, self.options.lang, str(self.root))

    def _text(self, path: Path) -> str:
        file = File(str(path), self.options)
        if not _is_unicode(file.head):
            file.options = dataclasses.replace(self.options, encoding=self.code_page)
        blocks, length = [], 0
        for block in file.blocks():
            blocks.append(block)
            length += len(block)
            if length > 2 * limits.MAX_CHARACTERS:  # composing accents may yet halve it
                raise limits.too_long(str(path))
        return normalize("".join(blocks).lstrip("\ufeff").removesuffix("\n"))


def _named_member(path: Path) -> Member | None:
    match = _NAMED_FILE.fullmatch(normalize(path.name))
    return Member(path, match[1], match[2].split("_")[1:]) if match else None


def _is_unicode(head: bytes) -> bool:
    return is_utf8(head) or marked_encoding(head) is not None
