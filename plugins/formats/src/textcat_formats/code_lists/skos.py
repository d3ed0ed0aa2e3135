"""A SKOS vocabulary as a label table."""

import logging
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from textcat_core import DataError, LabelTable, note
from textcat_formats.cells import cell_name
from textcat_formats.code_lists.label_table import Entry, build_table
from textcat_formats.code_lists.names import language
from textcat_formats.input_file import File

if TYPE_CHECKING:
    from rdflib import Graph
    from rdflib.term import Node

_XKOS = "http://rdf-vocabulary.ddialliance.org/xkos#"
_INCLUSIONS = "inclusionNote", "coreContentNote", "additionalContentNote"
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
    table.reading.update(format="skos")
    return table


def _concepts(graph: "Graph", file: File) -> Iterator[Entry]:
    from rdflib import OWL, RDF, RDFS, SKOS, BNode, Namespace, URIRef

    xl, xkos = Namespace(_XL), Namespace(_XKOS)
    wanted = language(file.options.lang)

    def texts(concept: "Node", *paths: Any) -> list[str]:
        """Each path's texts: those in the user's language, then English ones, then the others."""
        ranked = []
        for at, path in enumerate(paths):
            for text in graph.objects(concept, path):
                lang = language(getattr(text, "language", None)) or "en"
                if not isinstance(text, URIRef | BNode):
                    ranked.append((at, lang != wanted, lang != "en", lang, cell_name(str(text))))
        return [text for *_, text in sorted(ranked) if text]

    def broader(concept: "Node") -> set["Node"]:
        return {*graph.objects(concept, SKOS.broader), *graph.subjects(SKOS.narrower, concept)}

    kinds = set(graph.transitive_subjects(RDFS.subClassOf, SKOS.Concept))
    others = {SKOS.ConceptScheme, SKOS.Collection, SKOS.OrderedCollection, xkos.ClassificationLevel}
    found = {concept for kind in kinds for concept in graph.subjects(RDF.type, kind)}
    linked = {node for p in (SKOS.broader, SKOS.narrower) for pair in graph[:p] for node in pair}
    named = {s for s in graph.subjects(SKOS.prefLabel) if others.isdisjoint(graph[s : RDF.type])}
    found |= named & linked if found else named
    flags = graph.subject_objects(OWL.deprecated)
    withdrawn = {concept for concept, flag in flags if str(flag).lower() in ("true", "1")}
    concepts = {concept for concept in found - withdrawn if isinstance(concept, URIRef)}
    labels = [SKOS[k] | xl[k] / xl.literalForm for k in ("prefLabel", "altLabel", "hiddenLabel")]
    plain = [SKOS.definition, SKOS.scopeNote, SKOS.example, *(xkos[name] for name in _INCLUSIONS)]
    notes = [path | path / xkos.plainText for path in plain]
    excludes = xkos.exclusionNote | xkos.exclusionNote / xkos.plainText
    several = 0
    for concept in sorted(concepts, key=str):
        above, seen = broader(concept) - {concept}, set["Node"]([concept])
        while above and above.isdisjoint(concepts):  # past withdrawn ones, to the nearest live one
            seen |= above
            above = {parent for each in above for parent in broader(each)} - seen
        parents = sorted(map(str, above & concepts))
        several += len(parents) > 1
        label, parent = cell_name(str(concept)), cell_name("".join(parents[:1]))
        own = texts(concept, *notes), texts(concept, excludes)
        yield Entry(file.name, label, texts(concept, *labels), parent, *own)
    if several:
        note(f"{file.name}: {several:,} concept(s) have several broader ones; the first is kept.")
