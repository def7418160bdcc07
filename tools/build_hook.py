"""Stops pip with `check_system`'s line, before it looks for wheels that do not exist and tries to compile."""

import runpy
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class SystemCheck(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        runpy.run_path(str(Path(self.root, "tools", "check_system.py")), run_name="__main__")
