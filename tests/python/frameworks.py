"""Runs the scripts of scripts/ with the Python that has the frameworks. A line says what it `finds:`."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from bankshot import Report
from bankshot._run import PROGRAM

SCRIPTS = Path(__file__).with_name("scripts")
PYTHON = Path(os.environ.get("BANKSHOT_FRAMEWORKS", Path(__file__).parents[2] / ".deps/frameworks"), "bin/python")


def needs(*packages):
    missing = [name for name in packages if not any(PYTHON.parents[1].glob(f"lib/*/site-packages/{name}"))]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}: see scripts/setup")


def run_python(folder, *arguments):
    environment = os.environ | {
        "PYTHONPATH": "",
        "PYTHONDONTWRITEBYTECODE": "",
        "PATH": f"{PYTHON.parent}:{os.environ['PATH']}",
    }
    command = [PROGRAM, "run", "--json", folder / "report.json", "python", *arguments]
    process = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True, check=False)
    print(process.stdout, process.stderr)
    return Report.from_json(json.loads((folder / "report.json").read_bytes())), process.stdout


def line_with(script, text):
    return next(number for number, line in enumerate(script.read_text().splitlines(), 1) if text in line)


def assert_finds_what_it_says(folder, name, *arguments):
    script = SCRIPTS / name
    report, printed = run_python(folder, script, *arguments)
    assert printed == "ok\n"
    expected = {
        (kind, str(script), line_with(script, f"finds: {kind}"))
        for kind in re.findall(r"finds: ([\w-]+)", script.read_text())
    }
    kinds = {kind for kind, _, _ in expected}
    found = [finding for finding in report.findings if finding.kind in kinds or finding.severity == "error"]
    assert {(finding.kind, finding.file, finding.line) for finding in found} == expected
    return report
