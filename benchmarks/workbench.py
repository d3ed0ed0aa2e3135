"""Saving a decision and fetching the next document, in a small project and in a large one."""

import contextlib
import csv
import http.client
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import common
from textcat_core import read_label_table

CORPUS = "tib-sid"
CODERS = 20
TURNS = 6
"""The projects take turns, so that a change in the machine's load meets both."""
EACH_TURN = 8
TEXTCAT = [sys.executable, "-m", "textcat_core"]


@dataclass
class Project:
    folder: Path
    rows: list[str]
    labels: int
    port: int
    token: str
    seconds_to_start: float
    given: list[int] = field(default_factory=list)
    saved: dict[int, tuple[str, str]] = field(default_factory=dict)
    largest_reply: int = 0

    def code(self, each: int) -> list[float]:
        """Every coder decides `each` documents without a pause; the seconds of each step."""
        with ThreadPoolExecutor(CODERS) as pool:
            work = pool.map(lambda n: self._as_coder(f"coder {n}", each), range(CODERS))
            return [seconds for own in work for seconds in own]

    def _as_coder(self, who: str, count: int) -> list[float]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port)

        def post(path: str, **body: Any) -> Any:
            sent = json.dumps(body | {"who": who, "session": who}).encode()
            headers = {"Content-Type": "application/json", "Authorization": f"Bearer {self.token}"}
            connection.request("POST", f"/v1/project/{path}", sent, headers)
            content = (reply := connection.getresponse()).read()
            if reply.status != 200:
                sys.exit(f"{path}: {reply.status} {content!r}")
            self.largest_reply = max(self.largest_reply, len(content))
            return json.loads(content)["document"]

        document, seconds = post("next"), []
        for _ in range(count):
            self.given.append(document["id"])
            labels = [suggestion["label"] for suggestion in document["suggestions"][:1]]
            start = time.perf_counter()
            post(f"documents/{document['id']}/decide", version=document["version"], labels=labels)
            self.saved[document["first_row"]["row"] - 1] = "".join(labels), who
            document = post("next")
            seconds.append(time.perf_counter() - start)
        connection.close()
        return seconds

    def faults(self) -> tuple[int, int]:
        """Decisions that the export lacks, and documents that were given out twice."""
        output = self.folder / "coded.csv"
        subprocess.run([*TEXTCAT, "export", self.folder / "project", "-o", output], check=True)
        with output.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        if [int(row["n"]) for row in rows] != list(range(len(self.rows))):
            sys.exit("The export does not have every row in order.")
        kept = [(row["final_labels"], row["decided_by"]) for row in rows]
        lost = sum(kept[n] != answer for n, answer in self.saved.items())
        return lost, len(self.given) - len(set(self.given))


@contextlib.contextmanager
def serving(folder: Path, texts: list[str], titles: dict[str, str]) -> Iterator[Project]:
    """The server is killed at the end, so only what it had on disk is exported."""
    folder.mkdir()
    for name, rows in (
        ("rows.csv", [("n", "text"), *enumerate(texts)]),
        ("labels.csv", [("label", "title"), *titles.items()]),
    ):
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    command = [*TEXTCAT, "review", folder / "project", "--port", "0", "--clf", "title-match"]
    command += ["--labels", folder / "labels.csv", "--add", folder / "rows.csv"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            ready = server.stdout and re.search(r":(\d+)/#token=(\w+)", server.stdout.readline())
            if not ready:
                sys.exit("The server did not start.")
            seconds = time.perf_counter() - start
            yield Project(folder, texts, len(titles), int(ready[1]), ready[2], seconds)
        finally:
            server.kill()


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="in the large project")
    parser.add_argument("--more", type=int, default=10_000, help="decisions in it afterwards")
    options = parser.parse_args()
    parts = [common.load(options.data, CORPUS, part) for part in ("train", "test")]
    lines = (" ".join(text.split("\n")[0].split()) for part in parts for text in part.texts or ())
    texts = list({line.casefold(): line for line in lines if line}.values())[: options.rows]
    titles = dict(read_label_table(options.data / CORPUS / "labels.csv").titles)
    commonest = Counter(label for own in parts[0].labels for label in own).most_common(25)
    few = {label: titles[label] for label, _ in commonest}

    with tempfile.TemporaryDirectory() as folder:
        with (
            serving(Path(folder, "large"), texts, titles) as large,
            serving(Path(folder, "small"), texts[:1000], few) as small,
        ):
            turns = [(small.code(EACH_TURN), large.code(EACH_TURN)) for _ in range(TURNS)]
            later = large.code(max(1, options.more // CODERS))
        first, second = ([s for turn in turns for s in turn[side]] for side in (0, 1))
        faults = {project.folder: project.faults() for project in (small, large)}

    def row(project: Project, seconds: list[float]) -> list[Any]:
        percentiles = statistics.quantiles(seconds, n=100, method="inclusive")
        return [
            *(f"{n:,}" for n in (len(project.rows), project.labels, len(seconds))),
            *(f"{1000 * percentiles[at]:.0f}" for at in (49, 94)),
            f"{percentiles[49] / statistics.median(first):.2f}",
            *faults[project.folder],
        ]

    header = ["rows", "labels", "decisions", "median ms", "95% ms", "ratio", "lost", "given twice"]
    common.print_table(header, [row(small, first), row(large, second), row(large, later)])
    print(
        f"\nThe large project took {large.seconds_to_start:.0f} s to read, train and score. "
        f"Its largest reply had {large.largest_reply:,} bytes."
    )
    if any(map(any, faults.values())):
        sys.exit("Decisions were lost, or documents given out twice.")


if __name__ == "__main__":
    main()
