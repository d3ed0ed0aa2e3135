"""Searching and browsing the code list."""

import pytest

from textcat_core import LabelTable
from textcat_serve.codes import Codes

ROWS = [
    ("G", "COMÉRCIO", None),
    ("47", "Comércio varejista", "G"),
    ("4721-1/02", "Padaria e confeitaria com revenda", "47"),
    ("4721-1/03", "Laticínios e frios", "47"),
    ("4530-7/03", "Comércio varejista de peças", "47"),
    ("C", "INDÚSTRIA", None),
    ("1091", "Fabricação de pão", "C"),
    ("1092", "Fabricação de produtos de padaria, biscoitos e bolachas", "C"),
    ("999", "Cabeleireiros", "C"),
    ("cz.1", "Pekárna", None),
    ("cz.2", "Rodinný dům", None),
]
TABLE = LabelTable({label: title for label, title, _ in ROWS}, {r[0]: r[2] for r in ROWS if r[2]})


@pytest.fixture(scope="module")
def codes():
    return Codes(TABLE, ["money_fx", "1091"], None)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("4721102", ["4721-1/02"]),
        (" 4721-1/0", ["4721-1/02", "4721-1/03"]),
        ("47", ["47", "4721-1/02", "4721-1/03", "4530-7/03"]),
        ("pec com varej", ["4530-7/03"]),
        ("LATICINIOS", ["4721-1/03"]),
        ("latici\u0301nios", ["4721-1/03"]),
        ("padarias", ["4721-1/02", "1092"]),
        ("pães", ["1091"]),
        ("pekáren", ["cz.1"]),
        ("cabeleireira", ["999"]),
        ("feitaria", ["4721-1/02"]),
        ("fx", ["money_fx"]),
        ("industria", ["C", "999", "1091", "1092"]),
        ("varejista frios", ["4721-1/03"]),
        ("loja de bolachas e biscoitos", ["1092"]),
        ("4721-1/99", []),
        ("xyzzy", []),
        ("?! \ud83d", []),
    ],
    ids=ascii,
)
def test_search(codes, query, expected):
    assert codes.search(query) == (dict.fromkeys(expected), len(expected))
    assert [*codes.search(query)[0]] == expected


@pytest.mark.parametrize(
    ("lang", "query", "expected"), [("cs", "domech", "cz.2"), ("pt-BR", "fabricações pães", "1091")]
)
def test_a_known_language_finds_irregular_forms(lang, query, expected):
    pytest.importorskip("simplemma")
    assert Codes(TABLE, [], lang).search(query)[0] == {expected: None}


def test_an_unknown_language_and_an_empty_table():
    assert Codes(TABLE, [], "xx").search("pães")[0] == {"1091": None}
    assert Codes(LabelTable(), [], None).search("pães e bolos") == ({}, 0)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("bakeries", [("4721-1/02", "Bakery")]),
        ("padaria", [("4721-1/02", None), ("1092", None), ("1091", "Padaria industrial")]),
        ("varejista panificadoras", [("4721-1/02", "Panificadora")]),
        ("4721", [("4721-1/02", None), ("4721-1/03", None)]),
        ("shop", [("4721-1/02", "Bakery shop"), ("47", "Shop")]),
    ],
)
def test_a_label_is_found_once_by_the_name_that_fits_best(query, expected):
    synonyms = {
        "4721-1/02": ("Bakery shop", "Bakery", "Panificadora", "Padaria"),
        "1091": ("Padaria industrial",),
        "47": ("Shop",),
    }
    found, total = Codes(TABLE | LabelTable(synonyms=synonyms), [], None).search(query)
    assert ([*found.items()], total) == (expected, len(expected))


def test_the_route(codes):
    app = pytest.importorskip("textcat_serve.app")
    testing = pytest.importorskip("fastapi.testclient")
    service = app.Service(None, codes, {"project": True})
    client = testing.TestClient(app.create_app(service, pytest.importorskip("fastapi").APIRouter()))

    def listed(**query):
        answer = client.get("/v1/codes", params=query).json()
        return [code["label"] for code in answer["codes"]], answer["total"]

    assert listed() == (["C", "cz.1", "cz.2", "G", "money_fx"], 5)
    assert listed(parent="C") == (["999", "1091", "1092"], 3)
    assert listed(parent="C", offset=1, limit=1) == (["1091"], 3)
    assert listed(q="padaria", offset=1) == (["1092"], 2)
    assert listed(label=["G", "absent", "1091"]) == (["G", "1091"], 2)
    path = [{"label": "G", "title": "COMÉRCIO"}]
    assert client.get("/v1/codes?label=47").json()["codes"] == [
        {"label": "47", "title": "Comércio varejista", "path": path, "children": 3, "synonym": None}
    ]
    for refused in {"limit": 201}, {"offset": -1}, {"label": ["G"] * 201}, {"q": "a" * 1001}:
        assert client.get("/v1/codes", params=refused).status_code == 422

    assert client.get("/v1/model").json() == {"can_explain": False, "labels": 0, "project": True}
    assert client.get("/v1/labels").status_code == 409
    assert client.post("/v1/predict", json={"texts": ["a"]}).status_code == 409
