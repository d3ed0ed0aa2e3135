import pytest

from textcat_core import DataError, LabelTable, read_corpus

DATA = "id,text,labels\n1,um,0111301\n2,dois,0111302;0111303\n3,três,5611201\n"
NEW = [["0111301"], ["0111399"], ["5611204"]]
ROWS = [("0111301", "0111301"), ("0111302", "0111399"), ("0111303", "0111399")]
ROWS += [("5611201", "5611204")]


@pytest.fixture
def mapped(read, write):
    def run(table, data=DATA, name="map.csv", **options):
        return read("data.csv", data, label_map=write(name, table), **options)

    return run


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{0},{1}"),
        ("new,old\n", "{1},{0}"),
        ("To\tFrom\n", "{1}\t{0}"),
        ("Tabela de correspondência\n\npara;de\n", "{1};{0}"),
        ("target,source,weight\n", "{1},{0},1"),
        ("Código novo;Descrição nova;Código de origem;Descrição antiga\n", "{1};x;{0};y"),
        ("new_label,label\n", "{1},{0}"),
        ("CNAE 2.0,Denominação,CNAE 2.3,Denominação\n", "{0},a,{1},b"),
        ("n,CNAE 2.0,CNAE 2.3\n", "7,{0},{1}"),
        ("2017 NAICS Code,2017 NAICS Title,2022 NAICS Code\n", "{0},a,{1}"),
        ("CNAE 2.0;;CNAE 2.3;\nCódigo;Denominação;Código;Denominação\n", "{0};a;{1};b"),
        ("CNAE 2.2;;CNAE 2.3;;;Notas\nDE;;PARA;;;\n", "{0};a;{1};*;b;c"),
        ("SOC2010,SOC2020\n", "{0} *,{1}"),
        ("NACE Rev. 2,NACE Rev. 2.1\n", "{0},{1}"),
    ],
)
def test_layouts(mapped, header, row):
    assert mapped(header + "".join(row.format(*each) + "\n" for each in ROWS)).labels == NEW


def test_the_columns_taken_are_named(mapped, caplog):
    caplog.set_level("INFO", "textcat")
    mapped("para,de\nb,a\n", "text,label\nx,a\n")
    assert "old labels from column 'de', new ones from column 'para'" in caplog.text


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("a,b,c\n1,2,3\n", "cannot tell which column"),
        ("1;Rice;2;Cereals\n", "cannot tell which column"),
        ("subclasse,agrupamento\n1,2\n", "Name two of them old and new"),
        ("2022 NAICS Code,2017 NAICS Code\n1,2\n", "cannot tell which column"),
        ("ISCO-88,ISCO-08\n1,2\n", "cannot tell which column"),
        ("old,old code\n1,2\n", "cannot tell which column"),
        ("code\n1\n", "cannot tell which column"),
        ("old,new\n", "only a header"),
        ("old,new\n1,\n,\n", "cannot tell which column"),
        ("old,new\n1,2\n3,4,5\n", "line 3: more cells"),
    ],
)
def test_bad_maps(mapped, table, message):
    with pytest.raises(DataError, match=message):
        mapped(table)


def test_leading_zeros_lost_by_the_map_or_by_the_data(mapped, xlsx):
    numbers = [[int(old), int(new)] for old, new in ROWS]
    book = xlsx(Notas=[["Leia-me"]], Mapa=[["de", "para"], *numbers])
    assert mapped(book, name="map.xlsx").labels == NEW
    assert mapped("".join(f"{old},{new}\n" for old, new in numbers)).labels == NEW
    assert mapped("\n".join(map(",".join, ROWS)), DATA.replace("0111", "111")).labels == NEW


def test_the_maps_punctuation_is_dropped_for_data_of_digits(mapped):
    rows = ["-".join((code[:4], code[4:])) for row in ROWS for code in row]
    assert mapped("{},{}\n{},{}\n{},{}\n{},{}\n".format(*rows)).labels == NEW
    with pytest.warns(UserWarning, match="kept as they are: '111'"):
        assert mapped("1.11,a\n11.1,b\n", "text,label\nx,111\n").labels == [["111"]]


def test_a_code_is_not_taken_for_another_with_a_zero(mapped):
    with pytest.warns(UserWarning, match="kept as they are: '011'"):
        corpus = mapped("old,new\n11,B\n01,A\n", "text,label\nx,011\ny,11\n")
    assert corpus.labels == [["011"], ["B"]]


def test_new_codes_get_their_zeros_from_the_label_table(mapped):
    corpus = mapped("old,new\n0111301,1\n0111302,1\n0111303,1\n5611201,56\n")
    table = LabelTable({"01": "Agricultura", "56": "Alimentação"})
    assert corpus.with_table(table).labels == [["01"], ["01"], ["56"]]


def test_once_only_and_what_the_map_lacks_is_kept(mapped):
    with pytest.warns(UserWarning, match="2 of the 4 labels .* kept as they are: 'y', 'z'"):
        corpus = mapped("a,b\nb,c\ny,\n", "text,labels\n1,a\n2,b;z\n3,y\n")
    assert corpus.labels == [["b"], ["c", "z"], ["y"]]


def test_a_first_row_of_words_is_no_header(mapped):
    assert mapped("new york,usa\nrio,brazil\n", "text,label\nx,new york\n").labels == [["usa"]]


@pytest.mark.parametrize("split", ["1,10\n1,11\n", "1,10\n,11\n", '1,"10, 11"\n', "1,10|11\n"])
def test_a_split_code_leaves_its_documents_with_candidates(mapped, split):
    table = f"old,new\n{split}2,20\n2,20\n"
    assert mapped(table, "text,label\nx,2\n").labels == [["20"]]
    corpus = mapped(table, "id,text,label\na,x,1\nb,y,2\n")
    assert (corpus.labels, corpus.splits) == ([[], ["20"]], [(("1", ("10", "11")),), ()])


def test_a_roll_up_takes_no_title_of_a_part(mapped):
    data = "text,code,name\nw,a1,Rice\nx,a2,Maize\ny,b1,Bars\nz,c1,Vans\nv,c,Cars\n"
    table = "old,new\na1,a\na2,a\nb1,b\nc1,c\n"
    corpus = mapped(table, data, title_column="name")
    assert corpus.table.titles == {"a": "", "b": "Bars", "c": "Cars"}


def test_declared_columns_are_rolled_up(mapped):
    data = "text,a1,a2,b1,s\nx,1,1,0,0\ny,0,1,0,0\n"
    corpus = mapped("old,new\na1,a\na2,a\nb1,b\ns,a\ns,b\n", data)
    assert (corpus.labels, corpus.label_names()) == ([["a"], ["a"]], ["a", "b"])


@pytest.mark.filterwarnings("error")
def test_a_file_of_the_new_edition_is_not_recoded_again(mapped):
    table, data = "old,new\n1,2\n2,3\n", "text,label\nx,2\ny,3\n"
    assert mapped(table + "4,4\n", data).labels == [["2"], ["3"]]
    with pytest.raises(DataError, match=r"may have the old labels .* or the new.*add a row"):
        mapped(table, data)
    assert mapped(table + "3,3\n", data).labels == [["3"], ["3"]]
    assert mapped(table + "4,4\n", data + "z,1\n").labels == [["3"], ["3"], ["2"]]


@pytest.mark.filterwarnings("error")
def test_with_folding_the_map_matches_any_spelling(mapped):
    data = "text,label\nx,CAFÉ\ny,cafe\nz,Bebida\nw,BAR\n"
    corpus = mapped("old,new\nCafé,bebida\nbar,BAR\nBAR,pub\n", data, fold_labels=True)
    assert corpus.labels == [["bebida"]] * 3 + [["pub"]]


def test_other_readers_and_data_sets(write):
    table = write("map.jsonl", '{"from": 3, "to": "a"}\n{"from": 7, "to": "a"}\n')
    assert read_corpus(write("x.svm", "3,7 1:0.5\n"), label_map=table).labels == [["a"]]
    rows = "".join(f"{code},d{code[:2]}\n" for code in read_corpus("demo").label_names())
    names = read_corpus("demo", label_map=write("map.csv", rows)).label_names()
    assert {name[0] for name in names} == {"d"}


def test_two_sheets_with_maps_are_refused(mapped, xlsx):
    book = xlsx(Up=[["old", "new"], *ROWS], Down=[["new", "old"], *ROWS, ("1", "2")])
    with pytest.raises(DataError, match="several sheets"):
        mapped(book, name="map.xlsx")
