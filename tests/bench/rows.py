"""What the benchmark compares: a row is sercat's command, its peer's, and how they must agree."""

import filecmp
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from inputs import Inputs
from measure import Command, Failed, Skipped, find_h5diff, find_jq, find_scipy, measure, run

MB = 1_000_000
NSTARTS = 200
# Room for sercat's stack and buffers under ulimit -d.
SMALLEST_DATA_LIMIT = 100 * MB

SHOGUN_SCALAR, SHOGUN_VECTOR = 1, 2


@dataclass
class Row:
    """Standard output goes to inputs.output("ours") and inputs.output("theirs")."""

    ours: Command
    check: Callable[[], object]  # raises Failed if the outputs are wrong
    theirs: Command | None = None
    peer: str = ""
    speedup: float | None = None  # the target
    memory_bound: Callable[[], float] | None = None
    peer_times_itself: bool = False  # it prints its seconds, without its start-up
    data_limit: int | None = None
    nstarts: int = 0  # if not 0, the time is the mean of so many runs


def same_bytes(a: Path, b: Path) -> None:
    if not filecmp.cmp(a, b, shallow=False):
        raise Failed(f"{a.name} and {b.name} differ")


def same_json(inputs: Inputs, view: Callable[[dict], dict]) -> None:
    """jq prints what is stored, and view turns that into what sercat cat should print."""
    ours, theirs = (json.loads(inputs.output(name).read_bytes()) for name in ("ours", "theirs"))
    if ours != view(theirs):
        raise Failed("sercat and jq print different values")


def shogun_value(parameter: dict) -> object:
    shape, data = parameter["value0"], parameter["value2"]
    if shape == SHOGUN_SCALAR:
        return data
    members = list(data.values())
    if shape == SHOGUN_VECTOR:
        return members[2:]
    nrows, by_column = data["num_rows"], members[3:]
    return [by_column[row::nrows] for row in range(nrows)]


def shogun_view(stored: dict) -> dict:
    return {
        class_name: {name: shogun_value(parameter) for name, parameter in parameters.items()}
        for class_name, parameters in stored.items()
    }


def records_view(stored: dict) -> dict:
    for record in stored["records"]:
        record["features"] = list(record["features"].values())
    return stored


def bulk_bound(inputs: Inputs, *binaries: str) -> Callable[[], float]:
    return lambda: 1.5 * sum(map(inputs.nbytes, binaries)) + 32 * MB


def memory_bound(inputs: Inputs, sample: str, text: str) -> Callable[[], float]:
    """For small records the bound is what cereal needs to load the text."""
    if sample == "shogun":
        return bulk_bound(inputs, "shogun.bin")
    load = [inputs.cereal, "convert-records", inputs[f"records.{text}"], inputs.output("load.bin")]
    return lambda: measure(load, inputs.output("load")).peak_nbytes


def convert(sample: str, source: str, target: str, speedup: float, inputs: Inputs) -> Row:
    ours, theirs = inputs.output(f"ours.{target}"), inputs.output(f"theirs.{target}")
    types = ["--types", inputs["records.layout.json"]] if sample == "records" else []
    cereal = [inputs.cereal, f"convert-{sample}"]

    def check() -> None:
        # A double has several right spellings, so compare what cereal loads from each output.
        for output in ours, theirs:
            run([*cereal, output, inputs.output("loaded.bin")])
            same_bytes(inputs.output("loaded.bin"), inputs[f"{sample}.bin"])

    return Row(
        ours=[inputs.sercat, "convert", inputs[f"{sample}.{source}"], ours, *types],
        theirs=[*cereal, inputs[f"{sample}.{source}"], theirs],
        peer="cereal",
        speedup=speedup,
        check=check,
        memory_bound=memory_bound(inputs, sample, target if source == "bin" else source),
    )


def cat(sample: str, speedup: float, inputs: Inputs) -> Row:
    return Row(
        theirs=[find_jq(), "-c", ".", inputs[f"{sample}.json"]],
        ours=[inputs.sercat, "cat", "-c", inputs[f"{sample}.json"]],
        peer="jq",
        speedup=speedup,
        check=partial(same_json, inputs, shogun_view if sample == "shogun" else records_view),
        memory_bound=memory_bound(inputs, sample, "json"),
    )


def start_up(inputs: Inputs) -> Row:
    return Row(
        theirs=[find_jq(), "-c", ".", inputs["small.json"]],
        ours=[inputs.sercat, "cat", "-c", inputs["small.json"]],
        peer="jq",
        speedup=1,
        check=partial(same_json, inputs, records_view),
        nstarts=NSTARTS,
    )


def diff_equal(inputs: Inputs) -> Row:
    files = [inputs["large.bin"], inputs["large-copy.bin"]]
    return Row(
        ours=[inputs.sercat, "diff", *files],
        theirs=["cmp", *files],
        peer="cmp",
        speedup=1,
        check=lambda: run([inputs.sercat, "diff", files[0], inputs["large-near.bin"]], status=1),
        memory_bound=bulk_bound(inputs, "large.bin", "large-copy.bin"),
    )


def diff_rtol(inputs: Inputs) -> Row:
    h5diff = [find_h5diff(), "-q", "-p"]
    containers = [inputs["large.h5"], inputs["large-near.h5"]]
    diff = [inputs.sercat, "diff", inputs["large.bin"], inputs["large-near.bin"], "--rtol"]

    def check() -> None:
        run([*diff, "1e-12"], status=1)
        run([*h5diff, "1e-12", *containers], status=1)

    return Row(
        ours=[*diff, "1e-6"],
        theirs=[*h5diff, "1e-6", *containers],
        peer="h5diff",
        speedup=4,
        check=check,
        memory_bound=bulk_bound(inputs, "large.bin", "large-near.bin"),
    )


def matrix(order: str, source: str, target: str, speedup: float | None, inputs: Inputs) -> Row:
    scipy = find_scipy()
    inputs.need_hdf5()
    action, their_target = ("read", "npz") if source == "mtx" else ("write", "mtx")
    ours, theirs = inputs.output(f"ours.{target}"), inputs.output(f"theirs.{their_target}")

    def check() -> None:
        for output in ours, theirs:
            run([*scipy, "same", output, inputs[f"{order}.mtx"]])

    return Row(
        ours=[inputs.sercat, "convert", inputs[f"{order}.{source}"], ours],
        theirs=[*scipy, action, inputs[f"{order}.{source}"], theirs],
        peer="SciPy",
        peer_times_itself=True,
        speedup=speedup,
        check=check,
        memory_bound=bulk_bound(inputs, f"{order}.h5"),
    )


def limited(command: str, inputs: Inputs) -> Row:
    """The command on a binary that is larger than ulimit -d; it must print what it does without."""
    data_limit = inputs.nbytes("large.bin") * 2 // 3
    if data_limit < SMALLEST_DATA_LIMIT:
        raise Skipped("needs --scale 1 or more")
    ours = [inputs.sercat, command, inputs["large.bin"]]
    if command == "diff":
        ours += [inputs["large-near.bin"], "--rtol", "1e-6"]
    else:
        ours += {"cat": ["-c"], "info": [], "convert": ["-", "--to", "portable"]}[command]

    def check() -> None:
        run(ours, inputs.output("unlimited"))
        same_bytes(inputs.output("ours"), inputs.output("unlimited"))

    return Row(ours=ours, check=check, data_limit=data_limit)


ROWS: dict[str, Callable[[Inputs], Row]] = {
    "shogun-bin-json": partial(convert, "shogun", "bin", "json", 5),
    "shogun-json-bin": partial(convert, "shogun", "json", "bin", 4),
    "shogun-bin-xml": partial(convert, "shogun", "bin", "xml", 15),
    "shogun-xml-bin": partial(convert, "shogun", "xml", "bin", 1.5),
    "records-bin-json": partial(convert, "records", "bin", "json", 3),
    "records-json-bin": partial(convert, "records", "json", "bin", 3),
    "records-bin-xml": partial(convert, "records", "bin", "xml", 8),
    "records-xml-bin": partial(convert, "records", "xml", "bin", 1.2),
    "cat-shogun": partial(cat, "shogun", 8),
    "cat-records": partial(cat, "records", 4),
    "diff-equal": diff_equal,
    "diff-rtol": diff_rtol,
    "mtx-hdf5": partial(matrix, "csr", "mtx", "h5", 1),
    "mtx-by-column-hdf5": partial(matrix, "csc", "mtx", "h5", None),
    "hdf5-mtx": partial(matrix, "csr", "h5", "mtx", 1),
    "start-up": start_up,
    "ulimit-cat": partial(limited, "cat"),
    "ulimit-info": partial(limited, "info"),
    "ulimit-diff": partial(limited, "diff"),
    "ulimit-convert": partial(limited, "convert"),
}
