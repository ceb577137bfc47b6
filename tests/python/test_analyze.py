from pathlib import Path

import bankshot
import numpy as np
import pytest

KERNELS = Path(__file__).with_name("kernels.cu")

DOUBLE_EVERY_EIGHTH = """
.version 8.0
.target sm_90
.address_size 64
.visible .entry twice(.param .u64 .ptr .global .align 4 data, .param .f32 factor) {
  .reg .b32 %r; .reg .b64 %a, %b; .reg .f32 %x, %y;
  .loc 1 7 0
  ld.param.u64 %a, [data];
  ld.param.f32 %y, [factor];
  mov.u32 %r, %tid.x;
  mul.wide.u32 %b, %r, 32;
  add.u64 %a, %a, %b;
  ld.global.f32 %x, [%a];
  mul.f32 %x, %x, %y;
  st.global.f32 [%a], %x;
  ret;
}
.file 1 "generator.py"
"""


def scale(*args):
    return bankshot.analyze(KERNELS, "scale<float, 2>", 2, (32,), args)


def test_a_kernel_gives_its_outputs_and_its_report():
    x, y = np.arange(128, dtype=np.float32).reshape(2, 64), np.zeros(64, np.float32)
    (_, result), report = scale(x, y, 3, 64)
    assert np.array_equal(result, 3 * x.ravel()[::2])
    assert not y.any()
    assert report.launches[0].global_.load_sectors == 16


def test_a_path_may_hold_the_names_of_macros(tmp_path):
    source = tmp_path / "linux, 中文" / "main.cu"
    source.parent.mkdir()
    source.write_text("__global__ void one(int* x) { *x = 1; }\nint main() { return 3; }")
    assert bankshot.analyze(source, "one", 1, 1, [np.zeros(1, np.int32)]).outputs[0] == 1


def test_source_text_keeps_its_path_from_call_to_call():
    source = "__global__ void one(int* x) { *x = 1; }"
    first, second = (bankshot.analyze(source, "one", 1, 1, [np.zeros(1, np.int32)]).report for _ in range(2))
    assert first.launches[0].lines == second.launches[0].lines
    assert Path(first.launches[0].lines[0].file).read_text() == source


def test_an_array_given_twice_is_one_allocation():
    x = np.ones(128, np.float32)
    first, second = scale(x, x, 2.0, 1).outputs
    assert first[0] == second[0] == 2


def test_an_overrun_is_a_finding():
    report = scale(np.ones(8, np.float32), np.ones(64, np.float32), 1, 64).report
    assert [finding.kind for finding in report.findings if finding.kind == "out-of-bounds"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((), "takes 4 arguments, not 0"),
        ((np.ones(4), None, 1, 1), "argument 0 .* pointer to float32: it is an array of float64"),
        ((None, [1], 1, 1), "argument 1 .* list"),
        ((None, None, 1, 0.5), "argument 3 .* int32"),
        ((None, None, 1, 2**31), "argument 3 .* too big"),
    ],
)
def test_a_wrong_argument_is_named(args, message):
    with pytest.raises(TypeError, match=message):
        scale(*args)


def test_ptx_runs_and_is_reported_at_the_lines_it_names():
    (result,), report = bankshot.analyze(DOUBLE_EVERY_EIGHTH, "twice", 1, 32, [np.ones(256, np.float32), 2])
    assert result.sum() == 256 + 32
    assert [(Path(line.file).name, line.line, line.global_sectors) for line in report.launches[0].lines] == [
        ("generator.py", 7, 64)
    ]
    with pytest.raises(ValueError, match="no kernel thrice; it has twice"):
        bankshot.analyze(DOUBLE_EVERY_EIGHTH, "thrice", 1, 32)
