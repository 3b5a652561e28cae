"""Running one command, and finding the peers."""

import os
import re
import resource
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

Command = list[str | Path]


class Skipped(Exception):
    """A row cannot be measured on this machine."""


class Failed(Exception):
    """A command failed, or the outputs disagree."""


@dataclass
class Measure:
    seconds: float
    peak_nbytes: int


def run(
    command: Command, output: Path | None = None, status: int = 0, data_limit: int | None = None
) -> float:
    """Runs the command, demands the status, and returns the seconds on the wall clock."""

    def limit_data() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (data_limit, data_limit))

    with open(output or os.devnull, "wb") as stdout:
        start = time.perf_counter()
        done = subprocess.run(
            command,
            stdout=stdout,
            stderr=subprocess.PIPE,
            preexec_fn=limit_data if data_limit else None,
        )
        seconds = time.perf_counter() - start
    if done.returncode != status:
        words = " ".join(Path(word).name for word in command)
        raise Failed(f"{words}: status {done.returncode}: {done.stderr.decode().strip()}")
    return seconds


def measure(command: Command, output: Path, data_limit: int | None = None) -> Measure:
    # GNU time stands between, because a child of ours would start with our own peak.
    report = output.with_name("peak")
    seconds = run(["time", "-f", "%M", "-o", report, *command], output, data_limit=data_limit)
    return Measure(seconds, int(report.read_text()) * 1024)


def best(measures: list[Measure]) -> Measure:
    """The shortest time, and the largest peak."""
    return Measure(min(m.seconds for m in measures), max(m.peak_nbytes for m in measures))


def find_peer(name: str, command: list[str], oldest: tuple[int, int]) -> str:
    """Returns the program of a command that prints the version of a peer, if that is new enough."""
    if not shutil.which(command[0]):
        raise Skipped(f"{command[0]} was not found")
    printed = subprocess.run(command, capture_output=True, text=True).stdout
    version = re.search(r"(\d+)\.(\d+)", printed)
    if not version or (int(version[1]), int(version[2])) < oldest:
        found = version[0] if version else "none"
        raise Skipped(f"needs {name} {oldest[0]}.{oldest[1]} or later, found {found}")
    return command[0]


def find_jq() -> str:
    return find_peer("$JQ to be jq", [os.environ.get("JQ", "jq"), "--version"], (1, 8))


def find_h5diff() -> str:
    return find_peer("h5diff", [os.environ.get("H5DIFF", "h5diff"), "--version"], (1, 8))


def find_scipy() -> Command:
    script = "import h5py, scipy; print(scipy.__version__)"
    command = [os.environ.get("PYTHON", "python3"), "-c", script]
    python = find_peer("$PYTHON to have h5py and SciPy", command, (1, 12))
    return [python, Path(__file__).with_name("scipy_peer.py")]
