"""What several routes take or give: ids, and tables to download."""

from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import Path, Query, Response
from pydantic import Field

from textcat_core import Output, OutputTable
from textcat_core.temporary import temporary_folder

_LARGEST = 2**63 - 1

Id = Annotated[int, Path(ge=0, le=_LARGEST)]
QueryId = Annotated[int | None, Query(ge=0, le=_LARGEST)]
BodyId = Annotated[int, Field(ge=0, le=_LARGEST)]
Format = Literal["xlsx", "csv"]


def download(table: OutputTable, stem: str, format: Format) -> Response:
    with temporary_folder() as scratch:
        Output("table", path := scratch / f"table.{format}").write(table)
        return attachment(path.read_bytes(), f"{stem}.{format}")


def attachment(content: bytes, name: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"}
    return Response(content, 200, headers, "application/octet-stream")
