"""Python scripts under `bankshot run`, with PyTorch and the rest."""

import subprocess

import pytest
from frameworks import PYTHON, SCRIPTS, assert_finds_what_it_says, line_with, needs, run_python


@pytest.mark.parametrize(
    "way",
    [
        pytest.param("cupy nvrtc", marks=needs("cupy")),
        pytest.param("cupy nvrtc -dc", marks=needs("cupy")),
        pytest.param("cupy nvcc", marks=needs("cupy")),
        pytest.param("cuda_core cubin", marks=needs("cuda/core")),
        pytest.param("cuda_core ptx", marks=needs("cuda/core")),
        pytest.param("bindings CUBIN", marks=needs("cuda/bindings")),
        pytest.param("bindings PTX", marks=needs("cuda/bindings")),
        pytest.param("compile_kernel", marks=needs("torch")),
        pytest.param("load_inline", marks=needs("torch", "ninja")),
    ],
)
def test_a_kernel_in_a_string_has_the_lines_of_its_script(tmp_path, way):
    report = assert_finds_what_it_says(tmp_path, "cuda_strings.py", *way.split())
    (launch,) = (launch for launch in report.launches if launch.kernel == "transpose")
    assert launch.shared.conflicts == 32 * 31
    assert {line.accuracy for line in launch.lines} == {"exact"}
    assert {report.launches[finding.launch].kernel for finding in report.findings} == {"transpose"}


@needs("torch", "triton")
def test_the_example_of_the_readme(tmp_path):
    example = SCRIPTS.parents[2] / "examples/column_sums.py"
    report, printed = run_python(tmp_path, example)
    assert printed == "ok\n"
    assert [(finding.kind, finding.line) for finding in report.findings] == [
        ("uncoalesced", line_with(example, "tl.load"))
    ]
    assert report.launches[0].global_.load_sectors == 1024 * 2048


@needs("torch", "nvidia_cutlass_dsl")
def test_the_cute_dsl(tmp_path):
    assert assert_finds_what_it_says(tmp_path, "cute_transpose.py").launches[0].kernel == "transpose"


@needs("torch", "triton")
def test_a_kernel_under_torch_compile_keeps_its_lines(tmp_path):
    assert_finds_what_it_says(tmp_path, "compiled_triton.py")


@needs("numba_cuda")
def test_numbas_barriers_and_ufuncs(tmp_path):
    assert assert_finds_what_it_says(tmp_path, "numba_mistakes.py").launches[-1].kernel == "root"


@needs("warp")
def test_warp(tmp_path):
    report = assert_finds_what_it_says(tmp_path, "warp_particles.py")
    assert {"advance", "energy", "energy_backward"} < {launch.kernel for launch in report.launches}


@needs("torch", "tilelang")
def test_tilelang(tmp_path):
    assert assert_finds_what_it_says(tmp_path, "tilelang_matmul.py").launches[-1].shared.conflicts == 32 * 31


@needs("torch", "helion")
def test_helion(tmp_path):
    report = assert_finds_what_it_says(tmp_path, "helion_sums.py")
    assert [launch.kernel for launch in report.launches] == ["row_sums", "doubled"]


@needs("torch", "triton")
def test_a_comparison_after_a_fault_gives_cudas_error(tmp_path):
    (tmp_path / "overrun.py").write_text("""if True:
        import torch, triton, triton.language as tl

        @triton.jit
        def fill(x):
            tl.store(x + tl.arange(0, 128), 1)

        x = torch.zeros(100, device="cuda")
        fill[(1,)](x)
        try:
            torch.equal(x, x)
        except RuntimeError as error:
            print(error)
    """)
    assert "illegal memory access" in run_python(tmp_path, "overrun.py")[1]


@needs("numba_cuda")
def test_a_numba_author_hears_numbas_names(tmp_path):
    report, _ = run_python(tmp_path, SCRIPTS / "numba_halves.py")
    assert [launch.kernel for launch in report.launches] == ["reverse"]
    (race,) = (finding for finding in report.findings if finding.kind == "race")
    assert "`cuda.syncthreads()`" in race.advice


@needs("numba_cuda")
def test_numba_synchronises_a_grid(tmp_path):
    report = assert_finds_what_it_says(tmp_path, "numba_grid_sync.py")
    assert not [finding for finding in report.findings if finding.launch == 0]  # Numba's own, which sets an element


@needs("torch")
def test_analyze_takes_and_returns_tensors():
    script = """if True:
        import bankshot, torch
        source = "#include <cuda_bf16.h>\\n__global__ void add(float* x, __nv_bfloat16* y) { *y = *x + float(*y); }"
        x, y = torch.tensor([2.0], requires_grad=True), torch.ones(1, dtype=torch.bfloat16)
        print(bankshot.analyze(source, "add", 1, 1, [x, y]).outputs[1], y.item())
    """
    assert subprocess.check_output([PYTHON, "-c", script], text=True) == "tensor([3.], dtype=torch.bfloat16) 1.0\n"


@needs("torch", "triton", "pytest")
def test_pytorch(tmp_path):
    report, printed = run_python(tmp_path, "-B", "-m", "pytest", "-p", "no:cacheprovider", SCRIPTS / "torch_cases.py")
    assert report.exit_code == 0 and "passed" in printed
    assert [finding.kind for finding in report.findings].count("uninitialised") == 1  # the one that a test makes
