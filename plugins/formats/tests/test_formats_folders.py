import errno
import gzip
import os

import pytest

from textcat_core import DataError, read_corpus


@pytest.fixture
def folder(write, tmp_path):
    def build(files, **options):
        for name, content in files.items():
            write(name, content)
        corpus = read_corpus(tmp_path, **options)
        return list(zip(corpus.ids, corpus.texts, corpus.labels, strict=True))

    return build


def test_cats_file(folder):
    files = {"cats.txt": "test/1 gas crude\r\n\r\n2\r\n", "test/1": "oil\r\nup\r\n"}
    found = folder(files | {"2.txt": "none", "README": "x"})
    assert found == [("test/1", "oil\nup", ["gas", "crude"]), ("2", "none", [])]


def test_subfolders(folder):
    files = {"A/1.txt": "both", "B/1.txt": "both", "C/1.txt.gz": gzip.compress(b"other")}
    ignored = {"README.txt": "x", "A/.DS_Store": b"\0", "A/logo.png": b"\0", ".git/HEAD": "x"}
    found = folder(files | ignored)
    assert found == [("A/1.txt", "both", ["A", "B"]), ("C/1.txt.gz", "other", ["C"])]


def test_files_that_share_only_a_name_stay_apart(folder):
    found = folder({"A/1.txt": "bread", "B/1.txt": "cars"})
    assert found == [("A/1.txt", "bread", ["A"]), ("B/1.txt", "cars", ["B"])]


def test_a_subfolder_that_cannot_be_listed_is_not_skipped(folder, monkeypatch, tmp_path):
    scandir = os.scandir

    def guarded(path):  # permissions would not stop root
        if path == str(tmp_path / "B"):
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    with pytest.raises(DataError, match=r"Cannot read .*B: Permission denied"):
        folder({"A/1.txt": "bread", "B/2.txt": "cars"})


def test_a_cats_file_cannot_name_a_file_by_its_full_path(write):
    cats = write("corpus/cats.txt", f"{write('private.txt', 'x')} A\n")
    with pytest.raises(DataError, match="is outside the folder"):
        read_corpus(cats.parent)


def test_file_names_with_one_guess_of_encoding_for_all(folder):
    files = {
        "00123_pol_spo.txt": "příliš žluťoučký".encode("iso-8859-2"),
        "00124_pol.txt": "©".encode("cp1250"),
        "00125.txt": "kůň",
        "00123_pol_spo.lemma": "x",
        "notes.txt": "x",
    }
    assert folder(files) == [
        ("00123", "příliš žluťoučký", ["pol", "spo"]),
        ("00124", "Š", ["pol"]),
        ("00125", "kůň", []),
    ]


def test_a_folder_to_label_needs_no_labels(write, stream, tmp_path):
    write("b.txt", "")
    write("a.txt", "pão")
    (batch,) = stream(tmp_path)
    assert (batch.ids, batch.texts) == (["a.txt", "b.txt"], ["pão", ""])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"data.csv": "x"}, "holds no text files"),
        ({"a.txt": "x"}, "has no labels"),
        ({"cats.txt": "\nmissing A\n"}, "cats.txt, line 2: there is no file missing"),
        ({"cats.txt": "../other A\n"}, "line 1: ../other is outside the folder"),
        ({"train/A/1.txt": "x", "test/A/2.txt": "y"}, "the parts test, train: name one"),
    ],
)
def test_faults_are_named(folder, files, message):
    with pytest.raises(DataError, match=message):
        folder(files)


@pytest.mark.parametrize(
    ("files", "left"),
    [
        ({"cats.txt": "1 A\n", "1": "x", "2.txt": "y"}, "2.txt"),
        ({"1.txt": "x", "1.tsv": "A", "1.pdf": "the same text"}, "1.pdf"),
        ({"A/1.html": "x", "A/1_files/frame.html": "y"}, "A/1_files"),
        ({"A/1.txt": "x"} | {f"A/{n}.png": "" for n in range(21)}, r"21 × \*.png"),
    ],
)
def test_files_that_are_left_out_are_named(folder, files, left):
    with pytest.warns(UserWarning, match=f"left out: {left}.$"):
        assert [document[1:] for document in folder(files)] == [("x", ["A"])]


def test_a_link_that_is_not_followed_is_named(folder, tmp_path):
    (tmp_path / "B").symlink_to(tmp_path / "A")
    (tmp_path / "gone.txt").symlink_to(tmp_path / "nothing")
    with pytest.warns(UserWarning, match="left out: B, gone.txt"):
        assert len(folder({"A/1.txt": "x"})) == 1
