"""Label tables as statistical offices and libraries publish them."""

import pytest

from textcat_core import DataError, read_label_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

PREFIX = (
    "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n@prefix : <http://example.org/> .\n"
)
BREAD, FOOD = "http://example.org/bread", "http://example.org/food"


def entries(table):
    return [(label, title, table.parents.get(label)) for label, title in table.titles.items()]


@pytest.mark.parametrize("mark", ["", "T"])
def test_codes_under_the_name_of_an_edition(write, xlsx, mark):
    listed = [(11, "Farming"), (111, "Crops"), ("31-33", "Making"), (321, "Wood"), (3211, "Mills")]
    rows = [["The 2017 structure"], [], ["Seq. No.", "2017 NAICS US   Code", "2017 NAICS US Title"]]
    rows += [[i, code, title + mark] for i, (code, title) in enumerate(listed, 1)]
    assert entries(read_label_table(write("t.xlsx", xlsx(Codes=rows)))) == [
        ("11", "Farming", None),
        ("111", "Crops", "11"),
        ("31-33", "Making", None),
        ("321", "Wood", "31-33"),
        ("3211", "Mills", "321"),
    ]


def test_a_column_for_each_level_with_repeated_headings(write, xlsx):
    heading = [["Estrutura detalhada"], ["Seção", "Divisão", "Classe", "Denominação"]]
    rows = [*heading, ["A", "", "", "Agro"], ["", "01", "", "Lavoura"], ["(continua)"], *heading]
    rows += [["", "", "01.11-3", "Cereais"], ["B", "", "", "Minas"], ["", "05", "", "Carvão"]]
    assert entries(read_label_table(write("t.xlsx", xlsx(Notas=[["Leia"]], Lista=rows)))) == [
        ("A", "Agro", None),
        ("01", "Lavoura", "A"),
        ("01.11-3", "Cereais", "01"),
        ("B", "Minas", None),
        ("05", "Carvão", "B"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Order,Level,Code,Parent,Description\n7,1,10,,Food\n8,2,10.7,10,Bread\n",
        "ID,CODE,HEADING,PARENT_ID,PARENT_CODE\n10,10,Food,,\n107,10.7,Bread,010,10\n",
        "Level,ISCO 08 Code,Title EN\n1,10,Food\n2,10.7,Bread\n",
        "hscode,description,parent\n10,Food,\n10.7,Bread,10\n",
        "uroven,chodnota,zkrtext,text,nadvaz\n1,10,F,Food,\n2,10.7,B,Bread,10\n",
        "Class,Class Title,Commodity,Commodity Title\n10,Food,10.7,Bread\n",
    ],
)
def test_offices_headers(write, text):
    table = read_label_table(write("t.csv", text))
    assert entries(table) == [("10", "Food", None), ("10.7", "Bread", "10")]


def test_the_published_structure_of_cnae(data_dir):
    table = read_label_table(data_dir / "formats/cnae-2.3-structure.xlsx")
    assert table.lineage("0111-3/01") == ["A", "01", "01.1", "01.11-3", "0111-3/01"]
    assert table.titles["0111-3/01"] == "Cultivo de arroz"
    assert table.counts() == {"labels": 2397, "leaves": 1334, "levels": 5}


@pytest.mark.parametrize(
    ("name", "text", "label"),
    [
        ("t.tsv", f"{BREAD}\tBread\n{FOOD}\tFood\n", BREAD),
        ("t.tsv", f"<{BREAD}>\tBread\t10.7\n<{FOOD}>\tFood\n", f"<{BREAD}>"),
        ("t.csv", f"uri,notation,label_en\n{BREAD},,Bread\n{FOOD},,Food\n", BREAD),
        ("t.ttl", PREFIX + ':bread skos:prefLabel "Bread" . :food skos:prefLabel "Food" .', BREAD),
    ],
)
def test_annifs_vocabularies(write, name, text, label):
    table = read_label_table(write(name, text))
    assert (len(table.titles), table.titles[label], table.parents) == (2, "Bread", {})


@pytest.mark.parametrize(
    ("table", "spelt", "matched"),
    [
        ("codigo;descricao\n0111-3/03;Trigo\n", "0111303", "0111-3/03"),
        ("codigo;descricao\n0111303;Trigo\n", "0111-3/03", "0111303"),
        (f"{BREAD}\tBread\n", f"<{BREAD}>", BREAD),
    ],
)
def test_codes_spelt_two_ways_match(read, write, table, spelt, matched):
    corpus = read("a.csv", f"text,label\nwheat,{spelt}\n")
    assert corpus.with_table(read_label_table(write("t.csv", table))).labels == [[matched]]


@pytest.mark.parametrize(
    "text",
    [
        "label,title,synonyms\nb,Bread,Loaf; Pão\n",
        "label,title,synonym 1,synonym 2\nb,Bread,Loaf,Pão\n",
        "code,preferredLabel,altLabels,description\nb,Bread,\"['Loaf', 'Pão']\",What bakers make\n",
        "uri,label_pt,label_en,altLabel\nb,Pão,Bread,Loaf\n",
        "label,title\nb,Bread\nb,Loaf\nb,Pão\n",
    ],
)
def test_synonyms(write, text):
    table = read_label_table(write("t.csv", text))
    assert (table.titles, sorted(table.synonyms["b"])) == ({"b": "Bread"}, ["Loaf", "Pão"])


TURTLE = PREFIX + (
    ':bread a skos:Concept; skos:prefLabel "Pão"@pt-BR, "Bread"@en; skos:altLabel "Loaf"@en;\n'
    '  skos:broader :food .\n:food a skos:Concept; skos:prefLabel "Food"@en .\n'
    ":old a skos:Concept; <http://www.w3.org/2002/07/owl#deprecated> true .\n"
)


@pytest.mark.parametrize(
    ("name", "syntax"), [("t.ttl", "turtle"), ("t.rdf", "xml"), ("t.nt", "nt"), ("t.xml", "xml")]
)
def test_skos(write, name, syntax):
    import rdflib

    path = write(name, rdflib.Graph().parse(data=TURTLE).serialize(format=syntax))
    table = read_label_table(path)
    assert entries(table) == [(BREAD, "Bread", FOOD), (FOOD, "Food", None)]
    assert table.synonyms == {BREAD: ("Pão", "Loaf")}
    assert read_label_table(path, lang="pt").titles[BREAD] == "Pão"


def test_faults_in_skos(write, read):
    with pytest.raises(DataError, match=r"t\.ttl cannot be read as RDF: at line 4"):
        read_label_table(write("t.ttl", PREFIX + ":a a skos:Concept\n:b a skos:Concept ."))
    with pytest.raises(DataError, match="has no skos:Concept"):
        read_label_table(write("t.ttl", PREFIX + ":a :b :c ."))
    with pytest.raises(DataError, match="Pass it as --labels"):
        read("t.ttl", TURTLE)
