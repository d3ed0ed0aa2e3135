"""Predictions as JSON Lines."""

import json
from dataclasses import dataclass
from typing import BinaryIO

from textcat_core import PredictedBatches


@dataclass(kw_only=True)
class JsonLinesWriter:
    def write(self, result: PredictedBatches, file: BinaryIO) -> None:
        for _, records in result.batches:
            lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
            file.write(lines.encode("utf-8", "replace"))
            file.flush()
