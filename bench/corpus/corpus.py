#!/usr/bin/env python3
"""Measures the corpus on a GPU, predicts it with Bankshot, and compares the two.

corpus.py measure PROGRAM... > measured.tsv     needs an H100 and Nsight Compute
corpus.py predict PROGRAM... > predicted.tsv    needs bankshot on PATH
corpus.py compare measured.tsv predicted.tsv [PLOT.svg]

A program is an executable built with -lineinfo and -cudart shared, and its family is its name up to the first "_".
"""

import csv
import itertools
import json
import math
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

SHORTEST, LONGEST = 5, 5000  # microseconds
SAMPLE = 32
MARKER = "variants_follow"


@dataclass(frozen=True)
class Launch:
    program: str
    variants: int
    measured: float
    predicted: float

    @property
    def family(self) -> str:
        return self.program.split("_")[0]

    @property
    def error(self) -> float:
        return abs(self.predicted / self.measured - 1)


def measure(program: Path) -> Iterator[tuple[str, float]]:
    with tempfile.NamedTemporaryFile("r") as log:
        options = ["--clock-control", "none", "--metrics", "gpu__time_duration.sum", "--csv", "--print-units", "base"]
        subprocess.run(["ncu", *options, "--log-file", log.name, program], check=True, stdout=subprocess.DEVNULL)
        for row in csv.DictReader(line for line in log if line.startswith('"')):
            yield row["Kernel Name"], float(row["Metric Value"].replace(",", "")) / 1000


def predict(program: Path) -> Iterator[tuple[str, float]]:
    with tempfile.NamedTemporaryFile("r") as report:
        command = ["bankshot", "run", "--sample", str(SAMPLE), "--json", report.name, str(program.resolve())]
        subprocess.run(command, check=False, capture_output=True)
        for launch in json.loads(Path(report.name).read_text())["launches"]:
            yield launch["kernel"], launch["time"]["microseconds"]


def print_rows(program: Path, launches: Iterable[tuple[str, float]]) -> None:
    variants = 0
    for index, (kernel, microseconds) in enumerate(launches):
        if MARKER in kernel:
            variants += 1
        else:
            name = kernel.removeprefix("void ").split("(")[0][:48]
            print(program.name, index, variants, name, f"{microseconds:.2f}", sep="\t")


def join(measured: Path, predicted: Path) -> list[Launch]:
    def read(path: Path) -> dict[tuple[str, str], list[str]]:
        return {(row[0], row[1]): row for row in csv.reader(path.read_text().splitlines(), delimiter="\t")}

    truth = read(measured)
    rows = read(predicted).items()
    launches = (Launch(row[0], int(row[2]), float(truth[key][4]), float(row[4])) for key, row in rows)
    return [launch for launch in launches if SHORTEST <= launch.measured <= LONGEST]


def summarise(launches: list[Launch]) -> None:
    errors = sorted(launch.error for launch in launches)
    print(f"{len(launches)} launches of {len({launch.program for launch in launches})} programs")
    print(f"median error {statistics.median(errors):.1%}")
    print(f"nine in ten within {errors[math.ceil(0.9 * len(errors)) - 1]:.1%}")
    for family in sorted({launch.family for launch in launches}):
        own = [launch.error for launch in launches if launch.family == family]
        print(f"  {family}: median {statistics.median(own):.1%} of {len(own)}")
    orders = [
        fast.predicted < slow.predicted
        for fast, slow in itertools.permutations(launches, 2)
        if (fast.program, fast.variants) == (slow.program, slow.variants) and slow.measured >= 1.2 * fast.measured
    ]
    print(f"{sum(orders)} of {len(orders)} pairs of variants that differ by 20% or more are in the right order")


def plot(launches: list[Launch]) -> str:
    colours = ["#4269d0", "#efb118", "#ff725c", "#6cc5b0", "#3ca951", "#ff8ab7"]
    colours += ["#a463f2", "#97bbf5", "#9c6b4e", "#9498a0", "#000000"]
    families = sorted({launch.family for launch in launches})

    def x(microseconds: float) -> float:
        return round(70 + 105 * math.log10(max(microseconds, 3) / 3), 1)

    def y(microseconds: float) -> float:
        return round(460 - x(microseconds), 1)

    parts = ['<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 590 440" font-family="sans-serif" font-size="12">']
    parts.append('<rect width="590" height="440" fill="white"/>')
    for tick in (10, 100, 1000):
        parts.append(f'<path d="M{x(tick)} 20V390M70 {y(tick)}H440" stroke="#ddd"/>')
        parts.append(f'<text x="{x(tick)}" y="406" text-anchor="middle">{tick}</text>')
        parts.append(f'<text x="62" y="{y(tick) + 4}" text-anchor="end">{tick}</text>')
    for factor, dashes in ((1, "none"), (1.3, "4"), (0.7, "4")):
        line = f"M{x(5)} {y(5 * factor)}L{x(7000)} {y(7000 * factor)}"
        parts.append(f'<path d="{line}" stroke="#888" stroke-dasharray="{dashes}"/>')
    parts.append('<text x="255" y="428" text-anchor="middle">measured, µs (dashed: 30% off)</text>')
    parts.append('<text transform="translate(20 205) rotate(-90)" text-anchor="middle">predicted, µs</text>')
    for row, (family, colour) in enumerate(zip(families, itertools.cycle(colours))):
        parts.append(f'<g fill="{colour}" fill-opacity="0.8"><circle cx="465" cy="{40 + 20 * row}" r="4"/>')
        own = (one for one in launches if one.family == family)
        parts += [f'<circle cx="{x(one.measured)}" cy="{y(one.predicted)}" r="3.5"/>' for one in own]
        parts.append(f'</g><text x="475" y="{44 + 20 * row}">{family}</text>')
    return "\n".join([*parts, "</svg>\n"])


def main(command: str = "", *arguments: str) -> None:
    paths = [Path(argument) for argument in arguments]
    if command in ("measure", "predict"):
        for program in paths:
            print_rows(program, measure(program) if command == "measure" else predict(program))
    elif command == "compare" and len(paths) >= 2:
        launches = join(paths[0], paths[1])
        summarise(launches)
        for picture in paths[2:]:
            picture.write_text(plot(launches), encoding="utf-8")
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
