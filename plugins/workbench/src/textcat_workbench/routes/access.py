"""Who is asking, and whether they may.

A route that writes takes `who: Coder` or `who: Lead`, which is the name to record, and a body that
is `Signed`. One that records no name, such as an upload, takes `_: LeadsOnly`.
"""

from typing import Annotated

from fastapi import Depends, HTTPException, Request
from pydantic import ConfigDict, Field, StringConstraints

from textcat_serve.app import Strict, read_json
from textcat_workbench.people import Person

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]


class Signed(Strict):
    who: Name | None = Field(None, description="Your name. A personal link gives it instead.")


class _Signature(Signed):
    model_config = ConfigDict(extra="ignore")


def invited(request: Request) -> Person | None:
    """The holder of a personal link. Anyone else whom the guard has let in is a lead."""
    person: Person | None = request.scope.get("user")
    return person


async def _name(request: Request) -> str:
    if person := invited(request):
        return person.name
    if who := (await read_json(request, _Signature)).who:
        return who
    raise HTTPException(422, "who: Give your name. Only a personal link has one of its own.")


async def _mere_coder(request: Request) -> str | None:
    person = invited(request)
    return person.name if person and person.role != "lead" else None


async def _refuse_coders(request: Request) -> None:
    if await _mere_coder(request):
        raise HTTPException(403, "Only a lead can do this.")


async def _name_of_lead(request: Request) -> str:
    await _refuse_coders(request)
    return await _name(request)


Coder = Annotated[str, Depends(_name)]
Lead = Annotated[str, Depends(_name_of_lead)]
LeadsOnly = Annotated[None, Depends(_refuse_coders)]
NoLead = Annotated[str | None, Depends(_mere_coder)]
"""The name of whoever is asking, unless they are a lead."""
