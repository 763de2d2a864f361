"""A unit is one source file of the pool; an object is a unit compiled in one way."""
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Language = Literal["c", "cpp", "f90", "cu"]
Code = Literal["pic", "pie", "absolute"]
Lto = Literal["", "gcc", "clang"]

# How nvcc is asked for each target. "sm_80" carries PTX too, so it fits every newer link.
ARCHITECTURES = {
    "sm_80": ["-arch=sm_80"],
    "sm_90": ["-arch=sm_90"],
    "sm_90a": ["-gencode=arch=compute_90a,code=sm_90a"],
    "sm_100f": ["-gencode=arch=compute_100f,code=sm_100f"],
    "ptx_80": ["-arch=compute_80"],
    "cubin_80": ["-gencode=arch=compute_80,code=sm_80"],
    "cubin_80_90": ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90"],
}

# GCC's default target is one that CUDA 13's ptxas refuses.
OFFLOAD_TARGET = "-foffload-options=-misa=sm_80"


@dataclass(frozen=True, eq=False)
class Unit:
    name: str
    language: Language
    source: str
    # A port is a name that one unit provides and others need. Each has several providers to choose from.
    provides: str
    needs: tuple[str, ...] = ()
    # What a link must add for it: a library ("m", "cudart") or a technique ("rdc", "acc", "gc", "defsym").
    wants: frozenset[str] = frozenset()
    # Other versions of the source, with another name, linkage, signature or visibility.
    twists: Mapping[str, str] = field(default_factory=dict)
    flags: tuple[str, ...] = ()
    clang: bool = False
    # The Fortran modules that it uses, compiled only for their .mod files.
    modules: str = ""


@dataclass(eq=False)
class Object:
    unit: Unit
    file: str
    code: Code = "pic"
    lto: Lto = ""
    twist: str = ""
    arch: str = "sm_80"
    whole_program: bool = False

    @property
    def source(self) -> str:
        return self.unit.twists[self.twist] if self.twist else self.unit.source

    @property
    def rdc(self) -> bool:
        return "rdc" in self.unit.wants and not self.whole_program


def edits(source: str, changes: Mapping[str, tuple[str, str]]) -> dict[str, str]:
    """Makes a twist of each (old, new) pair whose old text occurs in the source."""
    return {name: source.replace(old, new) for name, (old, new) in changes.items() if old in source}
