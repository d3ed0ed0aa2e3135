"""The lead's link, personal links and roles, at the routes and in the page."""

import contextlib
import re

import pytest

pytest.importorskip("fastapi")

from fastapi.testclient import TestClient

from plugins.serve.tests.browsing import MARKUP, browser, expect, visit  # noqa: F401
from plugins.workbench.tests.coders import Coder
from textcat_serve.guard import Guard
from textcat_workbench.people import LEAD_TOKEN, links_of
from textcat_workbench.routes import project_app
from textcat_workbench.store import Store
from textcat_workbench.workbench import Workbench

# ruff: noqa: F811

FOR_CODERS = re.compile("/v1/predict|/v1/project/(next|last|proposals|documents/.*)")
"""The routes that a coder may post to. Any other must refuse them."""


@pytest.fixture
def client(tmp_path):
    """Gives a client with a token, of a project whose lead's token is `secret`."""
    with contextlib.closing(Store(tmp_path / "project", create=True)) as store:
        app = project_app(Workbench(store, 300, 1, "cpu"))
        guarded = Guard(app, "secret", [], holder=links_of(store).holder)
        yield lambda token="secret": TestClient(
            guarded, headers={"Authorization": f"Bearer {token}"}
        )


def invite(client, name, status=200, **body):
    reply = client.post("/v1/project/people", json={"who": "Lia", "name": name} | body)
    assert reply.status_code == status, reply.text
    return reply.json()


def test_only_a_lead_may_change_anything_but_decisions(client):
    coder = client(invite(client(), "Ana")["token"])
    lead = client(invite(client(), "Bia", role="lead")["token"])
    paths = coder.get("/openapi.json").json()["paths"]
    writing = [path for path, methods in paths.items() if methods.keys() - {"get"}]
    assert len(writing) >= 15
    for path in writing:
        address = re.sub(r"\{\w+\}", "9" * 16, path)
        is_refused = coder.post(address, json={"no such key": 1}).status_code == 403
        assert is_refused != bool(FOR_CODERS.fullmatch(path)), path
        assert lead.post(address, json={"no such key": 1}).status_code in (415, 422), path
    assert coder.get("/v1/project/people").status_code == 403
    assert coder.get("/v1/project/me").json() == {"name": "Ana", "role": "coder", "open": False}


def test_a_link_gives_its_name_until_it_is_revoked_and_is_not_stored(client, tmp_path):
    made = invite(client(), " Bia ", role="lead")
    bia, revoking = client(made["token"]), f"/v1/project/people/{made['id']}/revoke"
    invite(bia, "Caio", who="Someone else", role="lead")
    assert bia.post("/v1/project/people", json={"name": "Davi"}).status_code == 200
    assert "who" in client().post(revoking, json={}).json()["error"]
    for who in "Lia", "Late":
        assert client().post(revoking, json={"who": who}).status_code == 200
        assert bia.get("/v1/project").status_code == 401
    listed = client().get("/v1/project/people").json()["people"]
    assert [(p["name"], p["role"], p["invited_by"], p["revoked_by"]) for p in listed] == [
        ("Caio", "lead", "Bia", None),
        ("Davi", "coder", "Bia", None),
        ("Bia", "lead", "Lia", "Lia"),
    ]
    again = invite(client(), "Bia")["token"]
    assert [each.get("/v1/project").status_code for each in (client(again), bia)] == [200, 401]
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("project/project.sqlite*"))
    assert (b"Caio" in stored, again.encode() in stored) == (True, False)


def test_an_invitation_needs_a_name_of_its_own(client):
    invite(client(), "Ana Sá")
    assert "Ana Sá has a link already" in invite(client(), "ana  sá", 409)["error"]
    for name in " ", "a\nb", "\u200b", "x" * 81:
        invite(client(), name, 422)
    invite(client(), "Bia", 422, role="owner")
    assert client().post("/v1/project/people/7/revoke", json={"who": "Lia"}).status_code == 404


def test_the_printed_link_outlasts_a_restart_and_gives_way_to_the_flags(review, tmp_path):
    def status(token):
        return server.client(token).get("/v1/project/me").status_code

    server = review(project := tmp_path / "project", "--allow-host", "coding.example")
    printed, ana = server.token, invite(server.client(), "Ana")["token"]
    assert [status(token) for token in (printed, ana, "wrong")] == [200, 200, 401]
    with contextlib.closing(Store(project)) as store:
        assert links_of(store).own() == printed
        (project / LEAD_TOKEN).write_text("")
        assert len(replaced := links_of(store).own()) == len(printed)
    server.kill()
    server = review(project, TEXTCAT_TOKEN="s3cret")
    assert server.link == server.url
    assert [status(token) for token in ("s3cret", ana, printed, replaced)] == [200, 200, 401, 401]
    server.kill()
    anyone = review(project, "--no-token").client(ana).get("/v1/project/me").json()
    assert anyone == {"name": None, "role": "lead", "open": True}


def test_a_coder_is_invited_works_signs_out_and_is_revoked(start, visit):
    lia = visit(server := start(), "Lia")
    lia.go("people")
    lia["#invitee"].fill(name := f"Ana {MARKUP}")
    lia.press("Enter")
    link = lia["#link"].input_value()
    lia.click("#done")
    lia.sees("#invited", name)

    ana = visit(server, link=link)
    ana.sees("#person", name)
    expect(ana["nav a"]).to_have_text(["Overview", "Review", "Rows", "Codes", "History"])
    expect(ana["main button:not([id^=download])"]).to_have_count(0)
    ana.go("review")
    ana.press("Enter")
    ana.sees("#status", "Saved")
    assert {row["decided_by"] for row in Coder(server, "Lia").export()} == {"", name}
    assert "token" not in " ".join([ana.page.url, *ana.requested[1:]]).replace("token.js", "")

    other_tab = ana.page.context.new_page()
    other_tab.goto(server.url)
    expect(other_tab.locator("#person")).to_have_text(name)
    ana.click("#sign-out")
    for page in ana.page, other_tab:
        expect(page.locator("dialog")).to_contain_text("Open the link")
    other_tab.close()
    ana.page.goto(link)
    ana.go("review")

    lia.click("#revoke-1")
    lia.click("dialog button:text-is('Revoke')")
    lia.sees("#invited", "Revoked by Lia")
    ana.pause()
    ana.page.keyboard.press("Enter")
    ana.sees("dialog", "revoked")
    expect(ana["#text"]).to_have_count(0)
    lia.click("#again-1")
    ana.answer(lia["#link"].input_value())
    ana.sees("#person", name)
    assert server.token not in server.log.read_text()
