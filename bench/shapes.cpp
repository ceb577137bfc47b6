#include "shapes.hpp"

#include <array>
#include <cmath>
#include <random>
#include <span>

namespace bankshot::bench {
namespace {

using Shapes = std::vector<GemmShape>;
constexpr int bf16 = BANKSHOT_BF16, automatic = BANKSHOT_PATH_AUTO;
constexpr int by_rows = BANKSHOT_ROW_MAJOR, by_cols = BANKSHOT_COL_MAJOR;

// A weight matrix of n x k.
struct Layer {
  int64_t n, k;
};
constexpr Layer llama_3_8b[] = {{6144, 4096}, {4096, 4096}, {28672, 4096}, {4096, 14336}};
constexpr Layer qwen_2_7b[] = {{4608, 3584}, {37888, 3584}, {3584, 18944}};
constexpr Layer gpt_2[] = {{2304, 768}, {768, 3072}};
using Model = std::span<const Layer>;

Shapes fixed() {
  constexpr int64_t sizes[][3] = {{512, 512, 512},    {1024, 1024, 1024}, {2048, 2048, 2048},  {3000, 3000, 3000},
                                  {4096, 4096, 4096}, {8192, 8192, 8192}, {4096, 14336, 4096}, {4096, 4096, 14336},
                                  {16, 4096, 4096},   {128, 4096, 4096},  {256, 256, 65536},   {4097, 4097, 4097},
                                  {4096, 50257, 768}};
  Shapes shapes;
  for (const int dtype : {BANKSHOT_F16, BANKSHOT_BF16}) {
    for (const auto& [m, n, k] : sizes) shapes.push_back({dtype, m, n, k});
  }
  shapes.push_back({BANKSHOT_F16, 4096, 4096, 4096, BANKSHOT_PATH_MMA});
  shapes.push_back({BANKSHOT_F32, 4096, 4096, 4096});
  shapes.push_back({BANKSHOT_F32, 4096, 4096, 4096, BANKSHOT_PATH_SPLIT});
  shapes.push_back({BANKSHOT_F32, 8192, 8192, 8192, BANKSHOT_PATH_SPLIT});
  shapes.push_back({.dtype = bf16, .m = 8192, .n = 4096, .k = 768, .tail = Tail::swiglu});
  shapes.push_back({.dtype = bf16, .m = 4096, .n = 28672, .k = 4096, .tail = Tail::swiglu});
  return shapes;
}

// Sizes are log-uniform from 64 to 16384. Two shapes in five are multiples of 64, two of 8, and one of nothing.
Shapes drawn() {
  std::mt19937 random(2026);
  Shapes shapes(50);
  for (size_t i = 0; i < shapes.size(); ++i) {
    const int multiple = std::array{64, 8, 64, 8, 1}[i % 5];
    const auto size = [&] { return std::lround(std::exp2(6 + 8 * std::ldexp(random(), -32)) / multiple) * multiple; };
    const auto coin = [&] { return static_cast<int>(random() % 2); };
    shapes[i] = {coin(), size(), size(), size(), automatic, coin(), coin()};
  }
  return shapes;
}

Shapes forward(std::initializer_list<int64_t> token_counts) {
  Shapes shapes;
  for (const int64_t tokens : token_counts) {
    for (const Model model : {Model(llama_3_8b), Model(qwen_2_7b), Model(gpt_2)}) {
      for (const auto& [n, k] : model) shapes.push_back({bf16, tokens, n, k});
    }
  }
  return shapes;
}

// The gradients of a layer's input and of its weights.
Shapes backward() {
  constexpr int64_t tokens = 4096;
  Shapes shapes;
  for (const Model model : {Model(llama_3_8b), Model(gpt_2)}) {
    for (const auto& [n, k] : model) {
      shapes.push_back({bf16, tokens, k, n, automatic, by_rows, by_rows});
      shapes.push_back({bf16, n, k, tokens, automatic, by_cols, by_rows});
    }
  }
  return shapes;
}

Shapes fused() {
  constexpr int64_t sizes[][3] = {
      {4096, 4096, 4096}, {8192, 3072, 768}, {8192, 768, 3072}, {16384, 4096, 1024}, {512, 4096, 1024}};
  Shapes shapes;
  for (const Tail tail : {Tail::bias, Tail::gelu, Tail::residual}) {
    for (const auto& [m, n, k] : sizes) shapes.push_back({.dtype = bf16, .m = m, .n = n, .k = k, .tail = tail});
  }
  return shapes;
}

Shapes batched() {
  constexpr int64_t sizes[][5] = {{96, 1024, 1024, 64, by_cols},  {96, 1024, 64, 1024, by_rows},
                                  {32, 2048, 2048, 128, by_cols}, {64, 128, 1536, 2048, by_cols},
                                  {4096, 64, 64, 64, by_rows},    {16384, 16, 16, 16, by_rows}};
  Shapes shapes;
  for (const auto& [batch, m, n, k, b_layout] : sizes) {
    shapes.push_back({bf16, m, n, k, automatic, by_rows, static_cast<int>(b_layout), batch});
  }
  return shapes;
}

Shapes cubes(int dtype, int b_layout, std::initializer_list<int64_t> sides) {
  Shapes shapes;
  for (const int64_t side : sides) shapes.push_back({dtype, side, side, side, automatic, by_rows, b_layout});
  return shapes;
}

}  // namespace

std::vector<ShapeGroup> gemm_groups() {
  constexpr double careful = 0.06, quick = 0.005;
  return {{"fixed", fixed(), careful},
          {"random", drawn(), quick},
          {"decode", forward({1, 8, 32, 64}), quick},
          {"batch", forward({128, 192, 256, 384, 512, 768}), quick},
          {"prefill", forward({1024, 1536, 2048, 8192}), quick},
          {"backward", backward(), quick},
          {"fused", fused(), quick},
          {"batched", batched(), quick},
          {"small", cubes(bf16, by_cols, {128, 256, 512, 768, 1024, 1536}), quick},
          {"fp32", cubes(BANKSHOT_F32, by_rows, {256, 512, 1024, 2048, 4096}), quick}};
}

}  // namespace bankshot::bench
