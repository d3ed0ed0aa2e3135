"""Bundle plugins/* into the core's distribution, unless TEXTCAT_BARE=1."""

import os
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface


def bundled_plugins(root: str) -> list[Path]:
    if os.environ.get("TEXTCAT_BARE") == "1":
        return []
    return sorted(path.parent for path in Path(root).glob("plugins/*/pyproject.toml"))


class BundleMetadata(MetadataHookInterface):
    """Add each plugin's entry points and dependencies; a heavy plugin's go to an extra."""

    def update(self, metadata: dict[str, Any]) -> None:
        required = set(self.config["dependencies"])
        extras: dict[str, list[str]] = {}
        entry_points: dict[str, dict[str, str]] = {}
        for plugin in bundled_plugins(self.root):
            settings = tomllib.loads((plugin / "pyproject.toml").read_text(encoding="utf-8"))
            project = settings["project"]
            for group, points in project["entry-points"].items():
                entry_points.setdefault(group, {}).update(points)
            needs = [need for need in project["dependencies"] if not need.startswith("textcat")]
            if extra := settings.get("tool", {}).get("textcat", {}).get("extra"):
                extras[extra] = sorted({*extras.get(extra, ()), *needs})
            else:
                required.update(needs)
            extras |= project.get("optional-dependencies", {})
        if extras:
            # Spelled out: "textcat-core[neural]" would send an installer to the public index.
            extras["all"] = sorted({need for needs in extras.values() for need in needs})
        metadata["dependencies"] = sorted(required)
        metadata["optional-dependencies"] = extras
        metadata["entry-points"] = entry_points


class BundlePackages(BuildHookInterface):  # type: ignore[type-arg]
    """Copy the plugins' packages into the wheel, or point an editable install at them."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        sources = [plugin / "src" for plugin in bundled_plugins(self.root)]
        if version == "editable":
            self.scratch = tempfile.TemporaryDirectory()
            paths = Path(self.scratch.name, "textcat_plugins.pth")
            paths.write_text("".join(f"{source}\n" for source in sources), encoding="utf-8")
            build_data["force_include_editable"][str(paths)] = paths.name
            return
        for source in sources:
            for file in source.rglob("*"):
                if file.is_file() and "__pycache__" not in file.parts:
                    build_data["force_include"][str(file)] = file.relative_to(source).as_posix()
