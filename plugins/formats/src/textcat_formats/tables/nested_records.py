"""Label Studio's, Argilla's and spaCy's nested JSON records, flattened into rows."""

from collections.abc import Iterable, Iterator
from typing import Any

from textcat_core import note
from textcat_formats.cells import cell_name

Record = tuple[int, Any]
"""A line number and a JSON value."""

ANNOTATION = "annotation_id"


def flat_records(records: Iterable[Record], name: str, questions: list[str]) -> Iterator[Record]:
    """Label Studio's tasks as its flat exports have them, and spaCy's examples as objects.

    `questions` gets the keys that hold the annotators' choices.
    """
    disputed = 0
    for line, record in records:
        if isinstance(record, dict):
            if "paragraphs" in record and record.keys() <= {"id", "paragraphs"}:
                if parts := [each for each in _objects(record["paragraphs"]) if "raw" in each]:
                    yield from ((line, {"text": p["raw"], "cats": p.get("cats")}) for p in parts)
                    continue
            elif "data" in record and _is_task(record):
                answers = _answers(record)
                disputed += len({repr(sorted(map(_as_set, a.items()))) for _, a in answers}) > 1
                about, chosen = answers[-1] if answers else ({}, {})
                questions += [key for key in chosen if key not in questions]
                record = record["data"] | {key: record[key] for key in ["id"] if key in record}
                record |= chosen | about
            elif all(isinstance(record.get(key), dict) for key in ("fields", "responses")):
                answered = {f"{key}.responses": value for key, value in record["responses"].items()}
                record = record | record["fields"] | answered  # as Argilla's flat export has them
        elif isinstance(record, list) and list(map(type, record)) == [str, dict]:
            record = {"text": record[0]} | record[1]
        yield line, record
    if disputed:
        note(
            f"{name}: annotators disagree on {disputed:,} task(s). The ground truth or last counts."
        )


def _is_task(record: dict[str, Any]) -> bool:
    is_annotated = "annotations" in record or "completions" in record
    is_new = record.keys() <= {"id", "data", "meta", "predictions"}
    return isinstance(record["data"], dict) and "text" not in record and (is_annotated or is_new)


def _answers(task: dict[str, Any]) -> list[tuple[dict[str, Any], dict[str, list[Any]]]]:
    """Each annotation's author and choices by question; the one that counts is last."""
    annotations = _objects(task.get("annotations") or task.get("completions"))
    done = [each for each in annotations if not (each.get("was_cancelled") or each.get("skipped"))]
    answers = []
    for annotation in sorted(done, key=lambda each: bool(each.get("ground_truth"))):
        chosen: dict[str, list[Any]] = {}
        for result in _objects(annotation.get("result")):
            value = result.get("value")
            for kind in "choices", "taxonomy":
                if isinstance(value, dict) and isinstance(items := value.get(kind), list):
                    labels = chosen.setdefault(cell_name(result.get("from_name")) or "label", [])
                    labels += items if kind == "choices" else [{kind: items}]
        about = {ANNOTATION: annotation.get("id") or 0, "annotator": annotation.get("completed_by")}
        answers.append((about, chosen))
    return answers


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _as_set(answer: tuple[str, list[Any]]) -> list[str]:
    return [answer[0], *sorted(map(cell_name, answer[1]))]
