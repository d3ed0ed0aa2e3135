"""From what the user asked for (flags, config files, presets) to a resolved config."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from scipy import sparse

from textcat_core.data.corpus import Corpus
from textcat_core.data.label_file import CONFIG_KEYS, LabelFile
from textcat_core.data.labels import LabelTable, count_labels
from textcat_core.data.merging import check_same_fields, concatenate
from textcat_core.data.reading import read_corpus, read_label_table
from textcat_core.data.reconciler import reconcile
from textcat_core.data.summary import preset_statistics
from textcat_core.data.uncoded import sample_uncoded
from textcat_core.errors import ConfigError, DataError
from textcat_core.model.config import (
    Config,
    Member,
    one_label_decision,
)
from textcat_core.model.config_values import checked_values, overridden, read_values, settings_of
from textcat_core.model.examples import without_code_list, without_weightless
from textcat_core.model.languages import language_code, with_lemmatizer
from textcat_core.model.rulebook import TABLES, count_phrases, fit_rulebook, ruled_columns
from textcat_core.plugin.registry import registry
from textcat_core.plugin.spec import Spec
from textcat_core.plugin.step import Step

MANY_LABELS = 2000
DEFAULT_SHORTLIST = 100
"""With more labels than that, a document keeps only so many scores."""

_TEXT_HINTS = "text_columns", "id_column", "delimiter", "subheadings"
_TABLE_KEYS = ("labels", *CONFIG_KEYS)


class UnresolvedConfig:
    """Flags over a config, before a corpus is known. Names and values are checked at once.

    `settle` picks the documents to learn from, and `resolve` then gives the `Config`.
    """

    def __init__(self, flags: Mapping[str, Any], config: Any = None) -> None:
        given = {key: value for key, value in flags.items() if _is_given(value)}
        self._uncoded = given.pop("uncoded", None)
        if isinstance(self._uncoded, Iterator):  # it can be read only once
            self._uncoded = sample_uncoded(self._uncoded, (), given.get("seed", 0), {})
        self._table = given.pop("labels") if isinstance(given.get("labels"), LabelTable) else None
        file = given["labels"] if isinstance(given.get("labels"), LabelFile) else None
        given |= file.to_config() if file else {}
        self.dev = given["dev"] if isinstance(given.get("dev"), Corpus) else None
        given |= {} if self.dev is None else {"dev": self.dev.name}
        held = [k for k in TABLES if not isinstance(given.get(k, ""), str | os.PathLike)]
        self._tables = {key: given.pop(key) for key in held}
        paths = [
            key for key in ("labels", "dev", *TABLES) if isinstance(given.get(key), os.PathLike)
        ]
        given |= {key: os.fspath(given[key]) for key in paths}
        self.pre, self.rep = _listed(given.pop("pre", ())), given.pop("rep", None)
        self.titles = given.pop("titles", None)
        classifiers = _listed(given.pop("clf", ()))
        base = read_values(config)
        if classifiers:
            # A new classifier keeps the config's other choices, where there is one of each.
            kept, _ = base.pop("members", []), base.pop("recipe", None)
            shared = kept[0] if len(kept) == 1 else {}
            self.sources = [_source(clf, shared) for clf in classifiers]
            if len(kept) > 1 and len(classifiers) == 1:
                base.pop("combiner", None)
        elif "members" in base:
            self.sources = [{"members": base.pop("members")}]
        else:
            self.sources = [_source(registry.default("preset"), {})]
        self.values = overridden(base, given)
        self._check()
        self._file = file or LabelFile.of({key: self.setting(key) for key in _TABLE_KEYS})

    def setting(self, key: str) -> Any:
        """A value that is needed before the corpus is, and so cannot come from a preset."""
        files = [source for source in self.sources if isinstance(source, dict)]
        return next((v[key] for v in [self.values, *files] if v.get(key) is not None), None)

    def table(self) -> LabelTable | None:
        """The label table that the user gave."""
        if self._table is None and self._file:
            return read_label_table(self._file, lang=self.setting("lang"))
        return self._table

    def reading(self) -> dict[str, Any]:
        """The options with which its documents are read."""
        table = self.table()
        options = {"lang": self.setting("lang"), "known_labels": table.titles if table else ()}
        return options | {
            "carried_columns": ruled_columns(self.tables["rules"], self.setting("lang"))
        }

    @property
    def tables(self) -> dict[str, object]:
        """The index and the rules: each a path, a frame, some rows or None."""
        return {key: self._tables.get(key, self.setting(key)) for key in TABLES}

    def rulebook(self, corpus: Corpus, configs: Iterable[Config]) -> Step | None:
        """The index and rules, checked against a settled corpus."""
        return fit_rulebook(self.tables, corpus, configs, self.setting("lang"))

    @property
    def has_uncoded(self) -> bool:
        return self._uncoded is not None

    def uncoded(self, corpus: Corpus) -> list[str] | None:
        """A sample of the uncoded texts, if any were given. Files are read as `corpus` was."""
        if not self.has_uncoded:
            return None
        if corpus.texts is None:
            raise ConfigError(f"--uncoded is for texts, and {corpus.name} has ready features.")
        hints = {key: corpus.reading[key] for key in _TEXT_HINTS if key in corpus.reading}
        reading = {"hints": hints, "lang": self.setting("lang")}
        return sample_uncoded(self._uncoded, corpus.texts, self.setting("seed") or 0, reading)

    def settle(self, corpus: Corpus) -> tuple[Corpus, int]:
        """The corpus to learn from, and how many of its last rows are the development file's."""
        dev, table = self.dev, self.table()
        corpus = self._examples(corpus, table)
        if dev is None and isinstance(path := self.setting("dev"), str):
            accents = corpus.label_rules.folds_accents
            dev = read_corpus(path, hints=corpus.reading, fold_labels=accents, **self.reading())
            if label_map := corpus.label_rules.label_map:
                dev = reconcile("recode", dev, label_map)
        if dev is not None:
            check_same_fields(corpus, dev)
            dev = without_weightless(dev).without_blanks(self.setting("unlabelled"))
            dev = dev.without_splits()
            dev = dev if table is None else dev.with_table(table)
            dev = dev.match_labels(corpus.label_names())
            corpus = concatenate([corpus, dev])
        if most := self.setting("top_labels"):
            corpus = corpus.keep_labels(list(count_labels(corpus.labels))[:most])
        return corpus, len(dev or ())

    def _examples(self, corpus: Corpus, table: LabelTable | None) -> Corpus:
        corpus = without_weightless(corpus).without_blanks(self.setting("unlabelled"))
        corpus = corpus.match_labels() if table is None else corpus.with_table(table)
        corpus = corpus.with_guesses(self.setting("lang"))
        has_titles = corpus.table and any(corpus.table.titles.values())
        uses_titles = has_titles and self.titles is not False and corpus.texts is not None
        has_index = self.tables["index"] is not None
        if not any(corpus.labels) and (len(corpus) or not (uses_titles or has_index)):
            raise DataError(
                f"There is nothing to learn: no document in {corpus.name} has a label. For a first "
                "model, give no documents and a table of titles with --labels."
            )
        return without_code_list(corpus) if uses_titles else corpus

    def resolve(self, corpus: Corpus) -> Config:
        """The config for a settled corpus, with presets run and every default spelled out."""
        lang = self.setting("lang") or (None if self.pre else corpus.lang)
        parts, members, shortlist = [], [], self.setting("shortlist")
        labels = {*corpus.label_names(), *(corpus.table or LabelTable()).leaves}
        if shortlist is None and len(labels) > MANY_LABELS:
            shortlist = DEFAULT_SHORTLIST
        for source in self.sources:
            if isinstance(source, Step):
                counts = preset_statistics(corpus, bool(shortlist))
                counts["phrases"] = count_phrases(self.tables["index"], corpus, lang)
                part = checked_values(source.call("config", counts, language_code(lang)))
            else:
                part = source
            parts.append(part)
            for member in part["members"]:
                pre = _listed(member.get("pre", ()))
                if isinstance(source, Step):  # a preset has its own lemmatizers: --pre adds to it
                    members.append(self._member(member, pre + self.pre, None, corpus))
                else:  # a member that lists its steps gets no lemmatizer from a data set
                    own = self.setting("lang") if "pre" in member else lang
                    members.append(self._member(member, self.pre or pre, own, corpus))
        values = overridden(parts[0] if len(parts) == 1 else {}, self.values)
        values |= {key: self.setting(key) for key in (*_TABLE_KEYS, "top_labels", "unlabelled")}
        values |= {key: self.setting(key) for key in TABLES}
        values.setdefault("shortlist", shortlist)
        name = values.get("combiner")
        if not name and len(members) > 1:
            name = registry.default("combiner")
        combiner = Step.create("combiner", name) if name else None
        if combiner and len(members) < (least := combiner.abilities.min_members):
            raise ConfigError(f"The combiner '{name}' needs {least} members or more: add --clf.")
        if values.get("single"):  # any of a document's true labels is a right single one
            values |= {
                "decision": one_label_decision(),
                "accept_on": values.get("accept_on", "top"),
            }
        name = values.get("decision") or (combiner and combiner.abilities.default_decision)
        can_tune = len(corpus) > 1 or (not corpus.table and self.tables["index"] is None)
        name = name or registry.default("decision", "default" if can_tune else "one-label")
        decision = Step.create("decision", name)
        settings = settings_of(values)
        settings["rescorer"] = _rescorer(self.setting("rescorer"), corpus)
        if settings["accept"] and decision.abilities.reads_truth:
            raise ConfigError("--accept cannot go with a decision that reads the truth.")
        return Config(
            members=tuple(members),
            combiner=combiner.spec if combiner else None,
            decision=decision.spec,
            **settings,
        )

    def _member(
        self, member: Mapping[str, Any], pre: list[str], lang: str | None, corpus: Corpus
    ) -> Member:
        clf = Step.create("classifier", member["clf"])
        inputs = clf.abilities.inputs
        if corpus.texts is None:
            usable = {"sparse"} if sparse.issparse(corpus.features) else {"sparse", "dense"}
            if not usable.intersection(inputs):
                raise ConfigError(
                    f"The {clf.entry} takes {' or '.join(inputs)} input, "
                    f"which the ready features of {corpus.name} are not."
                )
            return Member(clf=clf.spec)
        name = self.rep or member.get("rep") or clf.abilities.default_representation
        rep = Step.create("representation", name or registry.default("representation"))
        output = rep.abilities.output
        if output not in inputs and not (output == "dense" and "sparse" in inputs):
            raise ConfigError(
                f"The classifier '{clf.entry.record.name}' takes {' or '.join(inputs)} input, but "
                f"'{rep.entry.record.name}' gives {output}. Leave --rep out, or try "
                f"{clf.abilities.default_representation or registry.default('representation')}."
            )
        pre = with_lemmatizer(pre, lang if rep.abilities.lemmas else None)
        titles = member.get("titles", corpus.table is not None)
        documents = member.get("documents", True)
        return Member(
            pre=tuple(Step.create("preprocessor", spec).spec for spec in pre),
            rep=rep.spec,
            clf=clf.spec,
            titles=not documents or (titles if self.titles is None else self.titles),
            notes=member.get("notes", False) and self.titles is not False,
            parents=member.get("parents", False),
            documents=documents,
        )

    def _check(self) -> None:
        single, decision = settings_of(self.values)["single"], self.values.get("decision")
        if single and decision and Step.create("decision", decision).spec != one_label_decision():
            raise ConfigError("--single is a decision itself: leave --decision out.")
        named: list[tuple[str, Any]] = [
            ("preprocessor", spec) for spec in with_lemmatizer(self.pre, self.setting("lang"))
        ]
        named += [("representation", self.rep)]
        named += [(kind, self.values.get(kind)) for kind in ("combiner", "decision")]
        for source in self.sources:
            if isinstance(source, dict):
                named += [("classifier", member["clf"]) for member in source["members"]]
        for kind, spec in named:
            if spec is not None:
                Step.create(kind, spec)


def _is_given(value: object) -> bool:
    return bool(value) if isinstance(value, list | tuple) else value is not None


def _rescorer(name: str | None, corpus: Corpus) -> str | None:
    if not corpus.learned_fields():
        return None
    name = name or registry.default("rescorer")
    return name if name == "none" else Step.create("rescorer", name).spec


def _source(clf: Any, shared: Mapping[str, Any]) -> Any:
    """What one --clf stands for: a preset's step, or the values of a config."""
    if isinstance(clf, os.PathLike) or (isinstance(clf, str) and clf.endswith(".toml")):
        values = read_values(clf)
        if "members" not in values:
            raise ConfigError(f"{clf} has no [[members]], so it cannot be a --clf.")
        return values
    name = Spec.parse(clf).name
    if registry.matches("preset", name):
        if registry.matches("classifier", name):
            owners = " or ".join(entry.full_name for entry in registry.matches(None, name))
            raise ConfigError(f"'{name}' is both a preset and a classifier. Write {owners}.")
        return Step.create("preset", clf)
    same = "clf" in shared and Spec.parse(shared["clf"]).name == name
    return {"members": [{k: v for k, v in shared.items() if same or k != "rep"} | {"clf": clf}]}


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
