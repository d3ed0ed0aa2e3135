"""A project driven in this process, through its routes, with its background work done in turn."""

import csv
import io
import zipfile

from plugins.workbench.tests.coders import Coder, table

CODES = {"10": "padaria", "20": "oficina", "30": "bar e boteco", "40": "loja de roupas"}


def places_of(word, folder):
    """The files under the folder that hold the word, a model's once it is unpacked."""

    def content(path):
        if path.suffix != ".textcat":
            return path.read_bytes()
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))

    files = filter(lambda path: path.is_file(), folder.rglob("*"))
    return [path.name for path in files if word.encode() in content(path)]


class Project:
    """Stands in for a server."""

    def __init__(self, folder, **options):
        from textcat_workbench.routes import project_app
        from textcat_workbench.store import Store, put_setting
        from textcat_workbench.workbench import Workbench

        self.folder, self.store = folder, Store(folder, create=True)
        with self.store.writing() as db:
            put_setting(db, "options", {"clf": ["title-match"]} | options)
        self.bench = Workbench(self.store, 300, 1, "cpu")
        self.app = project_app(self.bench)

    def client(self):
        from fastapi.testclient import TestClient

        return TestClient(self.app)

    def person(self, who):
        return Person(self, who)


class Person(Coder):
    def __init__(self, project, who):
        super().__init__(project, who)
        self.project = project

    def wait(self):
        while self.get()["job"]:
            assert self.project.bench.worker.run(), self.project.bench.worker.problem
        return super().wait()

    def add_codes(self, codes=CODES, name="codes.csv", status=200, **edition):
        upload = self.upload(name, table(["label", "title"], codes.items()))
        added = self.post(f"{upload}/confirm", status, who=self.who, kind="labels", edition=edition)
        self.wait()
        return added

    def add_rows(self, name, *rows):
        """Each row is a text, perhaps with a label. Gives the batch's id."""
        pairs = [(row, "") if isinstance(row, str) else row for row in rows]
        content = table(["n", "text", "code"], [(f"{name}{n}", *p) for n, p in enumerate(pairs)])
        reading = {"label_columns": ["code"]} if any(label for _, label in pairs) else {}
        return self.add(f"{name}.csv", content, text_columns=["text"], **reading)["file"]["id"]

    def row(self, name):
        """The document of the row that `add_rows` named so, such as jan0."""
        found = self.get("/rows", q=name, limit=500)["rows"]
        return self.open(found[0]["document"])

    def decide(self, name, *labels, **body):
        return self.act("decide", self.row(name), labels=list(labels), **body)

    def do(self, path, status=200, **body):
        reply = self.post(path, status, who=self.who, **body)
        self.wait()
        return reply

    def answers(self, file=None):
        rows = self.export(**{"file": file} if file else {})
        return [f"{row['final_labels']} {row['source']}".strip() for row in rows]

    def download(self, table, format="csv"):
        reply = self.client.get(
            "/v1/project/codes/export", params={"table": table, "format": format}
        )
        return reply.raise_for_status().content

    def codes(self):
        rows = csv.DictReader(io.StringIO(self.download("labels").decode("utf-8-sig")))
        return {row["label"]: row["title"] for row in rows}

    def history(self):
        return self.get("/history")["history"]
