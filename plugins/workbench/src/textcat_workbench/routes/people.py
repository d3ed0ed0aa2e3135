"""The routes for inviting people, and for asking who one is."""

from fastapi import APIRouter, Request
from pydantic import field_validator

from textcat_serve.app import Reply, post_json
from textcat_workbench import people
from textcat_workbench.routes.access import Lead, LeadsOnly, Name, Signed, invited
from textcat_workbench.routes.common import Id
from textcat_workbench.workbench import Workbench


class Invitation(Signed):
    name: Name
    role: people.Role = "coder"

    @field_validator("name")
    @classmethod
    def _readable(cls, name: str) -> str:
        if min(name) < " " or not any(map(str.isalnum, name)):
            raise ValueError("a name is one line, with a letter or a digit")
        return name


def add_routes(api: APIRouter, bench: Workbench) -> None:
    @api.get("/me")
    async def me(request: Request) -> Reply:
        """Your `role`, your `name` if your link is personal, and whether the server is `open`."""
        person = invited(request)
        name, role = (person.name, person.role) if person else (None, "lead")
        return Reply({"name": name, "role": role, "open": not request.scope.get("auth")})

    @api.get("/people")
    def everyone(_: LeadsOnly) -> Reply:
        """Everyone who was ever invited.

        Each has `id`, `name`, `role`, `invited_by`, `invited_at`, `revoked_by` and `revoked_at`.
        """
        with bench.store.reading() as db:
            return Reply({"people": people.everyone(db)})

    @post_json(api, "/people")
    def invite(body: Invitation, who: Lead) -> Reply:
        """The person's link is the page's address with #token=TOKEN. It is given only once."""
        with bench.store.writing() as db:
            id_, token = people.invite(db, body.name, body.role, who)
        return Reply({"id": id_, "name": body.name, "role": body.role, "token": token})

    @post_json(api, "/people/{id}/revoke")
    def revoke(id: Id, body: Signed, who: Lead) -> Reply:
        """The link is refused from the next request on. The person's decisions stay."""
        with bench.store.writing() as db:
            people.revoke(db, id, who)
        return Reply({})
