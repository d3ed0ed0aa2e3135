"""An ARFF file's attributes, and which of them are labels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.parsers import expat

from textcat_core import DataError, ReadOptions
from textcat_formats.cells import QUOTED, as_flag, normalize, quoted
from textcat_formats.input_file import File
from textcat_formats.tables.column_names import find_name, name_key
from textcat_formats.tables.workbook_sizes import safe_parser

CLASS = "the class attribute"

_VALUE = re.compile(rf"""((?:\s*\d+\s+|\s*){QUOTED}\s*|(?!\s*["'])[^,]*)(,|$)""")
_WORD = re.compile(rf"""[\s,]*({QUOTED}|[^\s,'"][^\s,]*)""")
_QUOTE_OR_COMMENT = re.compile(rf"""(?<![^\s,{{])(?:{QUOTED}%?|['"%])|\}}%""")
_ATTRIBUTE = re.compile(
    rf"@attribute\s+({QUOTED}|[^\s{{]+(?![^\s{{]))\s*(\{{.*\}}|\w+).*", re.IGNORECASE
)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


@dataclass(frozen=True, slots=True)
class Attribute:
    name: str
    kind: str = "nominal"
    values: tuple[str, ...] = ()
    """Those of a nominal attribute; a sparse row that leaves it out means the first."""

    @property
    def is_flag(self) -> bool:
        return self.kind != "string" and None not in map(as_flag, self.values)

    @property
    def numbers(self) -> set[float]:
        """The nominal values, if all are numbers. {0,1} makes one feature, and not one a value."""
        try:
            return set(map(float, self.values))
        except ValueError:
            return set()


def is_arff(file: File) -> bool:
    lines = (line.strip() for line in file.first_lines)
    first = next((line for line in lines if line and not line.startswith("%")), "")
    return first.lower().startswith("@relation")


def split_values(text: str, where: str) -> list[str]:
    """Split at the commas outside quotes."""
    if "'" not in text and '"' not in text:
        return text.split(",")
    values, position = [], 0
    while match := _VALUE.match(text, position):
        values.append(match[1])
        if not match[2]:
            return values
        position = match.end()
    raise DataError(f"{where}: a quote is not closed.")


def split_words(text: str) -> list[str]:
    """Split at commas, tabs or spaces outside quotes, as Weka does."""
    words, position = [], 0
    while match := _WORD.match(text, position):
        words.append(match[1])
        position = match.end()
    return [] if text[position:].strip(" \t,") else words


def without_comment(line: str) -> str:
    for match in _QUOTE_OR_COMMENT.finditer(line) if "%" in line else ():
        if match[0] in ("'", '"'):  # it is not closed
            break
        if match[0].endswith("%"):
            return line[: match.end() - 1].strip()
    return line.strip()


def unquote(value: str) -> str:
    value = value.strip()
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        value = re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), value[1:-1])
    return normalize(value)


def read_header(file: File, lines: Iterator[tuple[int, str]]) -> tuple[str, list[Attribute]]:
    """The relation line and the attributes; `lines` is left at the first row of data."""
    relation, attributes = "", dict[str, Attribute]()
    for number, line in lines:
        if line.lower().startswith("@relation"):
            relation = line
        elif line.lower().startswith("@data") and attributes:
            return relation, list(attributes.values())
        else:
            attribute = _attribute(line, file.at(number))
            if attributes.setdefault(attribute.name, attribute) is not attribute:
                raise DataError(f"{file.at(number)}: {attribute.name!r} is declared twice.")
    raise DataError(f"{file.name} {'has no @data line' if attributes else 'is empty'}.")


def _attribute(line: str, where: str) -> Attribute:
    if not (match := _ATTRIBUTE.fullmatch(line)):
        raise DataError(f"{where}: expected @attribute NAME TYPE, not {quoted([line])}.")
    name, kind = unquote(match[1]), match[2]
    if kind.startswith("{"):
        if "," in kind or len(values := split_words(kind[1:-1])) < 2:
            values = split_values(kind[1:-1], where)
        return Attribute(name, values=tuple(map(unquote, values)))
    if kind.lower() not in ("numeric", "real", "integer", "string", "date"):
        raise DataError(f"{where}: attributes of the type {kind!r} cannot be read.")
    return Attribute(name, kind.lower())


def find_labels(file: File, relation: str, header: list[Attribute]) -> tuple[list[int], str | None]:
    """The label attributes, and what said so. Mulan's XML beats a `-C` left by a conversion."""
    names = [attribute.name for attribute in header]
    if file.options.label_columns:
        return [find_attribute(file, name, names) for name in file.options.label_columns], None
    positions = {name: i for i, name in enumerate(names)}
    for path, is_namesake in _xml_files(file):
        listed = _xml_labels(path, strict=is_namesake)
        missing = [name for name in listed if name not in positions]
        if listed and not missing:
            return sorted({positions[name] for name in listed}), path.name
        if is_namesake and len(missing) < len(listed):
            raise DataError(f"{path} lists labels that {file.name} lacks: {quoted(missing)}.")
    hinted = [positions[n] for n in file.options.hints.get("label_columns", ()) if n in positions]
    if hinted:
        return hinted, "the training file"
    if match := re.search(r"(?<![\w-])-[Cc]\s+(-?\d{1,12})", relation):
        count, every = int(match[1]), list(range(len(names)))
        if not 0 < abs(count) < len(names):
            raise DataError(f"{file.name}: -C {count} does not fit its {len(names)} attributes.")
        return every[:count] if count > 0 else every[count:], f"-C {count}"
    # Weka's class is so named, or else last. But the last of several 0/1 is one label of many.
    named = [i for i, name in enumerate(names) if name_key(name) == "class"]
    is_binary = [each.values in (("0", "1"), ("1", "0")) for each in header[-2:]]
    found = named[:1] or ([] if all(is_binary) else [len(header) - 1])
    return (found, CLASS) if found and header[found[0]].values else ([], None)


def find_attribute(file: File, name: str, names: list[str]) -> int:
    found = find_name(name, names)
    if len(found) != 1:
        raise DataError(f"{file.name} has no attribute {name!r}. It has {quoted(names)}.")
    return found[0]


def _xml_files(file: File) -> list[tuple[Path, bool]]:
    """The XML files beside the data, nearest in name first: yeast.xml for yeast-train.arff."""
    path, found = Path(file.source), []
    for other in path.parent.glob("*.[xX][mM][lL]*") if file.source != "-" else ():
        stem = re.fullmatch(r"(.*)\.xml(\.gz|\.bz2)?", other.name.lower())
        if stem and other.is_file():
            found.append((other, bool(re.match(rf"{re.escape(stem[1])}[\W_]", path.name.lower()))))
    return sorted(found, key=lambda each: (not each[1], -len(each[0].name), each[0].name))


def _xml_labels(path: Path, *, strict: bool) -> list[str]:
    """The labels in Mulan's XML. Errors are ignored in a file that is named unlike the data."""
    names: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if tag.rpartition(":")[2] == "label" and "name" in attributes:
            names.append(normalize(attributes["name"]))

    parser = safe_parser(start)
    try:
        file = File(str(path), ReadOptions())
        if not strict and b"<labels" not in file.head[:4096]:
            return []
        for block in file.blocks():
            parser.Parse(block.lstrip("\ufeff"))
        parser.Parse("", True)
    except (DataError, expat.ExpatError) as error:
        if not strict:
            return []
        is_ours = isinstance(error, DataError)
        raise DataError(str(error) if is_ours else f"{path}: bad XML: {error}.") from None
    return names
