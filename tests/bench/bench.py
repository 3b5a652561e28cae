"""Runs sercat and its peers in turn on the same files, and prints the ratios beside the targets.

The status is 1 if a command failed or two outputs disagree. A missed target is only marked.
"""

import argparse
import fnmatch
import shutil
import sys
import tempfile
from pathlib import Path

from inputs import Inputs
from measure import Command, Failed, Measure, Skipped, best, measure, run
from rows import MB, ROWS, Row

GROWTH = 10
GROWTH_BOUND = 11

TABLE = "{:18} {:>8} {:>8} {:6} {:>8} {:>6} {:>6} {:>7} {:>6} {:>6}  {}"
TITLES = ("row", "ms", "peer ms", "peer", "speed-up", "target", "MB", "peer MB", "ratio", "bound")
GROWTH_TABLE = "{:18} {:>8} {:>6} {:>11} {:>13}  {}"
GROWTH_TITLES = (f"at {GROWTH} times", "ms", "MB", "time growth", "memory growth")


def measure_side(row: Row, side: str, command: Command, inputs: Inputs) -> Measure:
    inputs.remove_outputs(f"{side}*")
    output = inputs.output(side)
    result = measure(command, output, row.data_limit)
    if row.nstarts:
        result.seconds = sum(run(command) for _ in range(row.nstarts)) / row.nstarts
    if side == "theirs" and row.peer_times_itself:
        result.seconds = float(output.read_text())
    return result


def verdict(**missed: bool) -> str:
    names = [name for name, is_missed in missed.items() if is_missed]
    return "MISSED: " + ", ".join(names) if names else "ok"


def describe(name: str, row: Row, ours: Measure, theirs: Measure | None) -> str:
    bound = row.memory_bound() if row.memory_bound else None
    speedup = theirs.seconds / ours.seconds if theirs else None
    outcome = verdict(
        time=bool(row.speedup) and speedup < row.speedup,
        memory=bool(bound) and ours.peak_nbytes > bound,
    )
    if row.data_limit:
        outcome += f" under ulimit -d of {row.data_limit / MB:.0f} MB"
    return TABLE.format(
        name,
        f"{ours.seconds * 1000:.1f}",
        f"{theirs.seconds * 1000:.1f}" if theirs else "",
        row.peer,
        f"{speedup:.2f}x" if theirs else "",
        f"{row.speedup}x" if row.speedup else "",
        f"{ours.peak_nbytes / MB:.0f}",
        f"{theirs.peak_nbytes / MB:.0f}" if theirs else "",
        f"{ours.peak_nbytes / theirs.peak_nbytes:.2f}" if theirs else "",
        f"{bound / MB:.0f}" if bound else "",
        outcome,
    )


def compare(name: str, row: Row, inputs: Inputs, nruns: int) -> Measure:
    ours, theirs = [], []
    for _ in range(nruns):
        ours.append(measure_side(row, "ours", row.ours, inputs))
        if row.theirs:
            theirs.append(measure_side(row, "theirs", row.theirs, inputs))
    row.check()
    print(describe(name, row, best(ours), best(theirs) if theirs else None))
    return best(ours)


def compare_growth(name: str, base: Measure, inputs: Inputs, nruns: int) -> None:
    row = ROWS[name](inputs)
    large = best([measure_side(row, "ours", row.ours, inputs) for _ in range(nruns)])
    time, memory = large.seconds / base.seconds, large.peak_nbytes / base.peak_nbytes
    outcome = verdict(time=time > GROWTH_BOUND, memory=memory > GROWTH_BOUND)
    figures = (f"{large.seconds * 1000:.1f}", f"{large.peak_nbytes / MB:.0f}")
    print(GROWTH_TABLE.format(name, *figures, f"{time:.1f}x", f"{memory:.1f}x", outcome))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog="rows: " + " ".join(ROWS))
    parser.add_argument("sercat", type=Path)
    parser.add_argument("cereal_peer", type=Path)
    parser.add_argument("rows", nargs="*", help="names or shell patterns; all if none is given")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the sizes")
    parser.add_argument("--runs", type=int, default=3, help="the best of so many counts")
    parser.add_argument("--growth", action="store_true", help="also run at ten times the sizes")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep and reuse the inputs there")
    options = parser.parse_intermixed_args()

    patterns = options.rows or ["*"]
    for pattern in patterns:
        if not fnmatch.filter(ROWS, pattern):
            parser.error(f"no row matches {pattern}")
    options.rows = [name for name in ROWS if any(fnmatch.fnmatch(name, p) for p in patterns)]
    if not shutil.which("time"):
        parser.error("GNU time was not found; ./bootstrap tools installs it")
    return options


def inputs_at(scale: float, options: argparse.Namespace, top: Path) -> Inputs:
    directory = top / f"scale-{scale:g}"
    directory.mkdir(parents=True, exist_ok=True)
    return Inputs(options.sercat.resolve(), options.cereal_peer.resolve(), directory, scale)


def run_rows(options: argparse.Namespace, top: Path) -> bool:
    inputs = inputs_at(options.scale, options, top)
    growing, all_agree = {}, True
    print(TABLE.format(*TITLES, ""))
    for name in options.rows:
        try:
            row = ROWS[name](inputs)
            result = compare(name, row, inputs, options.runs)
            if row.memory_bound:
                growing[name] = result
        except Skipped as reason:
            print(f"{name:18} skipped: {reason}")
        except Failed as reason:
            print(f"{name:18} FAILED: {reason}")
            all_agree = False
        inputs.remove_outputs()

    if options.growth:
        inputs = inputs_at(options.scale * GROWTH, options, top)
        print("\n" + GROWTH_TABLE.format(*GROWTH_TITLES, ""))
        for name, base in growing.items():
            compare_growth(name, base, inputs, options.runs)
            inputs.remove_outputs()
    return all_agree


def main() -> None:
    options = parse_options()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory(prefix="sercat-bench-", dir="/dev/shm") as scratch:
        try:
            sys.exit(0 if run_rows(options, options.keep or Path(scratch)) else 1)
        except Failed as reason:
            sys.exit(f"FAILED: {reason}")


if __name__ == "__main__":
    main()
