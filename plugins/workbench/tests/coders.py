"""People at a project's routes, and the files that they bring."""

import csv
import io
import time

DEADLINE = 180
BAKERY = "4721102"
HALF_AN_UPLOAD = (
    b"POST /v1/project/uploads?name=half.csv HTTP/1.1\r\nHost: localhost\r\n"
    b"Content-Type: application/octet-stream\r\nContent-Length: 999\r\n\r\ntext\n"
)


def until(condition):
    end = time.monotonic() + DEADLINE
    while not (result := condition()):
        assert time.monotonic() < end
        time.sleep(0.02)
    return result


class Coder:
    """Someone at the routes with the lead's printed link, who may do everything."""

    def __init__(self, server, who):
        self.client, self.who = server.client(), who

    def get(self, path="", **query):
        return self.client.get(f"/v1/project{path}", params=query).raise_for_status().json()

    def post(self, path, status=200, **body):
        reply = self.client.post(f"/v1/project/{path}", json=body)
        assert reply.status_code == status, reply.text
        return reply.json()

    def next(self, **body):
        return self.post("next", who=self.who, session=self.who, **body)["document"]

    def open(self, id_):
        return self.post(f"documents/{id_}/open", who=self.who, session=self.who)["document"]

    def act(self, action, document, status=200, **body):
        body |= {"who": self.who, "session": self.who, "version": document["version"]}
        return self.post(f"documents/{document['id']}/{action}", status, **body).get("document")

    def upload(self, name, content):
        content = content.encode() if isinstance(content, str) else content
        headers = {"Content-Type": "application/octet-stream"}
        reply = self.client.post(
            "/v1/project/uploads", params={"name": name}, content=content, headers=headers
        )
        return f"uploads/{reply.raise_for_status().json()['upload']}"

    def add(self, name, content, kind="batch", status=200, **reading):
        path = f"{self.upload(name, content)}/confirm"
        added = self.post(path, status, who=self.who, kind=kind, reading=reading)
        self.wait()
        return added

    def retrain(self):
        self.post("models", who=self.who)
        return self.wait()

    def models(self):
        return self.get("/models")["models"]

    def wait(self):
        project = until(lambda: (now := self.get())["job"] is None and now)
        assert project["problem"] is None, project["problem"]
        return project

    def export(self, **query):
        reply = self.client.get("/v1/project/export", params={"format": "csv"} | query)
        text = reply.raise_for_status().content.decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text)))


def table(header, rows):
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    return text.getvalue()


def codes_of(demo):
    rows = [(label, title, label[:2]) for label, title in demo.table.titles.items()]
    parents = {(parent, f"divisão {parent}", "") for _, _, parent in rows}
    return table(["label", "title", "parent"], [*sorted(parents), *rows])


def examples_of(corpus):
    return table(["text", "labels"], zip(corpus.texts, map(";".join, corpus.labels), strict=True))
