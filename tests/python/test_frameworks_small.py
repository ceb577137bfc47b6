"""Python scripts under `bankshot run`, with the frameworks that install quickly."""

from frameworks import SCRIPTS, assert_finds_what_it_says, line_with, needs, run_python


@needs("triton", "numba_cuda")
def test_a_triton_author_hears_of_masks_and_strides(tmp_path):
    report = assert_finds_what_it_says(tmp_path, "triton_alone.py")
    findings = {finding.kind: finding for finding in report.findings}
    assert [launch.kernel for launch in report.launches] == ["column_sums", "double"]
    assert "mask" in findings["out-of-bounds"].advice and "stride" in findings["uncoalesced"].advice
    assert "triton_alone.py:" in findings["out-of-bounds"].message
    assert not any("threadIdx" in finding.cause + finding.advice for finding in report.findings)
    load = line_with(SCRIPTS / "triton_alone.py", "finds: uncoalesced")
    counts = {line.line: (line.global_sectors, line.accuracy) for line in report.launches[0].lines}
    assert counts[load] == (128 * 200, "exact")


@needs("numba_cuda")
def test_numba(tmp_path):
    (launch,) = assert_finds_what_it_says(tmp_path, "numba_transpose.py").launches
    assert (launch.kernel, launch.shared.conflicts) == ("transpose", 4 * 32 * 31)


@needs("numba_cuda")
def test_a_library_that_is_opened_without_its_version_is_replaced_too(tmp_path):
    _, printed = run_python(tmp_path, "-c", "import ctypes; print(hasattr(ctypes.CDLL('libcublas.so'), 'cuInit'))")
    assert printed == "True\n"


@needs("numba_cuda")
def test_the_users_own_sitecustomize_still_runs(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('mine')")
    child = "import subprocess, sys; subprocess.run([sys.executable, '-c', sys.argv[1]], env={'PYTHONPATH': '.'})"
    _, printed = run_python(tmp_path, "-c", child, "import sys; print('_bankshot' in sys.modules)")
    assert printed == "mine\nTrue\n"
