"""Loading the served model, and taking up its file again whenever that is replaced."""

import contextlib
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

from textcat_core import ModelError, Pipeline
from textcat_serve.app import Service
from textcat_serve.codes import Codes
from textcat_serve.predictor import Predictor
from textcat_serve.request_log import log

SECONDS_BETWEEN_LOOKS = 1.0


class ModelFile:
    def __init__(self, path: str, load: Callable[[str], Pipeline]) -> None:
        self._path, self._load = path, load
        self._seen = self._tried = self._stamp()

    def warmed(self) -> tuple[Predictor, Codes]:
        pipeline = self._load(self._path)
        predictor = Predictor(pipeline, Path(self._path).name)
        predictor.warm()
        codes = Codes(pipeline.table, pipeline.label_names, predictor.info.get("lang"))
        codes.prepare()
        return predictor, codes

    def watch(self, service: Service) -> None:
        def loop() -> None:
            while True:
                time.sleep(SECONDS_BETWEEN_LOOKS)
                self.look(service)

        threading.Thread(target=loop, daemon=True).start()

    def look(self, service: Service) -> None:
        """Serve a changed file once it is the same at two looks, as a finished copy is."""
        before, self._seen = self._seen, self._stamp()
        if self._seen != before or self._seen in (self._tried, None):
            return
        self._tried = self._seen
        try:
            predictor, codes = self.warmed()
            if service.predictor and predictor.info["fields"] != service.predictor.info["fields"]:
                raise ModelError(
                    "It has other fields, so requests must change: restart the server."
                )
        except Exception as error:  # whatever is wrong with it, the old one goes on answering
            log(f"{self._path} has changed, and is not taken up. {error}")
            return
        service.predictor, service.codes = predictor, codes
        log(f"{self._path} has changed, and is served now.")

    def _stamp(self) -> tuple[int, int, int] | None:
        with contextlib.suppress(OSError):
            found = os.stat(self._path)
            return found.st_ino, found.st_size, found.st_mtime_ns
        return None
