"""Takes the package and its licence from the repository, which a source archive then carries along."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class SameSource(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        here = Path(self.root)
        top = here if (here / "PKG-INFO").exists() else here.parent
        package, licence = str(top / "src" / "scenecaps"), str(top / "LICENSE")
        if self.target_name == "sdist":
            build_data["force_include"] |= {package: "src/scenecaps", licence: "LICENSE"}
        else:
            build_data["force_include"][package] = "scenecaps"
            build_data["extra_metadata"][licence] = "LICENSE"
