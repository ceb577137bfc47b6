"""`trace`, `show` and `explain` on Python kernels, in their own names."""

import os
import subprocess

from bankshot._run import PROGRAM
from frameworks import PYTHON, SCRIPTS, line_with, needs

SCRIPT = SCRIPTS / "named_arrays.py"


def ask(framework, *words):
    environment = os.environ | {"PYTHONPATH": "", "PATH": f"{PYTHON.parent}:{os.environ['PATH']}"}
    command = [PROGRAM, *words, "python", SCRIPT, framework]
    process = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr
    return process.stdout


@needs("numba_cuda")
def test_numba_arrays_have_their_names_and_shapes():
    assert "flipped[3][5] is rows[1][5][28] * scale" in ask("numba", "trace", "flipped[3,5]")


@needs("numba_cuda")
def test_a_numba_tile():
    assert "tile: 8 x 32 float" in ask("numba", "show", f"{SCRIPT}:{line_with(SCRIPT, 'fills the tile')}")


@needs("torch", "triton")
def test_triton_tensors_have_their_names_and_strides():
    assert "128 products of left[70][0..127] and right[0..127][5]" in ask("triton", "trace", "out[70,5]")
