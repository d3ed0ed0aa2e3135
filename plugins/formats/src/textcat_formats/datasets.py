"""The corpora known by name."""

import os
import zipfile
from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path
from typing import ClassVar

from textcat_core import Corpus, DataError, ReadOptions, note
from textcat_core.cache import cache_folder
from textcat_core.temporary import temporary_folder
from textcat_formats.cells import normalize
from textcat_formats.document_files.folders import parse_cats
from textcat_formats.readers import JsonReader, TableReader


@dataclass(kw_only=True)
class Demo:
    lang: ClassVar[str | None] = "pt"
    terms: ClassVar[str] = "A model-written, model-labelled demo; no accuracy claim rests on it."

    def load(self) -> Corpus:
        folder, options = resources.files("textcat_formats") / "demo", ReadOptions()
        with resources.as_file(folder / "companies.jsonl") as path:
            corpus = JsonReader().read(str(path), options)
        with resources.as_file(folder / "labels.csv") as path:
            corpus.table = TableReader().read_labels(str(path), options)
        note(f"demo: {len(corpus)} Portuguese company descriptions. {self.terms}")
        return corpus


@dataclass(kw_only=True)
class Downloaded:
    """A data set that is downloaded, because its terms do not let us ship it."""

    url: ClassVar[str]
    checksum: ClassVar[str]
    terms: ClassVar[str]

    @classmethod
    def cache_path(cls) -> Path:
        return cache_folder("datasets") / cls.url.rpartition("/")[2]

    def fetch(self) -> str:
        # Imported here so that reading the demo does not wait for an HTTP library.
        import pooch
        import requests

        path = self.cache_path()
        note(f"{path.name}: {self.terms}")
        if not path.exists():
            note(f"Downloading {self.url} to {path}")
        pooch.get_logger().setLevel("WARNING")
        algorithm, _, digest = self.checksum.partition(":")
        try:
            if not path.exists() or pooch.file_hash(str(path), algorithm) != digest:
                path.parent.mkdir(parents=True, exist_ok=True)
                with temporary_folder(path.parent) as scratch:  # SIGTERM would strand pooch's own
                    os.replace(pooch.retrieve(self.url, self.checksum, path.name, scratch), path)
            return str(path)
        except requests.RequestException as error:
            status = getattr(error.response, "status_code", None)
            cause = f"the server answered {status}" if status else "are you offline?"
            raise DataError(
                f"Cannot download {self.url}: {cause}\nFetch it some other way and save it as "
                f"{path}, or try the data set demo, which needs no download."
            ) from None
        except ValueError:
            raise DataError(
                f"The download from {self.url} does not have the checksum {self.checksum}, "
                "and was discarded. Is a proxy or a login page in the way?"
            ) from None
        except OSError as error:
            raise DataError(
                f"Cannot save {path}: {error.strerror or 'permission denied'}. "
                "Set TEXTCAT_CACHE to another folder."
            ) from None


class Reuters(Downloaded):
    lang: ClassVar[str | None] = None
    url = "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/reuters.zip"
    checksum = "md5:c2acb24d5cccf8035e0fe8d29f440a68"
    terms = (
        "Reuters-21578, Distribution 1.0, labelled by Reuters and Carnegie Group staff. "
        "For research use only."
    )

    def load(self) -> Corpus:
        with zipfile.ZipFile(self.fetch()) as archive:
            corpus = self._part(archive, "training/")
            corpus.test = self._part(archive, "test/")
        return corpus

    def _part(self, archive: zipfile.ZipFile, prefix: str) -> Corpus:
        def text(name: str) -> str:
            return normalize(archive.read(f"reuters/{name}").decode("latin-1"))

        entries = parse_cats(text("cats.txt").split("\n"))
        labels = {n.removeprefix(prefix): ls for _, n, ls in entries if n.startswith(prefix)}
        ids = sorted(labels, key=int)
        return Corpus(
            texts=[text(prefix + id_) for id_ in ids],
            labels=[labels[id_] for id_ in ids],
            ids=ids,
            name=f"reuters21578 ({prefix.rstrip('/')})",
        )


class CnaeCompanies(Downloaded):
    lang: ClassVar[str | None] = "pt"
    url = (
        "https://raw.githubusercontent.com/LCAD-UFES/MAE/"
        "2ae6664b66091e7919e94582b022dd12b4e5842b/examples/class_cnae/CNAE-F.xls"
    )
    checksum = "sha256:dd304ac11bd424f5d40b048035d1fc457ce7150243842771e88b1b25d07bf30b"
    terms = (
        "Companies' registered purposes and codes, published by LCAD-UFES with no licence stated. "
        "The codes are of the edition before CNAE 2.0."
    )

    def load(self) -> Corpus:
        options = ReadOptions(
            id_column="Nº Identificador",
            text_columns=("Objeto Social",),
            label_columns=("CNAE-Fiscal",),
            title_column="Denominação CNAE-Fiscal",
        )
        rows = TableReader().read(self.fetch(), options)
        # An id is a company here, though eight have a cut-off copy of their text on some rows.
        companies: dict[str, tuple[str, list[str]]] = {}
        for id_, text, labels in zip(rows.ids, rows.texts or (), rows.labels, strict=True):
            company = rows.original_ids.get(id_, id_)
            before, given = companies.get(company, ("", []))
            companies[company] = max(before, text, key=len), given + labels
        texts, label_sets = map(list, zip(*companies.values(), strict=True))
        return replace(rows, ids=list(companies), original_ids={}, texts=texts, labels=label_sets)
