"""An ARFF file's attributes, and which of them are labels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.parsers import expat

from textcat_core import DataError, ReadOptions
from textcat_formats.cells import QUOTED, normalize, quoted
from textcat_formats.input_file import File
from textcat_formats.tables.column_names import find_name, name_key
from textcat_formats.tables.workbook_sizes import safe_parser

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


def _nominal_values(text: str, where: str) -> list[str]:
    words = split_words(text)
    return words if len(words) > 1 and "," not in text else split_values(text, where)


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
        return Attribute(name, values=tuple(map(unquote, _nominal_values(kind[1:-1], where))))
    if kind.lower() not in ("numeric", "real", "integer", "string", "date"):
        raise DataError(f"{where}: attributes of the type {kind!r} cannot be read.")
    return Attribute(name, kind.lower())


def find_labels(file: File, relation: str, names: list[str]) -> tuple[list[int], str | None]:
    """The label attributes, and what said so. Mulan's XML beats a `-C` left by a conversion."""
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
    return [], None


def find_class(attributes: list[Attribute]) -> list[int]:
    """Weka's class: the nominal attribute of that name, else the last one.

    The last of several 0/1 attributes is more likely one label of many.
    """
    named = [i for i, each in enumerate(attributes) if name_key(each.name) == "class"]
    is_binary = [each.values in (("0", "1"), ("1", "0")) for each in attributes[-2:]]
    found = named[:1] or ([] if all(is_binary) else [len(attributes) - 1])
    return [i for i in found if attributes[i].values]


def find_attribute(file: File, name: str, names: list[str]) -> int:
    found = find_name(name, names)
    if len(found) != 1:
        raise DataError(f"{file.name} has no attribute {name!r}. It has {quoted(names)}.")
    return found[0]


def _xml_files(file: File) -> list[tuple[Path, bool]]:
    """The XML files beside the data, nearest in name first: yeast.xml for yeast-train.arff."""
    if file.source == "-":
        return []
    path = Path(file.source)
    found = []
    for other in path.parent.glob("*.[xX][mM][lL]*"):
        stem = other.name.lower().rpartition(".xml")[0]
        if other.is_file() and re.search(r"\.xml(\.gz|\.bz2)?$", other.name.lower()):
            is_namesake = bool(re.match(rf"{re.escape(stem)}[\W_]", path.name.lower()))
            found.append((other, is_namesake))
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
        if isinstance(error, DataError):
            raise
        raise DataError(f"{path}: bad XML: {error}.") from None
    return names
