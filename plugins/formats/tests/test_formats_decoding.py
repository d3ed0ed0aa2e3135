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
        ("řeč", "cp1250"),
    ],
)
def test_a_word_or_two_settle_the_code_page(read, text, encoding):
    assert read("a.csv", f"label,text\nA,{text}".encode(encoding)).texts == [text]


def test_the_language_or_the_flag_settles_a_doubt(read):
    data = "text,label\npère à Paris,A\n".encode("cp1252")
    with pytest.raises(DataError, match="--encoding windows-1252 or --encoding windows-1250"):
        read("a.csv", data)
    assert read("a.csv", data, lang="fr").texts == ["père à Paris"]
    assert read("a.csv", data, encoding="latin-1").texts == ["père à Paris"]


def test_another_script_is_not_taken_for_latin(read):
    data = "text,label\nпродажа хлеба,A\n".encode("cp1251")
    with pytest.raises(DataError, match="--encoding"):
        read("a.csv", data)
    assert read("a.csv", data, encoding="cp1251").texts == ["продажа хлеба"]


def test_the_first_accent_may_come_late(read):
    text = "text,label\n" + ("bread " * 100 + ",A\n") * 1000 + "pão,A\n"
    assert read("a.csv", text.encode("cp1252")).texts[-1] == "pão"


def test_characters_and_line_ends_may_straddle_any_boundary(read):
    corpus = read("a.csv", "text,label\r\n" + "řž😀a,Ab\r\n" * 70_000)
    assert (len(corpus), set(corpus.texts)) == (70_000, {"řž😀a"})


def test_damaged_utf8_is_not_taken_for_a_code_page(read):
    with pytest.raises(DataError, match="line 4: this is not valid utf-8"):
        read("a.csv", "text,label\npão,A\naçúcar,B\n".encode() + b"caf\xe9,C\n")


def test_half_an_emoji_is_replaced(read):
    assert read("a.jsonl", r'{"text": "a\ud83d", "labels": ["A"]}').texts == ["a\ufffd"]


def test_a_mark_before_the_first_label(read):
    assert read("a.txt", "\ufeff__label__A pão\nbar\n").labels == [["A"], []]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (gzip.compress(b"text,label\na,A\n" * 50)[:-12], {}, "damaged or cut short"),
        (b"BZh91AY&SY" + b"junk" * 20, {}, "Cannot read"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), {}, "is not text"),
        (b"text,label\na,A\n", {"encoding": "klingon"}, "Unknown encoding"),
        (b"text,label\na,A\n", {"encoding": "hex"}, "Unknown encoding"),
        (b"text,label\na,A\n", {"encoding": "utf-16"}, "not valid utf-16"),
    ],
)
def test_unreadable_bytes(read, data, options, message):
    with pytest.raises(DataError, match=message):
        read("a.csv", data, **options)
