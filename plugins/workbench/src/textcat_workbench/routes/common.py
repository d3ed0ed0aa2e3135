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
        attachment = f"attachment; filename*=UTF-8''{quote(f'{stem}.{format}')}"
        headers = {"Content-Disposition": attachment}
        return Response(path.read_bytes(), 200, headers, "application/octet-stream")
