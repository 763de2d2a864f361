"""Compiles each object when it is first needed, and keeps it for later trials and runs."""
import hashlib
import tempfile
import threading
from pathlib import Path

from .process import require
from .units import ARCHITECTURES, Object

CODE_FLAGS = {"pic": "-fPIC", "pie": "-fPIE", "absolute": "-fno-PIE"}
COMPILERS = {"c": "gcc", "cpp": "g++", "f90": "gfortran", "cu": "nvcc"}
CLANG = {"c": "clang-19", "cpp": "clang++-19"}


def _compile_command(item: Object) -> list[str]:
    unit = item.unit
    if unit.language == "cu":
        return ["nvcc", "-dc" if item.rdc else "-c", *ARCHITECTURES[item.arch], "-Xcompiler", CODE_FLAGS[item.code]]
    clang = item.lto == "clang" or (unit.clang and not item.lto)
    compiler = (CLANG if clang else COMPILERS)[unit.language]
    return [compiler, "-c", *unit.flags, CODE_FLAGS[item.code], *(["-flto"] if item.lto else [])]


class Pool:
    def __init__(self, folder: Path, cuda: bool) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder.resolve()
        self._versions = {compiler: require([compiler, "--version"]).out
                          for compiler in [*COMPILERS.values(), *CLANG.values()] if cuda or compiler != "nvcc"}
        self._locks: dict[str, threading.Lock] = {}

    def path(self, item: Object) -> Path:
        unit = item.unit
        command = _compile_command(item)
        # GCC's version counts for all, since nvcc compiles with it and Clang uses its headers.
        identity = (command, item.source, unit.modules, self._versions[command[0]], self._versions["gcc"])
        name = f"{unit.name}-{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}.o"
        path = self._folder / name
        with self._locks.setdefault(name, threading.Lock()):
            if not path.exists():
                self._compile(item, command, path)
        return path

    def _compile(self, item: Object, command: list[str], path: Path) -> None:
        # Renamed into place, so that an interrupted run leaves no half-written object.
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            folder = Path(scratch)
            if item.unit.modules:
                (folder / "modules.f90").write_text(item.unit.modules)
                require([*command, "-fsyntax-only", "modules.f90"], folder)
            source = folder / f"{item.unit.name}.{item.unit.language}"
            source.write_text(item.source)
            require([*command, source.name, "-o", "result.o"], folder)
            (folder / "result.o").rename(path)
