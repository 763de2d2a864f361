"""What really happens to a link. Nothing here comes from accdoctor.

A link is broken if it fails; if `ldd -r` finds a library, a symbol or a version missing from its output; if
the output has an OpenACC region without that region's PTX, or with libgomp from an archive; or if it crashes when it
runs, which each program does, and each shared object through dlopen and its main. A device link alone is judged by its exit status.
"""
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from . import complaints
from .plan import Plan
from .process import NOT_FOUND, TIMED_OUT, CannotRun, run

LOAD_FAILURE = re.compile(r"=> not found|undefined symbol|(?<!weak )version `\S+' not found|not defined in file")
REGION = re.compile(rb"\0(\w+)\._omp_fn\.\d+[\w.]*(?=\0)")
CALL_MAIN = "import ctypes, sys; getattr(ctypes.CDLL(sys.argv[1]), 'main', lambda *_: 0)(1, (ctypes.c_char_p * 2)(b'x'))"
ARCHITECTURE_SKIPPED = re.compile(r"SM Arch \S+ not found")


@dataclass(frozen=True)
class Outcome:
    fails_at: Literal["link", "load", "run", None]
    said: str = ""
    undefined: complaints.Undefined | None = None
    # nvlink only warns when it leaves out an object that was built for another GPU.
    skipped_device_code: bool = False


def _regions_without_image(output: Path) -> list[str]:
    """GCC outlines a region of f as f._omp_fn.N, and calls its PTX kernel f$_omp_fn$N. No link here strips."""
    content = output.read_bytes()
    return sorted({name.decode() for name in REGION.findall(content) if name + b"$_omp_fn$" not in content})


def _has_static_openacc_runtime(output: Path) -> bool:
    """On an H100 such regions crash or stay on the host. Without a GPU they crash only now and then."""
    return b"$_omp_fn$" in output.read_bytes() and bool(
        re.search(r" [Tt] GOACC_parallel_keyed$", run(["nm", str(output)]).out, re.MULTILINE))


def _judge_output(plan: Plan, output: Path) -> Outcome:
    if not output.exists():
        return Outcome("link", f"{output.name} was not written")
    if plan.form in ("dlink", "nvlink"):
        return Outcome(None)
    loaded = run(["ldd", "-r", f"./{output.name}"], output.parent)
    if "not a dynamic executable" not in loaded.text and (loaded.status or LOAD_FAILURE.search(loaded.text)):
        return Outcome("load", loaded.text, complaints.undefined(loaded.text))
    if regions := _regions_without_image(output):
        return Outcome("run", f"no PTX for the OpenACC regions of {', '.join(regions)}")
    if _has_static_openacc_runtime(output):
        return Outcome("run", "OpenACC regions for the GPU, with libgomp from an archive")
    ran = run([sys.executable, "-I", "-S", "-c", CALL_MAIN, str(output)] if plan.output == "shared"
              else [f"./{output.name}"], output.parent)
    if "static TLS block" in ran.err:
        # Only dlopen lacks the room. A program that is linked to it loads it at its start.
        ran = run(["env", f"LD_PRELOAD={output}", sys.executable, "-I", "-S", "-c", CALL_MAIN, str(output)], output.parent)
    # The units end with any status.
    if ran.status < 0 or (ran.status and re.search(r"\[Errno|OSError|symbol lookup error", ran.err)):
        return Outcome("run", f"it ends with {ran.status}: {ran.err[-200:]}")
    return Outcome(None)


def refused_by_gnu_ld(plan: Plan, command: list[str], output: Path) -> bool:
    """A second opinion on a link that lld or mold let through, and whose wrong address one run need not show."""
    if plan.linker not in ("lld", "mold") or plan.form not in ("driver", "ld"):
        return False
    choice = ["-Xcompiler", "-fuse-ld=bfd"] if plan.driver == "nvcc" else ["-fuse-ld=bfd"]
    again = outcome(plan, [["ld.bfd", *command[1:]] if plan.form == "ld" else [*command, *choice]], output)
    output.unlink(missing_ok=True)
    return bool(again.fails_at and re.search(r"TLS|undefined|recompile with", again.said))


def outcome(plan: Plan, commands: list[list[str]], output: Path) -> Outcome:
    """Runs the commands in the output's folder, and judges what they leave."""
    skipped = False
    for command in commands:
        done = run(command, output.parent)
        skipped |= bool(ARCHITECTURE_SKIPPED.search(done.text))
        if done.status:
            return Outcome("link", done.text, complaints.undefined(done.text), skipped)
    judged = _judge_output(plan, output)
    return Outcome(judged.fails_at, judged.said, judged.undefined, skipped)


def raw_undefined(plan: Plan, command: list[str], folder: Path) -> complaints.Undefined | None:
    """Repeats a failed host link, to get every undefined name as it stands in the files."""
    options = ["--no-demangle", *(["--error-limit=0"] if plan.linker == "lld" else [])]
    if plan.form != "ld":
        options = [word for option in options for word in ("-Xlinker", option)]
    done = run([*command, *options], folder)
    if done.status in (NOT_FOUND, TIMED_OUT):
        raise CannotRun(done.text)
    return complaints.undefined(done.text)
