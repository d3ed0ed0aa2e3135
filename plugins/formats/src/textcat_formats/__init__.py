"""Readers, writers, rules for labels and data sets for textcat."""

from textcat_core import Component, hookimpl

__all__: list[str] = []


@hookimpl
def textcat_readers() -> list[Component]:
    readers = [
        ("csv", "Table", ".csv", "A table split by commas, semicolons, tabs or pipes"),
        ("tsv", "Table", ".tsv .tab", "A table split by tabs"),
        ("xlsx", "Table", ".xlsx .xlsm", "An Excel workbook"),
        ("xls", "Table", ".xls", "An Excel 97-2003 workbook"),
        ("ods", "Table", ".ods", "An OpenDocument spreadsheet"),
        ("parquet", "Table", ".parquet", "A Parquet table; needs the parquet extra"),
        ("sav", "Table", ".sav .zsav", "An SPSS data file; needs the spss extra"),
        ("dta", "Table", ".dta", "A Stata data file; needs the spss extra"),
        ("jsonl", "Json", ".jsonl .ndjson", "JSON Lines: an object a line"),
        ("json", "Json", ".json", "A JSON array of objects"),
        ("fasttext", "FastText", ".ft", "A text a line, with __label__ tokens"),
        ("arff", "Arff", ".arff", "Texts or features from Weka, Mulan or MEKA, dense or sparse"),
        ("libsvm", "Libsvm", ".svm .libsvm", "Sparse features in multi-label LIBSVM"),
        ("xmc", "Libsvm", ".xmc", "LIBSVM under a line of counts, as in the XMC repository"),
        ("skos", "Skos", ".ttl .rdf .nt", "A SKOS vocabulary, as a label table"),
        ("lines", "Lines", "", "A text a line, without labels"),
        ("pdf", "Document", ".pdf", "A PDF file as one document; needs the documents extra"),
        ("docx", "Document", ".docx", "A Word file as one document; needs the documents extra"),
        ("html", "Document", ".html .htm .xhtml", "A web page as one document"),
        ("folder", "Folder", "", "Documents labelled by other files, subfolders or file names"),
        ("frame", "Frame", "", "In Python: a frame of pandas, Polars, PyArrow or Hugging Face"),
        ("auto", "Auto", "*", "Any of the others, told by its content"),
    ]
    return [
        Component(
            name=name,
            summary=summary,
            target=f"textcat_formats.{'frames' if name == 'frame' else 'readers'}:{kind}Reader",
            suffixes=tuple(suffixes.split()),
        )
        for name, kind, suffixes, summary in readers
    ]


@hookimpl
def textcat_writers() -> list[Component]:
    writers = [
        ("jsonl", "csv_jsonl:JsonLinesWriter", "Predictions or a table as JSON Lines"),
        ("csv", "csv_jsonl:CsvWriter", "Predictions or a table as CSV"),
        ("xlsx", "xlsx:XlsxWriter", "Predictions or a table for Excel"),
        ("parquet", "parquet:ParquetWriter", "Predictions or a table as Parquet"),
        ("sav", "sav:SavWriter", "Predictions or a table for SPSS; needs the spss extra"),
    ]
    return [
        Component(
            name=name,
            summary=summary,
            target=f"textcat_formats.writing.{target}",
            tags=("predictions", "table"),
            suffixes=(f".{name}",),
        )
        for name, target, summary in writers
    ]


@hookimpl
def textcat_reconcilers() -> list[Component]:
    return [
        Component(
            name="standard",
            summary="Joins spellings and codes, applies label maps, and merges documents by id",
            target="textcat_formats.reconciling.reconciler:Reconciler",
            roles=("default",),
        )
    ]


@hookimpl
def textcat_datasets() -> list[Component]:
    return [
        Component(
            name="demo",
            summary="Portuguese company descriptions with CNAE codes: a model-written, "
            "model-labelled demo on which no accuracy claim rests",
            target="textcat_formats.datasets:Demo",
        ),
        Component(
            name="reuters21578",
            summary="English news with 90 topics, in the fixed ApteMod split",
            target="textcat_formats.datasets:Reuters",
        ),
        Component(
            name="cnae-companies",
            summary="3,281 Brazilian companies' stated purposes with 764 CNAE codes and titles",
            target="textcat_formats.datasets:CnaeCompanies",
        ),
    ]


@hookimpl
def textcat_commands() -> list[Component]:
    return [
        Component(
            name="datasets",
            summary="List the data sets that can be named as DATA, with their terms.",
            target="textcat_formats.datasets_command:datasets",
        )
    ]
