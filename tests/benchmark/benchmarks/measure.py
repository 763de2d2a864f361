"""Wall time and peak memory of commands that take turns."""

import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Command:
    words: list[str]
    status: int = 0


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def run_once(words: list[str], status: int) -> float:
    """The output goes down a pipe, since grep stops at its first match for /dev/null."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as reader:
        assert reader.stdin is not None
        streams = [(os.POSIX_SPAWN_DUP2, reader.stdin.fileno(), stream) for stream in (1, 2)]
        time.sleep(0.005)  # for cat to start
        start = time.perf_counter()
        _, ending = os.waitpid(os.posix_spawnp(words[0], words, os.environ, file_actions=streams), 0)
        seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(ending) != status:
        raise SystemExit(f"{' '.join(words[:8])}: status {os.waitstatus_to_exitcode(ending)}, not {status}")
    return seconds


def peak_megabytes(command: Command) -> float:
    """Of its largest process, mapped files included. A child of Python would start with Python's figure."""
    with tempfile.NamedTemporaryFile("r") as figure:
        run_once(["time", "-q", "-f", "%M", "-o", figure.name, *command.words], command.status)
        return int(figure.read()) * 1024 / 1e6


def compare(commands: list[Command], rounds: int) -> list[Cost]:
    """The median of each, after the run for its memory has warmed the page cache."""
    memory = [peak_megabytes(command) for command in commands]
    times = [[run_once(command.words, command.status) for command in commands] for _ in range(rounds)]
    return [Cost(statistics.median(own), peak) for own, peak in zip(zip(*times), memory)]
