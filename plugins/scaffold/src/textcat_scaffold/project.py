"""A new plugin's names and files."""

import importlib.util
import json
import re
import shutil
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from string import Template

from textcat_core import API_VERSION, ConfigError, registry

LONGEST_NAME = 40
_NUMERIC = ("numpy>=2.0", "scipy>=1.13")


@dataclass(frozen=True)
class Kind:
    summary: str
    options: str
    """Those of `textcat pipeline` that put the component, written `{}`, to use."""
    dependencies: tuple[str, ...]


KINDS = {
    "preprocessor": Kind("Cuts each word down to its first letters", "--pre {} --clf knn", ()),
    "representation": Kind("Word counts scaled to unit length", "--rep {} --clf knn", _NUMERIC),
    "classifier": Kind("Cosine similarity to each label's centroid", "--clf {}", _NUMERIC),
    "combiner": Kind(
        "The power mean of the members' scores",
        "--clf knn --clf vgram-cor --combiner {}",
        _NUMERIC[:1],
    ),
    "metric": Kind("Overlap of the true and the given labels", "--clf knn --metrics {}", _NUMERIC),
}


@dataclass(frozen=True)
class Project:
    name: str
    kind: str

    @property
    def words(self) -> list[str]:
        return re.split("[-_]", re.sub("^textcat[-_]", "", self.name.lower()))

    @property
    def module(self) -> str:
        return "_".join(["textcat", *self.words])

    @property
    def usage(self) -> str:
        return f"textcat pipeline demo {KINDS[self.kind].options.format(self.name)}"

    def check_name(self) -> None:
        """The name serves a folder, a distribution, a module, a class and a component."""
        valid = re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", self.name)
        if not valid or not self.words[0][0].isalpha() or len(self.name) > LONGEST_NAME:
            raise ConfigError(
                f"'{self.name}' cannot be a plugin's name. Use up to {LONGEST_NAME} ASCII letters, "
                "digits and single hyphens, beginning with a letter: my-model, for example."
            )
        if owner := self._owner():
            raise ConfigError(f"The name '{self.name}' is taken by {owner}. Choose another.")

    def _owner(self) -> str | None:
        # --clf also takes a preset's name, and --metrics a group's.
        for kind in [self.kind, "preset"] if self.kind == "classifier" else [self.kind]:
            for entry in registry.entries(kind):
                if self.name == entry.record.name:
                    return f"the {entry}"
                if kind == "metric" and self.name in entry.record.tags:
                    return "a group of metrics"
        for plugin in registry.plugins():
            if self.name == plugin.name:
                return f"a plugin from {plugin.distribution}"
        if importlib.util.find_spec(self.module):
            return f"the installed module {self.module}"
        return None

    def files(self) -> dict[str, str]:
        """Each file's text, by its path inside the project."""
        kind = KINDS[self.kind]
        values = {
            "name": self.name,
            "kind": self.kind,
            "module": self.module,
            "distribution": self.module.replace("_", "-"),
            "cls": "".join(word.capitalize() for word in [*self.words, self.kind]),
            "summary": kind.summary,
            "dependencies": json.dumps(["textcat-core", *kind.dependencies]),
            "usage": self.usage,
            "api": API_VERSION,
        }
        templates = {
            "pyproject.toml": "pyproject.toml",
            "README.md": "README.md",
            ".gitignore": "gitignore",
            f"src/{self.module}/__init__.py": "hooks.py",
            f"src/{self.module}/{self.kind}.py": f"{self.kind}/component.py",
            f"tests/test_{self.module}.py": f"{self.kind}/test.py",
        }
        return {path: _template(name).substitute(values) for path, name in templates.items()}

    def write(self, folder: Path) -> None:
        """Make the whole folder, or leave nothing behind."""
        files = self.files()
        try:
            folder.mkdir()
        except FileExistsError:
            raise ConfigError(
                f"{folder} already exists. Move it, or choose another name."
            ) from None
        try:
            for path, text in files.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_text(text, encoding="utf-8")
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise


def _template(name: str) -> Template:
    path = resources.files("textcat_scaffold").joinpath(f"templates/{name}.tmpl")
    return Template(path.read_text(encoding="utf-8"))
