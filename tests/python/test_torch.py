"""bankshot.torch, and what PyTorch expects of any call on its tensors. Without a GPU the operator's rules still run."""

import copy
import ctypes
import threading

import pytest

torch = pytest.importorskip("torch")

import bankshot  # noqa: E402
from bankshot.torch import Linear, linear, replace_linears  # noqa: E402
from torch.fx.experimental.proxy_tensor import make_fx  # noqa: E402
from torch.nn import functional  # noqa: E402

HOPPER = torch.cuda.is_available() and torch.cuda.get_device_capability()[0] == 9
DEVICE = "cuda" if HOPPER else "cpu"
on_hopper = pytest.mark.skipif(not HOPPER, reason="needs a Hopper GPU")


def gate(function):
    return lambda y: function(y.chunk(2, -1)[0]) * y.chunk(2, -1)[1]


def gelu_tanh(y):
    return functional.gelu(y, approximate="tanh")


ACTIVATIONS = {
    None: lambda y: y,
    "relu": functional.relu,
    "gelu": functional.gelu,
    "silu": functional.silu,
    "gelu_tanh": gelu_tanh,
    "swiglu": gate(functional.silu),
    "geglu": gate(functional.gelu),
    "geglu_tanh": gate(gelu_tanh),
}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(1)


def normal(*shape, dtype=torch.bfloat16, grad=False):
    return torch.randn(*shape, device=DEVICE, dtype=dtype, requires_grad=grad)


def assert_near(ours, exact):
    assert ours.shape == exact.shape
    assert (ours.double() - exact.double()).norm() <= 0.012 * exact.double().norm()


def kernels_of(call):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        call()
        torch.cuda.synchronize()
    return [event.name for event in profile.events()]


def small_model():
    layers = torch.nn.Linear(72, 256), torch.nn.GELU(), torch.nn.Linear(256, 41, bias=False)
    return torch.nn.Sequential(*layers).to(DEVICE)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("shape", [(72,), (3, 50, 72)])
def test_results_and_gradients_match_float64(activation, shape):
    inputs = normal(*shape, grad=True), normal(200, 72, grad=True), normal(200, grad=True)
    wide = [t.detach().double().requires_grad_() for t in inputs]
    exact = ACTIVATIONS[activation](functional.linear(*wide))
    gradient = normal(*exact.shape)
    exact_gradients = torch.autograd.grad(exact, wide, gradient.double())
    with torch.no_grad():
        assert_near(linear(*inputs, activation=activation), exact)
    for result in linear(*inputs, activation=activation), torch.ops.bankshot.linear(*inputs, activation):
        assert_near(result, exact)
        for ours, expected in zip(torch.autograd.grad(result, inputs, gradient), exact_gradients, strict=True):
            assert_near(ours, expected)


@pytest.mark.parametrize(("activation", "with_bias"), [(None, False), ("swiglu", True)])
def test_the_operator_keeps_pytorchs_rules(activation, with_bias):
    bias = normal(32, grad=True) if with_bias else None
    arguments = normal(2, 5, 16, grad=True), normal(32, 16, grad=True), bias, activation
    checks = "test_schema", "test_autograd_registration", "test_faketensor"
    torch.library.opcheck(torch.ops.bankshot.linear, arguments, test_utils=checks)


def test_compiled_code_calls_only_the_kernel():
    def step(x, weight):
        return torch.autograd.grad(torch.ops.bankshot.linear(x, weight).sum(), (x, weight))

    graph = make_fx(step, tracing_mode="fake")(normal(5, 16, grad=True), normal(32, 16, grad=True)).graph
    ours = [str(node.target) for node in graph.nodes if "bankshot" in str(node.target)]
    assert ours == ["bankshot._linear_kernel.default"] * 3


def test_a_result_may_be_changed_in_place():
    x, weight, bias = normal(2, 5, 16, dtype=torch.float32), normal(8, 16, dtype=torch.float32, grad=True), normal(8)
    ours = torch.autograd.grad(torch.ops.bankshot.linear(x, weight, bias.float()).relu_().sum(), weight)
    torch.testing.assert_close(
        ours, torch.autograd.grad(functional.linear(x, weight, bias.float()).relu().sum(), weight)
    )


def test_the_operator_has_second_derivatives():
    inputs = [normal(*shape, dtype=torch.float64, grad=True) for shape in ((2, 3, 4), (6, 4), (6,))]
    assert torch.autograd.gradgradcheck(torch.ops.bankshot.linear, inputs)


def test_what_the_library_cannot_run_goes_to_pytorch():
    x, weight = normal(6, 32), normal(8, 32)
    for arguments in [
        (x.float(), weight.float()),
        (x.cpu(), weight.cpu()),
        (x[:0], weight),
        (x[:, ::2], weight[:, ::2]),
        (x[:1].expand(6, 32), weight),
        (x, weight[0]),
        (x, weight, normal(6, 8)),
        (torch._neg_view(x), weight),
    ]:
        torch.testing.assert_close(linear(*arguments), functional.linear(*arguments))
    with pytest.raises(RuntimeError, match="cannot be multiplied"):
        linear(x, weight.T)
    with pytest.raises(ValueError, match="'tanh'; it must be one of"):
        linear(x, weight, activation="tanh")


def test_tangents_and_transforms_are_right():
    x, tangent, weight = normal(6, 32), normal(6, 32), normal(8, 32)
    with torch.autograd.forward_ad.dual_level():
        dual = linear(torch.autograd.forward_ad.make_dual(x, tangent), weight)
        assert_near(torch.autograd.forward_ad.unpack_dual(dual).tangent, tangent @ weight.T)
    assert_near(torch.vmap(linear, (0, None))(x, weight), x @ weight.T)


@pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="this PyTorch has no torch.jit.trace")
def test_a_trace_is_right_or_refused():
    x, other, weight = normal(6, 32), normal(6, 32), normal(8, 32)
    assert_near(torch.jit.trace(lambda a, b: linear(a, b), (x, weight))(other, weight), other @ weight.T)
    with pytest.raises(RuntimeError, match="a trace cannot record"):
        torch.jit.trace(lambda a: bankshot.add(a, a), x)


def test_replacing_keeps_the_parameters_and_the_state_dict():
    model = small_model()
    parameters, keys = list(model.parameters()), list(model.state_dict())
    assert replace_linears(model) is model
    assert [type(module) for module in model] == [Linear, torch.nn.GELU, Linear]
    assert all(a is b for a, b in zip(parameters, model.parameters(), strict=True)) and list(model.state_dict()) == keys


@pytest.mark.parametrize("compiled", [False, True])
def test_a_model_trains_under_autocast(compiled):
    stock, x = small_model(), normal(4, 33, 72, dtype=torch.float32)
    swapped = replace_linears(copy.deepcopy(stock))
    run = torch.compile(swapped, fullgraph=True, backend="inductor" if HOPPER else "aot_eager") if compiled else swapped

    def step(model):
        with torch.autocast(DEVICE, torch.bfloat16):
            result = model(x)
        assert result.dtype == torch.bfloat16
        result.float().square().sum().backward()

    step(stock), step(run)
    for ours, expected in zip(swapped.parameters(), stock.parameters(), strict=True):
        assert_near(ours.grad, expected.grad)
    if HOPPER:
        assert sum("hopper_gemm" in name for name in kernels_of(lambda: step(run))) == 5


@on_hopper
def test_a_graph_replays_a_chain_with_scratch_and_constant_weights():
    x, weights = normal(16, 4097), [normal(4097, 4097) / 64 for _ in range(3)]

    def chain(layer):
        y = x
        for weight in weights:
            y = layer(y, weight)
        return y

    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = chain(lambda y, weight: linear(y, weight, constant_weight=True))
    for _ in range(3):
        x.normal_()
        graph.replay()
        assert_near(result, chain(functional.linear))


def test_calls_that_would_be_lost_are_refused():
    x = normal(8, 8)
    with pytest.raises(RuntimeError, match="a trace cannot record"):
        make_fx(lambda a: bankshot.add(a, a))(x)
    with torch.autograd.forward_ad.dual_level(), pytest.raises(ValueError, match="tangent"):
        bankshot.matmul(torch.autograd.forward_ad.make_dual(x, x), x)
    with pytest.raises(ValueError, match="negated"):
        bankshot.add(x, x, out=torch._neg_view(x.clone()))


@on_hopper
def test_negated_inputs_have_their_sign():
    x = normal(8, 8)
    for _ in range(2):  # the second takes the shortcut
        assert not bankshot.add(x, torch._neg_view(x)).any()


@on_hopper
def test_out_tells_autograd_that_a_saved_tensor_changed():
    saved, weight = normal(8, 8), normal(8, 8, grad=True)
    loss = (saved * weight).sum()
    bankshot.add(saved, saved, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@on_hopper
def test_scratch_is_pytorchs_and_running_out_of_it_does_no_harm():
    a = normal(4097, 4097)
    out = torch.empty_like(a)
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(torch.cuda.memory_reserved() / torch.cuda.mem_get_info()[1])
    try:
        with pytest.raises(torch.OutOfMemoryError):
            bankshot.matmul(a, a, out=out)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert_near(bankshot.matmul(a, a, out=out), a @ a)


@on_hopper
def test_a_new_thread_is_left_without_a_context():
    a, out, seen = normal(64, 64), normal(64, 64), []

    def work():
        bankshot.matmul(a, a, out=out)
        context = ctypes.c_void_p()
        ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context))
        seen.append(context.value)

    thread = threading.Thread(target=work)
    thread.start(), thread.join()
    assert seen == [None]
    assert_near(out, a @ a)
