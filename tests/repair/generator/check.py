"""Has `bankshot fix` patch generated kernels on one input, and compares what they compute on the others.

Fails if a patch is wrong, or if fewer than 80% of the kernels lose conflicts.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from kernels import CATEGORIES, INPUTS, Kernel, files_of, make_kernel

LEAST_PATCHED = 0.8


def run(bankshot: str, folder: Path, program: str, number: int) -> tuple[dict[str, str], Counter[str]]:
    """What each kernel printed, with its bugs; and its conflicts."""
    report = folder / "report.json"
    command = [bankshot, "run", "--json", str(report), program, "--", str(number)]
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout
    printed = {line.split()[0]: line for line in output.splitlines()}
    record = json.loads(report.read_text())
    names = [launch["kernel"].partition("<")[0] for launch in record["launches"]]
    conflicts: Counter[str] = Counter()
    for name, launch in zip(names, record["launches"], strict=True):
        conflicts[name] += launch["shared"]["conflicts"]
    for finding in record["findings"]:
        if (
            finding["kind"] in ("out-of-bounds", "misaligned", "race", "uninitialised")
            and finding["launch"] is not None
        ):
            name = names[finding["launch"]]
            printed[name] = f"{printed.get(name)} {finding['kind']}"
    return printed, conflicts


def check(bankshot: str, kernels: list[Kernel], folder: Path) -> dict[str, str]:
    """For each kernel: `wrong`, `patched` or `left`."""
    files = files_of(kernels)
    for name, text in files.items():
        (folder / name).write_text(text)
    runs = [("main.cu", number) for number in range(INPUTS)]
    if any(kernel.other_launch for kernel in kernels):
        runs.append(("other.cu", 1))
    before = [run(bankshot, folder, *one) for one in runs]
    for printed, _ in before[:INPUTS]:
        for kernel in kernels:
            if not re.fullmatch(r"\w+ 0 [\d.]+", printed.get(kernel.name, "")):
                raise AssertionError(f"{kernel.name} is faulty before any patch: {printed.get(kernel.name)}")

    fixed = subprocess.run(
        [bankshot, "fix", "--write", "main.cu", "--", "0"], cwd=folder, capture_output=True, text=True, check=False
    )
    (folder / "fix.log").write_text(fixed.stdout + fixed.stderr)
    if fixed.returncode != 0:
        raise AssertionError(fixed.stderr)
    after = [run(bankshot, folder, *one) for one in runs]

    def verdict(name: str) -> str:
        if any(was[0].get(name) != now[0].get(name) for was, now in zip(before, after, strict=True)):
            return "wrong"
        return "patched" if after[0][1][name] < before[0][1][name] else "left"

    return {kernel.name: verdict(kernel.name) for kernel in kernels}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bankshot", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="of the first kernel")
    parser.add_argument("--kernels", type=int, default=12)
    parser.add_argument("--per-program", type=int, default=50)
    parser.add_argument("--category", choices=CATEGORIES, action="append")
    parser.add_argument("--keep", type=Path, help="a folder for the programs and their patches")
    options = parser.parse_args()
    categories = options.category or CATEGORIES

    tally: Counter[tuple[str, str]] = Counter()
    end = options.seed + options.kernels
    for first in range(options.seed, end, options.per_program):
        seeds = range(first, min(first + options.per_program, end))
        kernels = [make_kernel(seed, categories[seed % len(categories)]) for seed in seeds]
        with tempfile.TemporaryDirectory() as scratch:
            folder = (options.keep or Path(scratch)).resolve() / str(first)
            folder.mkdir(parents=True, exist_ok=True)
            verdicts = check(str(options.bankshot.resolve()), kernels, folder)
        for kernel in kernels:
            tally[kernel.category, verdicts[kernel.name]] += 1
            if verdicts[kernel.name] != "patched":
                print(f"{kernel.name} ({kernel.category}): {verdicts[kernel.name]}", flush=True)

    for category in categories:
        print(f"{category}:", ", ".join(f"{tally[category, word]} {word}" for word in ("patched", "left", "wrong")))
    wrong, patched = (sum(tally[category, word] for category in categories) for word in ("wrong", "patched"))
    return 0 if wrong == 0 and patched >= LEAST_PATCHED * options.kernels else 1


if __name__ == "__main__":
    sys.exit(main())
