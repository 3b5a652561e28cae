"""The files of the benchmark, each made when a row first asks for it."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from measure import Skipped, find_scipy, run

# At scale 1.
NDOUBLES = 2_000_000
NLARGE_DOUBLES = 20_000_000
NRECORDS = 200_000
NENTRIES = 2_000_000

NEARLY_ONE = "1.000000001"


@dataclass
class Inputs:
    sercat: Path
    cereal: Path
    directory: Path
    scale: float

    def __getitem__(self, name: str) -> Path:
        path = self.directory / name
        if not path.exists():
            self.make(path)
        return path

    def nbytes(self, name: str) -> int:
        return self[name].stat().st_size

    def output(self, name: str) -> Path:
        """A place for a result. Such files are removed before each run."""
        return self.directory / f"out-{name}"

    def remove_outputs(self, pattern: str = "*") -> None:
        for path in self.directory.glob(f"out-{pattern}"):
            path.unlink()

    def need_hdf5(self) -> None:
        if not (self.sercat.parent / "plugins" / "hdf5.so").exists():
            raise Skipped("sercat was built without the hdf5 plugin")

    def scaled(self, count: int) -> str:
        return str(round(count * self.scale))

    def make(self, path: Path) -> None:
        match path.name.split(".", 1):
            case ["shogun", _]:
                run([self.cereal, "make-shogun", self.scaled(NDOUBLES), "1", path])
            case ["records", "layout.json"]:
                run([self.cereal, "records-layout"], path)
            case ["records", _]:
                run([self.cereal, "make-records", self.scaled(NRECORDS), path])
            case ["small", "json"]:
                run([self.cereal, "make-records", "3", path])
            case ["large", "bin"]:
                run([self.cereal, "make-shogun", self.scaled(NLARGE_DOUBLES), "1", path])
            case ["large-near", "bin"]:
                run([self.cereal, "make-shogun", self.scaled(NLARGE_DOUBLES), NEARLY_ONE, path])
            case ["large-copy", "bin"]:
                shutil.copyfile(self["large.bin"], path)
            case ["csr" | "csc" as order, "mtx"]:
                run([*find_scipy(), "make", self.scaled(NENTRIES), order, path])
            case [stem, "h5"]:
                self.need_hdf5()
                source = f"{stem}.bin" if stem.startswith("large") else f"{stem}.mtx"
                run([self.sercat, "convert", self[source], path])
            case _:
                raise KeyError(path.name)
