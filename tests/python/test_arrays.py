"""matmul, add and transpose with no GPU: the checks here, and the kernels under the analyser."""

import sys
from pathlib import Path

import bankshot
import numpy as np
import pytest


def test_what_is_not_on_a_gpu_is_refused():
    with pytest.raises(ValueError, match="a is not on a CUDA device"):
        bankshot.add(np.ones(4, np.float32), np.ones(4, np.float32))
    with pytest.raises(TypeError, match="not list"):
        bankshot.transpose([[1.0]])


def test_the_kernels_compute_on_dlpack_arrays():
    report = bankshot.run(sys.executable, args=[Path(__file__).with_name("arrays_on_the_stand_in.py")])
    assert (report.exit_code, report.stdout) == (0, "ok\n"), report.stderr
    assert len(report.launches) >= 6
