import gzip

import pytest

from textcat_core import DataError


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("pão", "cp1252"),
        ("café", "cp1252"),
        ("«padaria» © 2024 Marca®", "cp1252"),
        ("“aspas” – 1º andar", "cp1252"),
        ("Škoda", "cp1250"),
        ("Škoda", "iso-8859-2"),
        ("žena", "iso-8859-2"),
        ("síť", "iso-8859-2"),
        ("pečivo", "cp1250"),
        ("père à Paris", "cp1252"),
        ("продажа хлеба", "cp1251"),
        ("Fırın ve pastane ürünleri, inşaat işleri", "cp1254"),
        ("sprzedaż pieczywa i usługi księgowe", "cp1250"),
        ("πώληση ψωμιού και γλυκών", "cp1253"),
        ("这家店的面包很好吃，专业汽车维修保养", "gbk"),
        ("パンとケーキの販売、自動車の修理", "cp932"),
        ("ร้านขายขนมปังและซ่อมรถยนต์", "cp874"),
    ],
)
def test_a_few_words_settle_the_code_page(read, text, encoding):
    cell = f'"{text}"' if "," in text else text
    assert read("a.csv", f"label,text\nA,{cell}".encode(encoding)).texts == [text]


def test_a_guess_shows_its_words_and_the_flag_or_the_language_overrules_it(read, caplog):
    data = "text,label\nřeč,A\n".encode("cp1250")
    with caplog.at_level("INFO", "textcat"):
        [guessed] = read("a.csv", data).texts
    assert f"{guessed!r}. If those are garbled, pass --encoding" in caplog.text
    assert read("a.csv", data, lang="cs").texts == ["řeč"]
    assert read("a.csv", data, encoding="cp1250").texts == ["řeč"]


def test_utf16_that_nothing_marks_is_not_garbled(read):
    data = "číslo,text,label\n1,řeč,A\n".encode("utf-16-le")
    with pytest.raises(DataError, match="--encoding utf-16-le"):
        read("a.csv", data)
    assert read("a.csv", data, encoding="utf-16-le").texts == ["řeč"]


def test_the_first_accent_may_come_late(read):
    text = "text,label\n" + ("bread " * 100 + ",A\n") * 1000 + "pão,A\n"
    assert read("a.csv", text.encode("cp1252")).texts[-1] == "pão"


def test_characters_and_line_ends_may_straddle_any_boundary(read):
    corpus = read("a.csv", "text,label\r\n" + "řž😀a,Ab\r\n" * 70_000)
    assert (len(corpus), set(corpus.texts)) == (70_000, {"řž😀a"})


def test_half_an_emoji_is_replaced(read):
    assert read("a.jsonl", r'{"text": "a\ud83d", "labels": ["A"]}').texts == ["a\ufffd"]


def test_a_mark_before_the_first_label(read):
    assert read("a.txt", "\ufeff__label__A pão\n__label__B bar\n").labels == [["A"], ["B"]]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (gzip.compress(b"text,label\na,A\n" * 50, mtime=0)[:-12], {}, "damaged or cut short"),
        (b"text,label\n" + "pão,A\n".encode() * 49999 + b"caf\xe9,C", {}, "line 50001: .* utf-8"),
        (b"BZh91AY&SY" + b"junk" * 20, {}, "Cannot read"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), {}, "is not text"),
        (b"text,label\na,A\n", {"encoding": "klingon"}, "Unknown encoding"),
        (b"text,label\na,A\n", {"encoding": "hex"}, "Unknown encoding"),
        (b"text,label\na,A\n", {"encoding": "utf-16"}, "not valid utf-16"),
    ],
    ids=range(7),
)
def test_unreadable_bytes(read, data, options, message):
    with pytest.raises(DataError, match=message):
        read("a.csv", data, **options)
