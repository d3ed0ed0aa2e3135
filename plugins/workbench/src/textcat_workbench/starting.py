"""What the flags of `textcat review` add to a project. Given again, they add nothing."""

import getpass
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textcat_core import DataError, Pipeline, note
from textcat_workbench import importing, training_requests
from textcat_workbench.codes import changes, editions, rulebook
from textcat_workbench.codes.editions import Choices
from textcat_workbench.codes.table import active, all_codes, current_edition
from textcat_workbench.fields import project_fields, use_fields
from textcat_workbench.model_files import adopt_codes, import_model
from textcat_workbench.store import Store, digest_of, put_setting, setting
from textcat_workbench.workbench import Workbench


@dataclass(frozen=True)
class Additions:
    model: Path | None
    labels: Path | None
    labels_reading: dict[str, Any]
    examples: tuple[Path, ...]
    batches: tuple[Path, ...]
    tables: dict[str, Path]
    """`index` and `rules`."""
    reading: dict[str, Any]
    options: dict[str, Any]
    """For training."""

    @property
    def label_map(self) -> Path | None:
        return Path(path) if (path := self.reading.get("label_map")) else None

    def files(self) -> list[Path]:
        tables = {*self.tables.values()} - {rulebook.NONE}
        given = self.model, self.labels, self.label_map, *self.examples, *self.batches, *tables
        return list(filter(None, given))

    def check(self) -> None:
        Pipeline(**self.options)
        for path in self.files():
            if not path.is_file():
                raise DataError(f"No such file: {path}.")

    def settle_options(self, store: Store) -> None:
        """Store what the files are to be read and trained with."""
        model = Pipeline.load(self.model) if self.model else None
        info = model.info() if model else {"lang": None, "reading": {}}
        implied = {"lang": info["lang"]} if info["lang"] else {}
        with store.writing() as db:
            put_setting(db, "options", implied | setting(db, "options", {}) | self.options)
            if training_requests.failure(db) and not setting(db, "model"):
                training_requests.add(db, user())  # the options may mend a first training
            use_fields(db, info["reading"].get("field_columns", ()))
            # Otherwise the files name them.
            if not (self.examples or self.batches or project_fields(db)):
                use_fields(db, self.reading["field_columns"])
            rules = self.tables.get("rules") or (model.tables().get("rules") if model else None)
            rulebook.use_columns(db, rules)

    def add_to(self, bench: Workbench) -> bool:
        """Says whether the project lacked any of them."""
        edition = self._start_in_old_edition(bench.store)
        added = self._add_edition(bench)
        added += _add(bench, "examples", self.examples, self.reading)
        added += bool(self.model and import_model(bench.store, self.model, user(), edition))
        added += self._add_tables(bench.store)
        bench.reload()
        # With --train, the label flags are for those files.
        reading = self.reading | {"label_columns": ()} if self.examples else self.reading
        return bool(added + _add(bench, "batch", self.batches, reading))

    def _start_in_old_edition(self, store: Store) -> int | None:
        """A new project whose model has not been through the label map begins with that model's
        codes, for the map to move. Gives their edition."""
        is_for_batches = self.reading["label_columns"] and not self.examples
        if not (self.model and self.labels and self.label_map) or is_for_batches:
            return None
        with store.writing() as db:
            model = None if all_codes(db) else Pipeline.load(self.model)
            if model and not model.info()["reading"].get("label_map"):
                adopt_codes(db, model, self.model.name, user())
                put_setting(db, "first_edition", current_edition(db))
            return None if setting(db, "given") else setting(db, "first_edition")

    def _add_edition(self, bench: Workbench) -> int:
        """A label map moves the project's decisions only the first time that it is given, or
        with a corrected list once that has been undone."""
        store, digest = bench.store, self.label_map and digest_of(self.label_map)
        with store.reading() as db:
            before, had_codes = current_edition(db), bool(active(all_codes(db)))
            maps = setting(db, "label_map_changes", {})
            undone = "SELECT 1 FROM changes WHERE id = ? AND undone"
            is_due = digest not in maps or db.execute(undone, [maps[digest]]).fetchone()
        label_map = self.label_map if had_codes and is_due else None
        has_rows = self.examples or self.batches
        alone = {} if has_rows else {k: self.reading[k] for k in ("sheet", "header_rows")}
        given = {k: v for k, v in (alone | self.labels_reading).items() if v not in (None, ())}
        added = _add(bench, "labels", filter(None, [self.labels]), given, Choices(label_map))
        with store.writing() as db:
            is_for_rows = bool(self.examples or self.reading["label_columns"])
            if label_map and digest not in maps and not added and not is_for_rows:
                known = digest_of(self.labels) if self.labels else None
                change = editions.by_map(db, label_map, known)
                added += bool(changes.apply(db, change, user())["change"])
            if digest and (digest not in maps or (label_map and added)):
                made = current_edition(db) if label_map and added else None
                put_setting(db, "label_map_changes", maps | {digest: made})
            if had_codes and current_edition(db) != before:
                note(editions.summary(db, current_edition(db)))
        return added

    def _add_tables(self, store: Store) -> bool:
        """A file that has been given before leaves the lead's later changes alone."""
        digests = {k: "" if v == rulebook.NONE else digest_of(v) for k, v in self.tables.items()}
        with store.writing() as db:
            known = setting(db, "table_files", {})
            if not (new := {k: v for k, v in self.tables.items() if known.get(k) != digests[k]}):
                return False
            put_setting(db, "table_files", known | digests)
            return bool(changes.apply(db, rulebook.replaced(db, new), user())["change"])


def _add(
    bench: Workbench,
    kind: str,
    paths: Iterable[Path],
    reading: dict[str, Any],
    choices: Choices = importing.NO_CHOICES,
) -> int:
    """Add the files that the project has never had, and count them."""
    given, added = bench.reading(kind, reading), 0
    for path in paths:
        if importing.was_removed(bench.store, path, kind, given):
            note(f"{path} was removed from the project. To have it back, upload it in the page.")
            continue
        try:
            importing.add_file(bench.store, path, kind, given, user(), choices)
        except importing.AddedAlready:
            continue
        added += 1
    return added


def user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "command line"
