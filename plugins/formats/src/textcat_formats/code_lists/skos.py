"""A SKOS vocabulary as a label table."""

import logging
import re
from collections.abc import Iterator
from typing import Any

from textcat_core import DataError, LabelTable, note
from textcat_formats.cells import cell_name
from textcat_formats.code_lists.hierarchy import Entry
from textcat_formats.code_lists.label_table import build_table
from textcat_formats.input_file import File

_XL = "http://www.w3.org/2008/05/skos-xl#"
_TURTLE = re.compile(r"\s*(?:@?(?:prefix|base)\s+(?:[\w.-]*:\s*)?<|<[^\s<>]+> +(?:<|a ))", re.I)


def rdf_syntax(file: File) -> str | None:
    """N-Triples is Turtle too. JSON-LD is left out, since its contexts would be fetched."""
    if b"22-rdf-syntax-ns#" in file.head and re.match(r"<(\?xml|!|\w+:RDF|RDF)", file.first_line):
        return "xml"
    lines = (line for line in file.first_lines if line.strip() and line.lstrip()[0] != "#")
    return "turtle" if _TURTLE.match(next(lines, "")) else None


def read_skos(file: File) -> LabelTable:
    import rdflib

    graph, syntax = rdflib.Graph(), rdf_syntax(file) or "turtle"
    data = b"".join(file.chunks()) if syntax == "xml" else "".join(file.blocks()).lstrip("\ufeff")
    logging.getLogger("rdflib").addHandler(logging.NullHandler())  # it logs odd dates, at length
    try:
        graph.parse(data=data, format=syntax, publicID="urn:x:/")
    except Exception as error:  # its parsers raise anything from AssertionError to IndexError
        cause = " ".join(str(error).split()).partition(" at ^")[0].replace(" of <>", "")[:200]
        raise DataError(f"{file.name} cannot be read as RDF: {cause}") from None
    table = build_table(file.name, _concepts(graph, file))
    if not table.titles:
        raise DataError(f"{file.name} has no skos:Concept.")
    return table


def _concepts(graph: Any, file: File) -> Iterator[Entry]:
    from rdflib import OWL, RDF, SKOS, Namespace, URIRef

    def names(concept: Any, kind: str) -> list[str]:
        """Those in the user's language first, then English ones or those of no language."""
        long = graph.objects(concept, Namespace(_XL)[kind] / Namespace(_XL).literalForm)
        found = [*graph.objects(concept, SKOS[kind]), *long]
        langs = {name: (getattr(name, "language", None) or "en").split("-")[0] for name in found}
        found.sort(
            key=lambda n: (langs[n] != file.options.lang, langs[n] != "en", langs[n], str(n))
        )
        return [text for name in found if (text := cell_name(str(name)))]

    typed = set(graph.subjects(RDF.type, SKOS.Concept)) or set(graph.subjects(SKOS.prefLabel))
    withdrawn = {s for s, flag in graph.subject_objects(OWL.deprecated) if str(flag) == "true"}
    concepts = {concept for concept in typed - withdrawn if isinstance(concept, URIRef)}
    several = 0
    for concept in sorted(concepts, key=str):
        above = {*graph.objects(concept, SKOS.broader), *graph.subjects(SKOS.narrower, concept)}
        parents = sorted(map(str, above & concepts - {concept}))
        several += len(parents) > 1
        own = [n for kind in ("prefLabel", "altLabel", "hiddenLabel") for n in names(concept, kind)]
        yield Entry(file.name, cell_name(str(concept)), own, cell_name("".join(parents[:1])))
    if several:
        note(f"{file.name}: {several:,} concept(s) have several broader ones; the first is kept.")
