"""`bankshot run` from Python."""

import dataclasses
import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ._report import Report

PROGRAM = Path(__file__).parent / "bin/bankshot"

PathLike = str | os.PathLike[str]


class BankshotError(RuntimeError):
    """Bankshot could not do its job: a wrong option, a compile error, or something that it does not support."""


def run(*files: PathLike, args: Sequence[object] = (), options: Sequence[str] = (), stdin: str = "") -> Report:
    """Runs sources, or one prebuilt program, on the CPU.

    `args` go to the program. `options` are those of `bankshot run`, nvcc's among them: ["--device", "A100", "-DN=4"].
    A bug in a kernel is a finding of the report, not an exception.
    """
    if isinstance(args, str) or isinstance(options, str):
        raise TypeError("args and options are lists of words, not strings")
    with tempfile.TemporaryDirectory() as folder:
        data, page = Path(folder, "report.json"), Path(folder, "report.html")
        command = [PROGRAM, "run", *options, "--json", data, "--html", page, *map(os.path.abspath, files)]
        process = subprocess.run(
            [*map(str, command), "--", *map(str, args)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        result: dict[str, Any] = json.loads(data.read_bytes()) if page.exists() else {"error": ""}
        if "error" in result or any(finding["kind"] == "unsupported" for finding in result["findings"]):
            raise BankshotError(process.stderr.strip())
        report = Report.from_json(result)
        return dataclasses.replace(report, stdout=process.stdout, stderr=process.stderr, html=page.read_text("utf-8"))


def ptx_kernels(path: Path) -> dict[str, list[dict[str, Any]]]:
    """The parameters of each kernel in a PTX file."""
    process = subprocess.run([PROGRAM, "kernels", path], capture_output=True, encoding="utf-8", check=False)
    if process.returncode != 0:
        raise BankshotError(process.stderr.strip())
    return dict(json.loads(process.stdout))
