"""What the manual of version 0.1 shows still works. tests/package has its C, C++ and CMake."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import bankshot
import numpy as np
import pytest
from bankshot._run import PROGRAM

ROOT = Path(__file__).parents[2]
# Version 0.1.0 wrote this, with `bankshot run --json ... examples/transpose.cu -- 256` in another folder.
OLD_REPORT = ROOT / "tests/report/fixtures/written_by_0.1.0.json"


def command(line, folder=ROOT):
    return subprocess.run([PROGRAM, *shlex.split(line)], cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("line", "status", "text"),
    [
        ("run examples/transpose.cu", 0, "declare `tile[32][33]`"),
        ("run --all --lines --cache-model --threads 1 --timeout 60 examples/transpose.cu -- 256", 0, "exact"),
        ("run --kernel ^tiled --launches 1 --sample 4 examples/transpose.cu -- 256", 1, "~63,488"),
        ("run --device H100 --arch sm_90a --fail-on bank-conflict,uncoalesced examples/transpose.cu", 1, "matches"),
        ("explain examples/transpose.cu:26 -- 256", 0, "bank"),
        ("layout float 32x32 'store [i][lane]' '[lane][i]'", 0, "33"),
        ("layout half '(_128,_8):(_1,_128)' ldmatrix.x4.trans", 0, "Swizzle"),
        ("occupancy --threads 256 --registers 46 --shared 4096", 0, "62.5% occupancy"),
        ("occupancy --threads 128 --device 'RTX 3060'", 0, "RTX 3060"),
        (f"diff --fail-on all '{OLD_REPORT}' '{OLD_REPORT}'", 0, "no change in 4 kernels"),
        ("doctor", 0, "nvcc"),
    ],
)
def test_its_commands(line, status, text):
    done = command(line)
    assert text in done.stdout + done.stderr
    assert done.returncode == status, done.stderr


def test_fix_prints_a_patch_that_applies(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    patch = command("fix transpose.cu -- 64", tmp_path).stdout
    subprocess.run(["git", "apply"], input=patch, cwd=tmp_path, text=True, check=True)
    assert command("run --fail-on bank-conflict transpose.cu -- 64", tmp_path).returncode == 0


def test_its_report_is_a_baseline_that_the_same_program_passes():
    done = command(f"run --baseline '{OLD_REPORT}' examples/transpose.cu -- 256")
    assert done.returncode == 0, done.stderr
    assert command(f"run --baseline '{OLD_REPORT}' examples/transpose.cu -- 1024").returncode == 1


def keys_and_types(value, path=""):
    if isinstance(value, dict):
        return {key for name, inner in value.items() for key in keys_and_types(inner, f"{path}.{name}")}
    if isinstance(value, list):
        return {key for inner in value for key in keys_and_types(inner, f"{path}[]")}
    return {(path, type(value).__name__)}


def test_a_report_keeps_every_key_with_its_type_and_every_count():
    old = json.loads(OLD_REPORT.read_text())
    new = json.loads(command("run --json - examples/transpose.cu -- 256").stdout)
    assert keys_and_types(old) - keys_and_types(new) == set()
    for key in ("kernel", "grid", "block", "shared", "global"):
        assert [launch[key] for launch in new["launches"]] == [launch[key] for launch in old["launches"]]
    assert bankshot.Report.from_json(old).launches[1].shared.conflicts == 63488


def test_its_python():
    report = bankshot.run(ROOT / "examples/transpose.cu", args=[256], options=["--device", "A100", "-DTILE=32"])
    assert report.launches[2].shared.conflicts == 0
    assert ("bank-conflict", 26) in [(finding.kind, finding.line) for finding in report.findings if finding.advice]
    assert (report.stdout, report.json["schema"]) == ("ok\n", 1)

    x, y = np.arange(128, dtype=np.float32), np.zeros(64, np.float32)
    kernels = Path(__file__).with_name("kernels.cu")
    (_, y), report = bankshot.analyze(kernels, "scale<float, 2>", grid=2, block=32, args=[x, y, 3.0, 64])
    assert np.array_equal(y, 3 * x[::2])
