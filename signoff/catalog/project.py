"""Imports the code that a langgraph.json names, as its own project would."""

import hashlib
import importlib
import os
import sys
import threading
from collections.abc import Mapping
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from signoff.config.paths import SITE

_importing = threading.RLock()
_project_folders: set[Path] = set()


class Project:
    def __init__(
        self, root: Path, dependencies: list[str], env: str | Mapping[str, Any] | None
    ) -> None:
        self.root, self._env = root, env
        # The bundled graphs stay off the path, where their `graphs` could hide a user's.
        self._folders = [] if root == SITE else _import_folders(root, dependencies)
        self._prepared = False

    def find(self, target: str) -> Any:
        """The object for "folder/file.py:name" or "package.module:name"."""
        place, _, attribute = target.rpartition(":")
        if not place or not attribute.isidentifier():
            raise ValueError(f'{target!r} should read "file.py:name" or "module:name"')
        with _importing:
            self._prepare()
            is_file = place.endswith(".py")
            module = self._file(self.root / place) if is_file else importlib.import_module(place)
        return getattr(module, attribute)

    def variable(self, name: str) -> str | None:
        """As the project's code will see it."""
        return _variables(self.root, self._env).get(name, os.environ.get(name))

    def _prepare(self) -> None:
        if not self._prepared:
            self._prepared = True
            os.environ.update(_variables(self.root, self._env))
        for folder in reversed(self._folders):
            sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
        self._make_room()
        _project_folders.update(self._folders)
        importlib.invalidate_caches()

    def _make_room(self) -> None:
        """Forgets Signoff's `app` and `graphs`, or another project's, if this one has its own."""
        others = (_project_folders | {SITE}) - set(self._folders)
        ours = list(map(str, self._folders))
        for name, module in list(sys.modules.items()) if ours else ():
            in_the_way = "." not in name and name != "signoff" and _folder_of(module) in others
            if in_the_way and PathFinder.find_spec(name, ours):
                for loaded in [each for each in sys.modules if each.partition(".")[0] == name]:
                    del sys.modules[loaded]

    def _file(self, file: Path) -> ModuleType:
        """Under its usual name if it has one, because checkpoints name a type by its module."""
        file = Path(os.path.normpath(file))
        if not file.is_file():
            raise FileNotFoundError(f"there is no file {file}")
        for folder in self._folders:
            if file.is_relative_to(folder):
                parts = _module_path(file, folder)
                if parts and all(map(str.isidentifier, parts)) and _is_free(parts[0], folder):
                    return importlib.import_module(".".join(parts))
        is_below = file.is_relative_to(self.root)
        is_below = is_below and "." not in "".join(_module_path(file, self.root))
        base = self.root if is_below else file.parent
        package = "_signoff_" + hashlib.sha256(os.fsencode(base)).hexdigest()[:12]
        spec = ModuleSpec(package, loader=None, is_package=True)
        spec.submodule_search_locations = [str(base)]
        sys.modules.setdefault(package, module_from_spec(spec))
        name = ".".join((package, *(part.replace(".", "_") for part in _module_path(file, base))))
        if "." in file.stem and name not in sys.modules:  # No import statement could name it.
            own = spec_from_file_location(name, file)
            assert own and own.loader
            own.loader.exec_module(sys.modules.setdefault(name, module_from_spec(own)))
        return importlib.import_module(name)


def _import_folders(root: Path, dependencies: list[str]) -> list[Path]:
    """Where the project's imports begin, likeliest first. Other dependencies are installed."""
    local = [(root / each).resolve() for each in dependencies if os.path.isdir(root / each)]  # noqa: PTH112 - never raises
    folders = []
    for folder in [*local, root]:
        is_package = (folder / "__init__.py").exists()
        folders += [folder / "src", *([folder.parent] if is_package else []), folder]
    return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]


def _variables(root: Path, env: str | Mapping[str, Any] | None) -> dict[str, str]:
    if isinstance(env, str):
        from dotenv import dotenv_values

        env = dotenv_values(root / env, encoding="utf-8-sig")  # Empty if there is no such file.
    return {name: str(value) for name, value in (env or {}).items() if value is not None}


def _module_path(file: Path, folder: Path) -> tuple[str, ...]:
    parts = file.relative_to(folder).with_suffix("").parts
    return parts[:-1] if parts[-1] == "__init__" else parts


def _is_free(name: str, folder: Path) -> bool:
    """Whether importing `name` gives what this folder has under that name."""
    if name in sys.modules:
        return _folder_of(sys.modules[name]) == folder
    spec = find_spec(name)
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return any(place and Path(place).parent == folder for place in places)


def _folder_of(module: ModuleType) -> Path | None:
    """The folder on the path that a top-level module came from."""
    attributes = getattr(module, "__dict__", {})
    place = next(iter(attributes.get("__path__") or ()), None) or attributes.get("__file__")
    return Path(place).parent if isinstance(place, str) else None
