import subprocess
import sys
from pathlib import Path

import pytest


def test_the_triton_example_points_at_python_lines():
    pytest.importorskip("triton")
    example = Path(__file__).parents[2] / "examples/triton_kernel.py"
    output = subprocess.run([sys.executable, example], capture_output=True, text=True, check=True).stdout
    assert "triton_kernel.py:" in output and "uncoalesced" in output
