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
def test_slices_of_one_tensor_are_told_apart():
    assert "left[3][0..63] and right[0..63][5]" in ask("halves", "trace", "out[3,5]")


@needs("torch", "triton")
def test_triton_tensors_have_their_names_and_strides():
    text = ask("triton", "trace", "out[70,5]")
    assert "128 products of left[70][0..127] and right[0..127][5]" in text
    assert "to the tile of a," in text
    assert "global_smem" not in text


@needs("torch", "triton")
def test_a_conflict_in_triton_is_put_in_its_terms(tmp_path):
    ask("gather", "run", "--json", tmp_path / "report.json")
    report = (tmp_path / "report.json").read_text()
    assert "-way reading shared memory" in report
    assert "Triton chose this layout" in report


@needs("numba_cuda")
def test_slices_of_dynamic_memory_have_their_names():
    assert "load square[5][3]" in ask("slices", "trace", "flipped[3,5]")


@needs("cupy", "numba_cuda")
def test_an_elementwise_kernel_has_its_parameters_and_the_line_that_calls_it():
    text = ask("cupy", "trace", "out[3,5]")
    assert "out[3][5] is (above[3][5] / below[5]) * scale" in text
    assert "generated" not in text
