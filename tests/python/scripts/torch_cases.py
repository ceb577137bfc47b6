"""PyTorch and Triton, run by pytest inside one analysed process. Results on "cuda" are compared with the CPU's."""

import copy
import threading

import pytest
import torch
import torch.nn.functional as F
import triton
import triton.language as tl
import triton.profiler as proton
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.bias import causal_lower_right
from torch.nn.attention.varlen import varlen_attn
from torch.testing import assert_close


@triton.jit
def scale(x, out, factor, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, factor * tl.load(x + i, mask=i < n), mask=i < n)


def scaled(x, factor):
    out = torch.empty_like(x)
    scale[(triton.cdiv(x.numel(), 256),)](x, out, factor, x.numel(), BLOCK=256)
    return out


class Twice(torch.autograd.Function):
    @staticmethod
    def forward(_, x):
        return scaled(x.contiguous(), 2.0) if x.is_cuda else 2 * x

    backward = forward


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(50, 32)
        self.layer = nn.TransformerEncoderLayer(32, 2, 64, dropout=0, activation="gelu", batch_first=True)
        self.convolution = nn.Sequential(nn.Conv1d(16, 16, 3, padding=1), nn.BatchNorm1d(16), nn.ReLU())
        self.head = nn.Sequential(nn.RMSNorm(32), nn.Linear(32, 50))

    def forward(self, tokens):
        logits = self.head(Twice.apply(self.convolution(self.layer(self.embedding(tokens)))))
        return F.cross_entropy(logits.flatten(0, 1), tokens.roll(1, 1).flatten())


@pytest.mark.parametrize("dtype", [None, torch.bfloat16, torch.float16])
def test_a_training_step(dtype, bankshot_report):
    torch.manual_seed(0)
    tokens, on_cpu = torch.randint(50, (4, 16)), Model()
    model = copy.deepcopy(on_cpu).cuda()
    expected = on_cpu(tokens)
    expected.backward()

    optimiser = torch.optim.AdamW(model.parameters(), fused=dtype is not None)
    scaler = torch.amp.GradScaler(enabled=dtype == torch.float16, init_scale=128)
    with torch.autocast("cuda", dtype, enabled=dtype is not None):
        loss = model(tokens.cuda())
    scaler.scale(loss).backward()
    scaler.unscale_(optimiser)
    tolerance = 1e-4 if dtype is None else 3e-2
    assert_close(loss.cpu(), expected, atol=tolerance, rtol=0)
    for ours, theirs in zip(model.parameters(), on_cpu.parameters()):
        assert_close(ours.grad.cpu(), theirs.grad, atol=tolerance, rtol=0)
    nn.utils.clip_grad_norm_(model.parameters(), 1)
    scaler.step(optimiser)

    report = bankshot_report()
    assert [launch.kernel for launch in report.launches] == ["scale", "scale"]
    assert not [finding for finding in report.findings if finding.severity == "error"]
    assert model(tokens.cuda()) < loss


@pytest.mark.parametrize("backend", ["FLASH_ATTENTION", "EFFICIENT_ATTENTION", "CUDNN_ATTENTION", "MATH"])
def test_attention(backend):
    inputs = [torch.randn(2, 4, 24, 16).half() for _ in range(3)]

    def run(device, dtype):
        q, k, v = (x.to(device, dtype).requires_grad_() for x in inputs)
        out = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        return [x.cpu().float() for x in (out, *torch.autograd.grad(out.square().sum(), (q, k, v)))]

    expected = run("cpu", torch.float32)
    with sdpa_kernel(getattr(SDPBackend, backend)):
        assert_close(run("cuda", torch.float16), expected, atol=2e-2, rtol=1e-2)


def test_attention_to_a_longer_past():
    q, k = (torch.randn(1, 2, length, 16, device="cuda", requires_grad=True) for length in (4, 8))

    def run(mask):
        out = F.scaled_dot_product_attention(q, k, k, mask)
        return out, *torch.autograd.grad(out.square().sum(), (q, k))

    assert_close(run(causal_lower_right(4, 8)), run(torch.ones(4, 8, device="cuda").tril(4).bool()))


@pytest.mark.parametrize("window", [(-1, -1), (-1, 0), (2, 0)])
def test_attention_to_packed_sequences(window):
    q, k, v = (torch.randn(9, 2, 16, device="cuda").half().requires_grad_() for _ in range(3))
    starts, token = torch.tensor([0, 5, 9], device="cuda", dtype=torch.int32), torch.arange(9, device="cuda")
    behind = token[:, None] - token
    mask = (token[:, None] < 5) == (token < 5)
    mask &= (behind >= 0 if window[1] == 0 else True) & (behind <= (window[0] if window[0] > 0 else 9))
    dense = F.scaled_dot_product_attention(*(x.transpose(0, 1) for x in (q, k, v)), mask).transpose(0, 1)
    packed = varlen_attn(q, k, v, starts, starts, 5, 5, window_size=window)
    results = [(out, *torch.autograd.grad(out.square().sum(), (q, k, v))) for out in (packed, dense)]
    assert_close(*results, atol=2e-2, rtol=1e-2)


def test_long_sums_of_16_bit_numbers_are_taken_in_float32():
    table, convolution = nn.Embedding(2, 4).cuda().bfloat16(), nn.Conv2d(1, 1, 1).cuda().bfloat16()
    zeros = torch.zeros(8192, dtype=torch.long, device="cuda")
    table(zeros[:1024]).sum().backward()
    convolution(torch.ones(1024, 1, 2, 2, device="cuda").bfloat16()).sum().backward()
    assert (table.weight.grad[0, 0], convolution.weight.grad) == (1024, 4096)
    assert F.nll_loss(torch.full((8192, 1), -10.0, device="cuda").half(), zeros) == 10


def test_graphed_callables_raise_no_alarm(bankshot_report):
    x = torch.randn(4, 8, device="cuda", requires_grad=True)
    torch.cuda.make_graphed_callables(nn.Linear(8, 8).cuda(), (x,))(x).sum().backward()
    assert not bankshot_report().findings


@torch.no_grad()
def test_an_encoder_takes_a_padded_batch():
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(16, 2, 32, batch_first=True), 1).eval()
    x, padding = torch.randn(1, 3, 16), torch.tensor([[False, False, True]])
    expected = encoder(x[:, :2])
    assert_close(encoder.cuda()(x.cuda(), src_key_padding_mask=padding.cuda())[:, :2].cpu(), expected)


def test_tritons_profiler_goes_on_without_cupti(tmp_path):
    proton.start(str(tmp_path / "profile"), hook="triton")
    with proton.scope("doubling"):
        assert scaled(torch.ones(1, device="cuda"), 2.0).item() == 2
    proton.finalize()


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU, nn.RNN])
def test_recurrent_layers(kind):
    torch.backends.cudnn.enabled = True
    layer, x = kind(6, 5), torch.randn(3, 2, 6)

    def run(device):
        out = layer.to(device)(x.to(device))[0]
        return [y.cpu() for y in (out, *torch.autograd.grad(out.square().sum(), [*layer.parameters()]))]

    assert_close(run("cuda"), run("cpu"), atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.t()[1::2].sort(0).indices,
        lambda x: x[x > 0],
        lambda x: x.clone().index_put_((torch.tensor([1, 3]),), x[0]),
        lambda x: torch.add(x, x, out=x.new_empty(0)),
        lambda x: torch.cat([x, x.long()]).cumsum(1),
        lambda x: torch.linalg.inv(x @ x.t() + torch.eye(6, device=x.device)),
        lambda x: torch.fft.rfft(x).conj() * 2,
        lambda x: F.max_pool2d(F.conv2d(x.view(1, 2, 4, 6), x[:2, :4].reshape(2, 1, 2, 2), groups=2), 2),
        lambda x: torch.arange(0, 9, 2, device=x.device) * x.sum().item(),
        lambda x: torch.tril_indices(3, 3, device=x.device),
        lambda x: x.unique(),
        lambda x: x % 0.7 + 3 % x + x.fmod(2) + x.copysign(-1) + x.xlogy(2) + 2**x + x // 0.3 + x.where(x > 0, 1),
        lambda x: ((x * 99).int() % 5 & 6 | 1) << 2 >> 1 ^ 3,
        lambda x: (x > 0) & True | False,
        lambda x: F.ctc_loss(x.view(6, 1, 8).log_softmax(2), torch.ones(1, 2, device=x.device).long(), [6], [2]),
        lambda x: torch.sparse.mm(x.relu().to_sparse(), x.t()),
        lambda x: x.relu().to_sparse_csr() @ x.t(),
        lambda x: (x.relu().to_sparse().mul_(2).add_(x.neg().relu().to_sparse())).coalesce().values(),
        lambda x: x.relu().to_sparse_csr().mul_(2).to_sparse_csc().to_dense(),
    ],
)
def test_operators_agree_with_the_cpu(function):
    x = torch.randn(6, 8)
    result = function(x.cuda())
    assert result.is_cuda
    assert_close(result.cpu(), function(x))


def test_a_product_of_halves_can_be_kept_in_float32():
    x, out = torch.full((2, 2), 300.0, device="cuda").half(), torch.empty(2, 2, device="cuda")
    assert torch.equal(torch.mm(x, x, torch.float32, out=out), torch.mm(x, x, torch.float32))
    assert out.tolist() == [[180_000] * 2] * 2


def test_a_sparse_gradient_updates_its_rows():
    table = nn.Embedding.from_pretrained(torch.zeros(4, 2), freeze=False, sparse=True).cuda()
    table(torch.tensor([1, 3, 1], device="cuda")).sum().backward()
    torch.optim.SGD(table.parameters(), lr=1).step()
    assert table.weight[:, 0].tolist() == [0, -2, 0, -1]


def test_memory_is_counted():
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    torch.empty(1 << 20, device="cuda")
    assert torch.cuda.memory_allocated() == before
    assert torch.cuda.max_memory_allocated() == before + (4 << 20)


@pytest.mark.parametrize(
    ("function", "complaint"),
    [
        (lambda x: x + x.cpu(), "same device"),
        (lambda x: torch.cat([x, x.cpu()]), "same device"),
        (lambda x: F.embedding(torch.tensor([1]), x), "same device"),
        (lambda x: F.cross_entropy(x, torch.tensor([0, 1])), "same device"),
        (lambda x: x.long() @ x.long(), "not implemented"),
        (lambda x: x.normal_(generator=torch.Generator()), "device type for generator"),
    ],
)
def test_what_a_gpu_refuses_is_refused(function, complaint):
    with pytest.raises(RuntimeError, match=complaint):
        function(torch.ones(2, 2, device="cuda"))


def test_integers_can_be_counted():
    assert torch.histc(torch.tensor([0, 1, 1, 3], device="cuda"), 4, 0, 3).tolist() == [1, 2, 0, 1]


def test_a_grid_that_is_too_short_is_found_where_its_result_is_used(bankshot_report):
    out = torch.empty(300, device="cuda")
    scale[(300 // 256,)](torch.ones_like(out), out, 2.0, 300, BLOCK=256)
    assert out[:256].sum() == 512 and out.half()[0] == 2
    assert not [finding for finding in bankshot_report().findings if finding.kind == "uninitialised"]
    out.sum()
    (finding,) = (finding for finding in bankshot_report().findings if finding.kind == "uninitialised")
    assert "byte 1,024" in finding.cause


def test_random_numbers_follow_the_cuda_generator():
    torch.cuda.manual_seed(1)
    of_cpu = torch.get_rng_state()
    first, second = torch.rand(2, 9, device="cuda"), torch.rand(2, 9, device="cuda")
    torch.cuda.manual_seed(1)
    assert torch.equal(torch.rand(2, 9, device="cuda"), first) and not torch.equal(first, second)
    assert torch.equal(torch.get_rng_state(), of_cpu)


def test_a_graph_replays_operators_and_kernels():
    x, total = torch.ones(300, device="cuda"), torch.zeros(300, device="cuda")
    scaled(x, 3.0)
    graph, result = torch.cuda.CUDAGraph(), x + 1
    with torch.cuda.graph(graph):
        result = scaled(x + 1, 3.0)  # which frees the old one
        total += result.neg()
    assert total.sum() == 0
    graph.replay()
    x.fill_(2)
    graph.replay()
    assert total.tolist() == [-15] * 300


def test_a_capture_looks_at_no_values_but_those_of_the_host():
    scores, rows = torch.tensor([[0.0, 99.0]], device="cuda"), torch.full((1,), 7, device="cuda")
    step, graph = torch.tensor(2), torch.cuda.CUDAGraph()
    with torch.inference_mode(), torch.cuda.graph(graph):
        token = torch.multinomial(F.embedding(rows, scores).softmax(-1), 1) * step
    rows.zero_(), step.zero_()
    graph.replay()
    assert token.item() == 2


def test_elementwise_operators_round_and_saturate_as_cuda_does():
    large, numbers = torch.tensor([torch.inf, 3e9, -3e9, 2.5], device="cuda"), torch.tensor([4, 0], device="cuda")
    assert large.int().tolist() == [2**31 - 1, 2**31 - 1, -(2**31), 2] and large.long()[0] == 2**63 - 1
    narrow = torch.full((1,), 256, device="cuda", dtype=torch.bfloat16)
    assert (narrow - 257).item() == -1 == narrow.sub_(257).item()
    assert torch.where(numbers > 0, 8 // numbers + numbers % numbers, 0).tolist() == [2, 0]


def test_streams_can_index_different_rows(bankshot_report):
    x, rows = torch.zeros(4, 8, device="cuda"), torch.tensor([[0, 2], [1, 3]], device="cuda")
    torch.cuda.synchronize()
    for own in rows:
        with torch.cuda.stream(torch.cuda.Stream()):
            x.index_fill_(0, own, 1)
    assert not bankshot_report().findings
    torch.cuda.synchronize()


def test_benchmarks_take_two_calls_and_grow_with_the_work(bankshot_report):
    small, large = (torch.ones(n, n, device="cuda", dtype=torch.bfloat16) for n in (64, 512))
    assert 0 < triton.testing.do_bench(lambda: small @ small) < triton.testing.do_bench(lambda: large @ large) < 0.01
    milliseconds = triton.testing.do_bench(lambda: scaled(small, 2.0))
    _, timed = bankshot_report().launches
    assert milliseconds == pytest.approx(timed.time.microseconds / 1000, rel=0.01)


def test_the_autotuner_prefers_the_faster_configuration():
    tuned = triton.autotune([triton.Config({"BLOCK": 8}), triton.Config({"BLOCK": 1024})], key=["n"])(scale)
    x = torch.ones(1 << 16, device="cuda")
    tuned[lambda meta: (triton.cdiv(x.numel(), meta["BLOCK"]),)](x, torch.empty_like(x), 2.0, x.numel())
    assert tuned.best_config.kwargs == {"BLOCK": 1024}


@triton.jit
def copy_by_tma(x, out):
    source = tl.make_tensor_descriptor(x, [16, 64], [64, 1], [16, 64])
    tl.make_tensor_descriptor(out, [16, 64], [64, 1], [16, 64]).store([0, 0], source.load([0, 0]))


@pytest.mark.parametrize("dtype", [torch.float16, torch.uint8])
def test_a_kernel_makes_its_own_tensor_maps(dtype, bankshot_report):
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))
    x = torch.randint(100, (16, 64), device="cuda").to(dtype)
    copy_by_tma[(1,)](x, out := torch.empty_like(x))
    assert torch.equal(out, x)
    assert not [finding for finding in bankshot_report().findings if finding.severity == "error"]


def test_compiled_code_is_charged_to_its_caller(bankshot_report):
    def function(x, y):
        return torch.softmax(F.gelu(x) + y.t(), dim=-1) @ y

    x, y = torch.randn(2, 64, 64, device="cuda")
    assert_close(torch.compile(function)(x, y), function(x, y), atol=1e-4, rtol=1e-4)
    launches = bankshot_report().launches
    assert launches and {line.file for launch in launches for line in launch.lines} == {__file__}
    assert not bankshot_report().findings


def test_a_backward_pass_runs_on_the_thread_that_has_the_users_lines():
    x, threads = torch.ones(2, device="cuda", requires_grad=True), []
    x.register_hook(lambda _: threads.append(threading.current_thread()))
    x.sum().backward()
    assert threads == [threading.current_thread()]


def test_the_profiler_goes_on_without_cupti():
    with torch.profiler.profile() as profile:
        torch.ones(3, device="cuda").neg()
    assert "aten::neg" in profile.key_averages().table()
