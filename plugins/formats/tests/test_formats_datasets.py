"""Downloads come from a server on loopback, never from the real addresses."""

import functools
import hashlib
import http.server
import json
import threading
import zipfile

import pytest

from textcat_core import DataError, read_corpus
from textcat_formats.datasets import CnaeCompanies, Reuters


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("TEXTCAT_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for dataset in Reuters, CnaeCompanies:
            name = dataset.url.rpartition("/")[2]
            monkeypatch.setattr(dataset, "url", f"http://127.0.0.1:{server.server_port}/{name}")
        yield server
        server.shutdown()


@pytest.fixture
def reuters(tmp_path, monkeypatch):
    path = tmp_path / "reuters.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("reuters/cats.txt", "test/3 gas crude\ntraining/10 tea\ntraining/9 gas\n")
        for name in "test/3", "training/10", "training/9":
            archive.writestr(f"reuters/{name}", f"café {name}".encode("latin-1"))
    monkeypatch.setattr(Reuters, "checksum", f"md5:{hashlib.md5(path.read_bytes()).hexdigest()}")
    return path


def test_the_demo_says_what_it_is(caplog):
    caplog.set_level("INFO", "textcat")
    corpus = read_corpus("demo")
    assert (corpus.lang, len(corpus) > 500) == ("pt", True)
    assert set(corpus.label_names()) == set(corpus.table.titles)
    assert "model-written, model-labelled demo; no accuracy claim" in caplog.text


def test_a_download_happens_once_and_shows_its_terms(reuters, caplog):
    caplog.set_level("INFO", "textcat")
    corpus = read_corpus("reuters21578")
    assert (corpus.ids, corpus.texts[0]) == (["9", "10"], "café training/9")
    assert corpus.test.labels == [["gas", "crude"]]
    assert "research use only" in caplog.text
    reuters.unlink()
    assert read_corpus("reuters21578").labels == [["gas"], ["tea"]]


def test_a_wrong_download_is_discarded(reuters):
    reuters.write_bytes(b"please log in")
    with pytest.raises(DataError, match="does not have the checksum"):
        read_corpus("reuters21578")
    assert not list(Reuters.cache_path().parent.iterdir())


def test_a_missing_file_and_no_network(server):
    with pytest.raises(DataError, match="the server answered 404"):
        read_corpus("reuters21578")
    server.shutdown()
    server.server_close()
    with pytest.raises(DataError, match=r"(?s)offline.*save it as .*reuters\.zip"):
        read_corpus("reuters21578")


def test_a_cache_that_cannot_be_written(reuters, write):
    write("cache", "a file in the way")
    with pytest.raises(DataError, match="Set TEXTCAT_CACHE"):
        read_corpus("reuters21578")


def test_cnae_companies_has_its_real_checksum_and_titles(data_dir, write):
    write("CNAE-F.xls", (data_dir / "formats/CNAE-F.xls").read_bytes())
    corpus = read_corpus("cnae-companies")
    assert (len(corpus), len(corpus.table.titles), corpus.lang) == (3281, 764, "pt")


def test_the_command_lists_terms_and_what_is_cached(textcat, reuters):
    read_corpus("reuters21578")
    listed = {each["name"]: each for each in json.loads(textcat("datasets", "--json").stdout)}
    cached = [listed[name]["cached"] for name in ("demo", "reuters21578", "cnae-companies")]
    assert cached == [None, True, False]
    assert "Terms: Reuters-21578" in textcat("datasets").stdout
