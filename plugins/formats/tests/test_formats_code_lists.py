"""Label tables as statistical offices and libraries publish them."""

import json
from pathlib import Path

import pytest

from textcat_core import DataError, Pipeline, ReadingError, read_corpus, read_label_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

CASES = Path(__file__).parent / "cases"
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


def test_skos_subclasses_withdrawn_parents_and_regional_languages():
    table = read_label_table(CASES / "subclass.ttl", lang="pt")
    found = [[(part or "").rpartition("/")[2] for part in entry] for entry in entries(table)]
    assert found == [
        ["leaf", "Padaria", "top"],
        ["sub", "Bar", "top"],
        ["top", "Comida", ""],
        ["untyped", "Cafe", "top"],
    ]


def test_skos_notes(write):
    text = PREFIX + (
        "@prefix x: <http://rdf-vocabulary.ddialliance.org/xkos#> .\n"
        ':all a skos:ConceptScheme; skos:prefLabel "Shops" .\n'
        ':bread skos:prefLabel "Bread"; skos:definition "Baked"; skos:example "Rye";\n'
        '  x:coreContentNote [ x:plainText "Rolls" ]; x:exclusionNote "Cakes" .\n'
    )
    table = read_label_table(write("t.ttl", text))
    assert table.titles == {BREAD: "Bread"}
    assert (table.notes, table.excludes) == (
        {BREAD: ("Baked", "Rye", "Rolls")},
        {BREAD: ("Cakes",)},
    )


@pytest.mark.parametrize(
    ("name", "data", "counts", "lineage", "title"),
    [
        ("hs-small", "goods", (7, 2, 4), "TOTAL 01 0101 010121", "Horses for breeding"),
        ("cpa-small", "crops", (5, 2, 4), "A 01 01.11 01.11.11", "Durum wheat"),
        ("soc-small", "jobs", (9, 3, 4), "29-0000 29-1000 29-1140 29-1141", "Registered nurses"),
    ],
)
def test_small_official_lists(name, data, counts, lineage, title):
    table = read_label_table(CASES / f"{name}.csv")
    [label], _ = read_corpus(CASES / f"{data}.csv").with_table(table).labels
    assert tuple(table.counts().values()) == counts
    assert (table.lineage(label), table.titles[label]) == (lineage.split(), title)


def test_an_index_gives_synonyms(write):
    table = read_label_table(CASES / "soc-index.csv")
    assert table.titles["11-1011"] == "Chief Executives"
    assert table.synonyms["11-1011"] == ("Mayor", "Governor")
    assert table.synonyms["53-3052"] == ("Motor Coach Operator",)
    text = "job,code,title,Illustrative Example\nMayor,11,Chiefs,x\nGovernor,11,Chiefs,\n"
    table = read_label_table(write("t.csv", text))
    assert (table.synonyms, table.notes) == ({"11": ("Mayor", "Governor")}, {})
    assert table.reading["unused_columns"] == ["Illustrative Example"]


@pytest.mark.parametrize("form", ["{}", "s{}", "T-{}"])
@pytest.mark.parametrize("gap", [None, 9])
def test_running_numbers_are_no_hierarchy(write, form, gap):
    rows = "".join(f"{form.format(n)},Title {n}\n" for n in range(1, 130) if n != gap)
    assert read_label_table(write("t.csv", "label,title\n" + rows)).parents == {}


def test_a_list_alone_matches_another_form_of_a_word():
    model = Pipeline(labels=CASES / "mini.csv", jobs=1).fit()
    assert model.predict(["registered nurse"])[0]["labels"] == ["2221"]


@pytest.mark.parametrize(
    ("text", "lineage"),
    [
        (  # the UN's ISIC
            '"Code","Description"\nA,Farming\n01,Crops\n011,Annuals\n0111,Leaf\nB,Mines\n05,Coal\n',
            "A 01 011 0111",
        ),
        (  # Comtrade's HS
            "Classification,Code,Description,Parent Code,Level,IsBasicLevel\n"
            "H6,TOTAL,All,#,0,0\nH6,01,Animals,TOTAL,2,0\nH6,0101,Leaf,01,4,1\n",
            "TOTAL 01 0101",
        ),
        (  # the ILO's flat file
            "major,major_label,minor,minor_label,unit,description\n1,a,111,b,1111,Leaf\n",
            "1 111 1111",
        ),
        ("code,title\n01,a\n0101,b\n,- Horses:\n0101.21,Leaf\n", "01 0101 0101.21"),
        ("id,code,name,parent_id\n1,F,Food,\n2,B,Leaf,1\n", "F B"),
        (  # the ONS's SOC
            '"SOC\n2020 Major Group",Sub-Major Group,SOC 2020 Unit Group,Group Title,Tasks\n'
            "1,<blank>,<blank>,Managers,<blank>\n,11,,Directors,\n,,1111,Leaf,~plans\n",
            "1 11 1111",
        ),
        (  # the ONS's SIC
            "Description,SECTION,Division,Class,Most disaggregated level,Level headings\n"
            "Farming,A,na,na,A,SECTION\nCrops,A,01,na,01,Division\nLeaf,A,01,0111,0111,Class\n",
            "A 01 0111",
        ),
        (  # the BLS's definitions, in which 29-1221 is under 29-1210
            "U.S. Bureau of Labor Statistics,,,\n\nSOC Group,SOC Code,SOC Title,SOC Definition\n"
            "Major,29-0000,a,\nMinor,29-1000,b,\nBroad,29-1210,c,\nDetailed,29-1211,d,Treat\n"
            "Detailed,29-1212,e,Treat\nDetailed,29-1213,f,Treat\nDetailed,29-1221,Leaf,Treat\n",
            "29-0000 29-1000 29-1210 29-1221",
        ),
        (
            "code,title\n29-0000,a\n29-1000,b\n29-1140,c\n29-1141,Leaf\n",
            "29-0000 29-1000 29-1140 29-1141",
        ),
        ("code,title\n01,a\n02,b\n03,c\n0101,Leaf\n0201,d\n0301,e\n", "01 0101"),
        ("level,label,title\n1,food,Food\n2,bread,Leaf\n1,cars,Cars\n2,vans,Vans\n", "food bread"),
        (
            "code,title\n11,Farms\n111,Leaf\nNote: T marks a shared title,\n******,See 11\n",
            "11 111",
        ),
        ("code,title\n" + "".join(f"{n},a\n" for n in range(1, 99)) + "99,Leaf\n", "99"),
        ("code,title\n100,Price\n101,Leaf\n200,Staff\n201,Rude\n", "101"),
        ("code,title\nX,None\n1,Leaf\n2,Staff\n", "1"),
        ("code,title,skill level\n10,a,1\n20,Leaf,2\n30,b,1\n40,c,2\n", "20"),
        ("code,title,parent\n1,a,\n11,Leaf,\n", "11"),
    ],
)
def test_where_the_hierarchy_comes_from(write, text, lineage):
    table = read_label_table(write("t.csv", text))
    [leaf] = [label for label, title in table.titles.items() if title == "Leaf"]
    assert table.lineage(leaf) == lineage.split()
    assert all(table.titles.values())
    assert not any(" " in label or "*" in label for label in table.titles)


@pytest.mark.parametrize(
    ("name", "counts", "notes", "excludes"),
    [
        ("formats/soc_structure_2018.xlsx", (1447, 867, 4), False, False),
        ("formats/isco08.xlsx", (619, 436, 4), True, True),
    ],
)
def test_published_lists(data_dir, name, counts, notes, excludes):
    table = read_label_table(data_dir / name)
    assert tuple(table.counts().values()) == counts
    assert all(table.titles.values())
    assert (bool(table.notes), bool(table.excludes), table.synonyms) == (notes, excludes, {})


NACE = (
    "NACE Rev. 2\n\nOrder,Code,Parent,Description,This item includes,This item also includes,"
    "This item excludes,Reference to ISIC Rev. 4\n"
    "1,10,,Food,,,,10\n2,10.7,10,Bread,Rolls,Pies,Pasta,107\n"
)


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        (
            "Theme,Code,Definition\nCost,Price,Dear\nCost,Fee,Extra\n",
            {"Price": "Dear", "Fee": "Extra"},
        ),
        ("Topic,Subtopic,Name\nFood,b,Bread\nFood,m,Milk\n", {"b": "Bread", "m": "Milk"}),
        ("Code,Label\n1,Price\n2,Fee\nTotal,3\n", {"1": "Price", "2": "Fee"}),
        ("My labels\nlabel\nbread\nname change\n", {"bread": "", "name change": ""}),
    ],
)
def test_codebooks(write, text, titles):
    assert read_label_table(write("t.csv", text)).titles == titles


def test_the_reading_is_recorded_and_can_be_given_back(write, caplog):
    caplog.set_level("INFO", "textcat")
    table = read_label_table(path := write("t.csv", NACE))
    assert (table.notes, table.excludes) == ({"10.7": ("Rolls", "Pies")}, {"10.7": ("Pasta",)})
    assert table.reading["header_rows"] == 3
    assert "title columns Description, parent columns Parent" in caplog.text
    assert "unused columns Order + 'Reference to ISIC Rev. 4'" in caplog.text
    given = {key: table.reading[key] for key in ("header_rows", "labels_columns")}
    assert read_label_table(path, **given) == table
    flat = read_label_table(path, labels_columns={"parent": "none", "label": 1, "notes": []})
    assert (flat.titles, flat.parents, flat.notes) == ({"1": "Food", "2": "Bread"}, {}, {})


@pytest.mark.parametrize(
    ("text", "ways", "titles"),
    [
        ("n,SOC2020,title\n1,11,a\n2,11,a\n", ["label=n", "label=SOC2020"], {"11": "a"}),
        ("2017 code,2022 code,title\n1,2,a\n", ["label=2017 code", "label=2022 code"], {"2": "a"}),
        (
            "code,Thema,Erklärung\n1,Brot,aus Mehl\n",
            ["title=Thema", "title=Erklärung"],
            {"1": "aus Mehl"},
        ),
    ],
)
def test_two_readings_are_a_question(write, text, ways, titles):
    with pytest.raises(ReadingError) as caught:
        read_label_table(path := write("t.csv", text))
    assert all(
        f"--labels-column {way!r}" in str(caught.value) or way in str(caught.value) for way in ways
    )
    assert "--" not in caught.value.problem
    assert read_label_table(path, **caught.value.choices[1][0]).titles == titles


@pytest.mark.parametrize(
    ("text", "rows"), [("pao,Bread\n", 0), ('"By us,\n2024"\n\nKürzel,Wort\npao,Bread\n', 3)]
)
def test_header_rows_and_columns_by_number(write, text, rows):
    options = {"header_rows": rows, "labels_columns": ["label=1", "title=2"]}
    assert read_label_table(write("t.csv", text), **options).titles == {"pao": "Bread"}


def test_the_flags_reach_the_table_and_stay_with_the_model(textcat, write, xlsx):
    rows = [["Liste"], ["A", "B", "C"], ["pao", "Bread", "Rolls"], ["bar", "Pub", ""]]
    path = write("t.xlsx", xlsx(One=[["code", "title"], [1, "x"]], Two=rows))
    roles = [f"--labels-column={each}" for each in ("label=A", "title=2", "notes=C")]
    alone = "--labels", path, *roles, "--sheet", "Two", "--header-rows", "2"
    reading = json.loads(textcat("inspect", *alone, "--json").stdout)["table_reading"]
    assert reading["labels_columns"] == {"label": ["A"], "title": ["B"], "notes": ["C"]}
    data = write("a.csv", "text,label\nrye,pao\nale,bar\n")
    beside = data, "--labels", path, *roles, "--labels-sheet", "Two", "--labels-header-rows", "2"
    for flags in alone, beside:
        said = textcat("train", *flags, "--clf", "knn", "-o", model := path.with_name("m")).stderr
        assert said.count("Read t.xlsx") == 1
        fitted = Pipeline.load(model)
        assert (fitted.table.notes, fitted.table.reading) == ({"pao": ("Rolls",)}, reading)
    assert "sheet Two" in " ".join(textcat("inspect", model).stdout.split())
    config = write("c.toml", fitted.config.to_toml())
    assert textcat("train", data, "--config", config, "-o", model).stderr.count("Read t.xlsx") == 1
    assert Pipeline.load(model).table == fitted.table
    for command in ["learn", model], ["audit", "--clf", "knn", "--folds", "2"]:
        assert textcat(*command, *beside).stderr.count("Read t.xlsx") == 1
    failed = textcat("inspect", "--labels", path, "--labels-column", "titel=B", status=2)
    assert "Did you mean title" in failed.stderr


def test_which_sheet_has_the_list(write, xlsx):
    codes = [["code", "title"], [1, "Price"], [2, "Staff"]]
    defined = [["code", "title", "definition"], [2, "Staff", "People"], [1, "Price", "Money"]]
    coded = [["text", "code"], ["dear", 1], ["costly", 1], ["rude", 2]]
    book = xlsx(Data=coded, Empty=[], Codes=codes, Defined=defined)
    assert read_label_table(write("t.xlsx", book)).reading["sheet"] == "Defined"
    unclear = [["2017 code", "2022 code"], *([n, n] for n in range(20))]
    for other in [["code", "title"], [1, "Taste"]], unclear:
        path = write("t.xlsx", xlsx(Q1=codes, Q2=other))
        with pytest.raises(ReadingError, match="--labels-sheet Q1, or --labels-sheet Q2"):
            read_label_table(path)
        assert read_label_table(path, labels_sheet="Q1").titles == {"1": "Price", "2": "Staff"}


def test_a_listed_label_is_never_cut(textcat, write):
    whole = "Bread; rolls"
    table = write("t.csv", f"label,title\n{whole},Bakers\nPub,Pubs\nVan,Vans\n")
    data = write("a.csv", f"text,label\nrye,{whole}\nale,Pub;Van\nbeer,Pub\n")
    dev = write("d.csv", f"text,label\nbuns,{whole}\n")
    summary = json.loads(textcat("inspect", data, "--labels", table, "--json").stdout)
    assert summary["label_counts"] == {"Pub": 2, whole: 1, "Van": 1}
    model = data.with_name("m")
    textcat("train", data, "--labels", table, "--dev", dev, "--clf", "knn", "-o", model)
    fitted = Pipeline.load(model)
    assert fitted.label_names == [whole, "Pub", "Van"]
    assert fitted.read(dev).labels == [[whole]]
    frame = pytest.importorskip("pandas").read_csv(data)
    assert Pipeline("knn", labels=table, dev=dev).fit(frame).label_names == fitted.label_names
