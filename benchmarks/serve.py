"""Latency and throughput of `textcat serve` on loopback, beside prediction in process."""

import contextlib
import http.client
import itertools
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import common
from textcat_core import Pipeline

CORPUS = "cnae-companies"
CASES = [("in process", 1, 1), ("HTTP", 1, 1), ("HTTP", 8, 1)]
CASES += [("in process", 1, 100), ("HTTP", 1, 100), ("HTTP", 8, 100)]

Predict = Callable[[list[str]], Any]


@contextlib.contextmanager
def serving(model: Path) -> Iterator[int]:
    command = [sys.executable, "-m", "textcat_core", "serve", str(model), "--port", "0"]
    log = subprocess.DEVNULL  # it has a line for each request
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as server:
        try:
            ready = server.stdout and re.search(r"127\.0\.0\.1:(\d+)", server.stdout.readline())
            if not ready:
                sys.exit("The server did not start.")
            yield int(ready[1])
        finally:
            server.terminate()


def over_http(port: int) -> Predict:
    connection = http.client.HTTPConnection("127.0.0.1", port)

    def predict(texts: list[str]) -> Any:
        body = json.dumps({"texts": texts}).encode()
        connection.request("POST", "/v1/predict", body, {"Content-Type": "application/json"})
        return json.load(connection.getresponse())["predictions"]

    return predict


def measure(clients: list[Predict], texts: list[str], size: int, seconds: float) -> list[str]:
    """Each client sends its next request as soon as it has the last answer."""

    def work(at: int) -> list[float]:
        first = at * len(texts) // len(clients)
        supply = itertools.cycle(texts[first:] + texts[:first])
        latencies: list[float] = []
        while (sent := time.perf_counter()) < start + seconds or len(latencies) < 2:
            clients[at](list(itertools.islice(supply, size)))
            latencies.append(time.perf_counter() - sent)
        return latencies

    start = time.perf_counter()
    with ThreadPoolExecutor(len(clients)) as pool:
        latencies = [each for own in pool.map(work, range(len(clients))) for each in own]
    rate = len(latencies) * size / (time.perf_counter() - start)
    percentiles = statistics.quantiles(latencies, n=100, method="inclusive")
    return [f"{1000 * percentiles[49]:.1f}", f"{1000 * percentiles[94]:.1f}", f"{rate:,.0f}"]


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("--clf", default="linear", help="the model to serve")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that it runs")
    options = parser.parse_args()
    train, test = (common.load(options.data, CORPUS, part) for part in ("train", "test"))
    train = train.take(range(200)) if options.quick else train
    texts, seconds = test.texts or [], 0.3 if options.quick else 4
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.textcat")
        Pipeline(options.clf, lang="pt").fit(train).save(model)
        pipeline = Pipeline.load(model)
        with serving(model) as port:
            served, local = over_http(port)(texts), pipeline.predict(texts)
            if served != local:
                sys.exit("The server's answers differ from those in process.")

            def row(way: str, count: int, size: int) -> list[Any]:
                made = (
                    over_http(port) if way == "HTTP" else pipeline.predict for _ in range(count)
                )
                return [way, count, size, *measure(list(made), texts, size, seconds)]

            header = ["", "clients", "texts a request", "median ms", "95% ms", "texts a second"]
            common.print_table(header, itertools.starmap(row, CASES))


if __name__ == "__main__":
    main()
