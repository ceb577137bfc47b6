#!/usr/bin/env python3
"""Prints a CUDA program that launches seeded random kernels, one launch each.

usage: random_kernels.py SEED [COUNT]
The kernels mix access widths, strides, swizzles, gathers, predicates and loops over shared and global memory. Their
addresses never depend on what they compute, so their counts are the same on every run.
"""

import argparse
import dataclasses
import random

SIZES = {"uint8_t": 1, "uint16_t": 2, "float": 4, "int": 4, "double": 8, "float2": 8, "float4": 16, "int4": 16}
TYPES = [*SIZES, "float", "float", "float"]
FIELDS = {"float2": "xy", "float4": "xyzw", "int4": "xyzw"}
BLOCKS = [(32, 1), (32, 1), (64, 1), (48, 1), (96, 1), (128, 1), (16, 4), (8, 8), (32, 2), (4, 10)]
SHARED_BYTES = 16 << 10  # for each of up to three arrays
GLOBAL_BYTES = 1 << 20
GATHER_LIMIT = 61
RECORDED_KERNELS = 200

PRELUDE = f"""#include <cstdint>
#include <cstdio>

template <typename T> __device__ T filled(int v) {{ return T(v); }}
template <> __device__ float2 filled(int v) {{ return make_float2(v, v + 1); }}
template <> __device__ float4 filled(int v) {{ return make_float4(v, v + 1, v + 2, v + 3); }}
template <> __device__ int4 filled(int v) {{ return make_int4(v, v + 1, v + 2, v + 3); }}
__global__ void fill_gather(int* gather) {{ gather[threadIdx.x] = threadIdx.x * threadIdx.x * 7 % {GATHER_LIMIT}; }}
"""


@dataclasses.dataclass
class Term:
    text: str
    largest: int


@dataclasses.dataclass
class Array:
    name: str
    element: str
    capacity: int  # in elements
    used: int = 1


class Kernel:
    def __init__(self, rng: random.Random, name: str) -> None:
        self.rng, self.name = rng, name
        self.block = rng.choice(BLOCKS)
        self.threads = self.block[0] * self.block[1]
        self.grid, self.rounds = rng.choice([1, 1, 2]), rng.randint(1, 21)
        self.shared = [self.array(f"s{i}", SHARED_BYTES) for i in range(rng.randint(1, 3))]
        self.source, self.target = self.array("in", GLOBAL_BYTES), self.array("out", GLOBAL_BYTES)

    def array(self, name: str, size: int) -> Array:
        element = self.rng.choice(TYPES)
        return Array(name, element, size // SIZES[element])

    def lane_term(self) -> Term:
        rng, last = self.rng, self.threads - 1
        stride = rng.choice([1, 1, 2, 3, 4, 4, 5, 8, 12, 16, 17, 32, 33])
        run, pitch = rng.choice([2, 4, 8, 16]), rng.choice([8, 16, 17, 20, 32, 33, 36, 64])
        shift, mask = rng.randint(1, 5), rng.choice([1, 3, 7])
        return rng.choice([
            Term("t", last),
            Term(f"t * {stride}", last * stride),
            Term(f"t / {run} * {stride}", last // run * stride),
            Term(f"t % {run} * {stride}", (run - 1) * stride),
            Term(f"t / {run} * {pitch} + t % {run}", last // run * pitch + run),
            Term(f"t % {run} * {pitch} + t / {run}", (run - 1) * pitch + last // run),
            Term(f"threadIdx.x * {pitch} + threadIdx.y", (self.block[0] - 1) * pitch + self.block[1]),
            Term(f"threadIdx.y * {pitch} + threadIdx.x", (self.block[1] - 1) * pitch + self.block[0]),
            Term(f"((t * {stride}) ^ (t * {stride} >> {shift} & {mask}))", last * stride + mask),
            Term(f"({last} - t) * {stride}", last * stride),
            Term(f"g * {stride}", GATHER_LIMIT * stride),
            Term("0", 0),
        ])

    def index(self, array: Array, counters: list[Term], reach: int) -> str:
        rng = self.rng
        while True:
            terms = [self.lane_term()]
            for counter in counters:
                step = rng.choice([1, 1, 1, 2, 4, 16, 32, 33])
                terms.append(Term(f"{counter.text} * {step}", counter.largest * step))
            offset = rng.choice([0, 0, 0, 1, 2, 4, 7, 32])
            text = " + ".join([*(term.text for term in terms), str(offset)])
            largest = sum(term.largest for term in terms) + offset
            if counters and rng.random() < 0.15:
                text, largest = f"(({text}) ^ (t & 7))", largest + 7
            if largest + reach < array.capacity:
                array.used = max(array.used, largest + reach + 1)
                return text

    def access(self, array: Array, counters: list[Term], store: bool) -> str:
        rng = self.rng
        neighbours = rng.choice([[0]] * 6 + [[0, 1], [0, 1, 2], [0, 1, 2, 3], [0, 2], [1, 0], [0, 1, 0]])
        statements = [f"const int i = {self.index(array, counters, max(neighbours))};"]
        for step in neighbours:
            element = f"{array.name}[i + {step}]"
            if store:  # threads that meet on an element write the same value
                statements.append(f"{element} = filled<{array.element}>(i + {step} + n);")
            elif fields := FIELDS.get(array.element):
                used = fields if rng.random() < 0.7 else sorted(rng.sample(fields, rng.randint(1, len(fields))))
                statements.append(f"{{ const auto v = {element}; sum += {' + '.join('v.' + f for f in used)}; }}")
            else:
                statements.append(f"sum = sum * 0.5f + {element};")
        return "{ " + " ".join(statements) + " }"

    def predicate(self, counters: list[Term]) -> str:
        rng = self.rng
        choices = [f"t < {rng.randint(1, self.threads)}", f"t % {rng.randint(2, 5)} == 1"]
        choices += [f"t & {1 << rng.randint(0, 5)}", f"g < {rng.randint(5, 55)}", f"t >= n + {rng.randint(0, 20)}"]
        return rng.choice(choices + [f"(t + {counter.text}) % 3" for counter in counters])

    def loop(self, counter: str) -> tuple[list[str], Term]:
        trips, pragma = self.rng.choice([2, 3, 4, 4, 6, 8, 16]), self.rng.choice(["1", "2", "4"])
        pragmas, start, end, limit = self.rng.choice([
            (["#pragma unroll"], "0", trips, trips),
            (["#pragma unroll"], "0", trips, trips),
            ([], "0", trips, trips),
            ([f"#pragma unroll {pragma}"], "0", trips, trips),
            ([], "0", "n", self.rounds),
            ([f"#pragma unroll {pragma}"], "0", "n", self.rounds),
            ([], "t % 3", trips, trips),
        ])
        return [*pragmas, f"for (int {counter} = {start}; {counter} < {end}; ++{counter}) {{"], Term(counter, limit - 1)

    def statement(self, targets: list[tuple[Array, bool]], counters: list[Term], depth: int = 0) -> list[str]:
        rng = self.rng

        def body(inner: list[Term]) -> list[str]:
            count = rng.choice([1, 1, 2])
            return ["  " + line for _ in range(count) for line in self.statement(targets, inner, depth + 1)]

        shape = rng.random() if depth < 2 else 1
        if shape < 0.35:
            head, counter = self.loop(f"k{depth}")
            return [*head, *body([*counters, counter]), "}"]
        if shape < 0.6:
            lines = [f"if ({self.predicate(counters)}) {{", *body(counters)]
            return [*lines, *(["} else {", *body(counters)] if rng.random() < 0.3 else []), "}"]
        array, store = rng.choice(targets)
        return [self.access(array, counters, store)]

    def text(self) -> str:
        rng, body = self.rng, []
        for array in self.shared:
            body += self.statement([(array, True)], [])
        body.append("__syncthreads();")
        for array in self.shared:
            body += self.statement([(array, False)], [])
        for _ in range(2):
            body += self.statement([(self.source, False), (self.target, True), (rng.choice(self.shared), False)], [])
        restrict = rng.choice(["", " __restrict__"])
        lines = [
            *(f"__shared__ {array.element} {array.name}[{array.used}];" for array in self.shared),
            "const int t = threadIdx.y * blockDim.x + threadIdx.x, g = gather[t];",
            "float sum = g;",
            *body,
            "sums[blockIdx.x * 128 + t] = sum;",
        ]
        parameters = f"const {self.source.element}*{restrict} in, {self.target.element}*{restrict} out"
        head = f"__global__ void {self.name}({parameters}, const int* gather, float* sums, int n) {{"
        return "\n".join([head, *("  " + line for line in lines), "}\n"])

    def launch(self) -> str:
        arguments = f"({self.source.element}*)in, ({self.target.element}*)out, gather, sums, {self.rounds}"
        return f"  {self.name}<<<{self.grid}, dim3{self.block}>>>({arguments});"


def program(seed: int, count: int) -> str:
    rng = random.Random(seed)
    # All share one stream of numbers, so a shorter program must draw as many as the recorded one to be a part of it.
    kernels = [Kernel(rng, f"random_{index}") for index in range(max(count, RECORDED_KERNELS))][:count]
    launches = "\n".join(kernel.launch() for kernel in kernels)
    return "\n".join([PRELUDE, *(kernel.text() for kernel in kernels)]) + f"""
int main() {{
  void *in, *out;
  int* gather;
  float* sums;
  cudaMalloc(&in, {GLOBAL_BYTES}), cudaMalloc(&out, {GLOBAL_BYTES}), cudaMalloc(&gather, 512), cudaMalloc(&sums, 1024);
  cudaMemset(in, 0, {GLOBAL_BYTES});
  fill_gather<<<1, 128>>>(gather);
{launches}
  const cudaError_t error = cudaDeviceSynchronize();
  puts(error == cudaSuccess ? "ok" : cudaGetErrorName(error));
  return error != cudaSuccess;
}}
"""


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("seed", type=int)
    parser.add_argument("count", type=int, nargs="?", default=RECORDED_KERNELS)
    options = parser.parse_args()
    print(program(options.seed, options.count), end="")
