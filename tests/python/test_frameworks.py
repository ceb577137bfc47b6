"""matmul, add and transpose on a GPU, with PyTorch, CuPy and JAX."""

import shutil

import numpy as np
import pytest
from bankshot import add, matmul, transpose

pytestmark = pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs a GPU")

A = np.random.default_rng(1).integers(-2, 3, (2, 130, 40)).astype(np.float32)
B = np.random.default_rng(2).integers(-2, 3, (72, 40)).astype(np.float32)


def converters(name, dtype):
    module = pytest.importorskip(name)
    if name == "torch":
        return lambda x: module.tensor(
            x, dtype=getattr(module, dtype), device="cuda"
        ), lambda x: x.float().cpu().numpy()
    if name == "cupy":
        return lambda x: module.asarray(x, dtype=dtype), lambda x: x.get()
    return lambda x: module.asarray(x, dtype=dtype), lambda x: np.asarray(x, np.float32)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [(name, dtype) for name in ("torch", "cupy", "jax.numpy") for dtype in ("float16", "float32")]
    + [("torch", "bfloat16"), ("jax.numpy", "bfloat16")],
)
def test_results_are_exact_and_of_the_callers_kind(name, dtype):
    to_device, to_host = converters(name, dtype)
    a, b = to_device(A), to_device(B)
    results = [matmul(a, b.T), add(a, a), transpose(a), add(a, add(a, a))]
    for result, expected in zip(results, [A @ B.T, A + A, A.swapaxes(1, 2), 3 * A]):
        assert type(result) is type(a) and result.dtype == a.dtype
        assert np.array_equal(to_host(result), expected)


def test_torch_uses_the_current_stream_and_out():
    torch = pytest.importorskip("torch")
    a, out = torch.zeros(512, 512, device="cuda"), torch.empty(512, 512, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        a.fill_(1)
        assert matmul(a, a, out=out) is out
        assert out.min().item() == 512


def test_cupy_uses_the_current_stream_and_out():
    cupy = pytest.importorskip("cupy")
    a = cupy.ones(1 << 20, "float32")
    stream = cupy.cuda.Stream(non_blocking=True)
    add(a, a, out=a)
    cupy.cuda.Device().synchronize()
    with stream:  # only what goes to this stream is captured
        stream.begin_capture()
        add(a, a, out=a)
        graph = stream.end_capture()
        graph.launch()
        graph.launch()
        assert a.min().item() == 8


def test_mistakes_are_named():
    torch, cupy, jnp = (pytest.importorskip(name) for name in ("torch", "cupy", "jax.numpy"))
    a = torch.ones(4, 4, device="cuda")
    for error, message, call in [
        (ValueError, "b is not on a CUDA device", lambda: add(a, a.cpu())),
        (TypeError, "float64", lambda: transpose(a.double())),
        (TypeError, "cannot mix", lambda: add(a, cupy.ones((4, 4), "float32"))),
        (ValueError, "gradients", lambda: add(a, a.clone().requires_grad_())),
        (TypeError, "immutable", lambda: transpose(jnp.ones((4, 4)), out=jnp.ones((4, 4)))),
    ]:
        with pytest.raises(error, match=message):
            call()
