#pragma once

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "operands.cuh"

// Runs forms of PTX instructions on tables of operands, a case to a thread.
//
//   FORMS { FORM(s32, "add.s32 d, s32a, s32b"); }
//   int main(int argc, char** argv) { return conformance::print_digests(argc, argv); }
//
// A form writes `d`, of the type given, and reads the registers named after a kind below and a, b or c. The first 1,024
// cases pair every edge value of a with every one of b. The predicates p and q are free to use.
//
//   PROGRAM [CASES]      a digest of each form's results
//   PROGRAM CASES TEXT   the operands and results of the forms that contain TEXT

// clang-format off
#define EACH_KIND(X)                                                                                  \
  X(b16, integer<16>) X(u16, integer<16>) X(s16, integer<16>) X(u8, integer<16>) X(s8, integer<16>)   \
  X(b32, integer<32>) X(u32, integer<32>) X(s32, integer<32>) X(b64, integer<64>) X(u64, integer<64>) \
  X(s64, integer<64>) X(count, count) X(truth, truth) X(f32, floating<8, 23>) X(f64, floating<11, 52>) \
  X(f16, floating<5, 10>) X(bf16, floating<8, 7>) X(f16x2, pair<5, 10>) X(bf16x2, pair<8, 7>)
// clang-format on

// The register that holds each type.
#define REGISTER_u8 "b16"
#define REGISTER_s8 "b16"
#define REGISTER_b16 "b16"
#define REGISTER_u16 "b16"
#define REGISTER_s16 "b16"
#define REGISTER_f16 "b16"
#define REGISTER_bf16 "b16"
#define REGISTER_b32 "b32"
#define REGISTER_u32 "b32"
#define REGISTER_s32 "b32"
#define REGISTER_f32 "b32"
#define REGISTER_f16x2 "b32"
#define REGISTER_bf16x2 "b32"
#define REGISTER_count "b32"
#define REGISTER_truth "b32"
#define REGISTER_b64 "b64"
#define REGISTER_u64 "b64"
#define REGISTER_s64 "b64"
#define REGISTER_f64 "b64"

// The one list of forms is their code on the device and their text on the host.
#define FORMS __host__ __device__ __forceinline__ void conformance::list_forms([[maybe_unused]] Texts* texts)
#ifdef __CUDA_ARCH__
#define FORM(type, text)                                                             \
  asm volatile("{ .reg ." REGISTER_##type " d; " text "; st.global." REGISTER_##type \
               " [cell], d; }"                                                       \
               "add.u64 cell, cell, pitch;")
#else
#define FORM(type, text) texts->emplace_back(text)
#endif

// `opcode.type d, a`, `opcode.type d, a, b` and `opcode.type d, a, b, c`.
#define UNARY(opcode, type) FORM(type, opcode "." #type " d, " #type "a")
#define BINARY(opcode, type) FORM(type, opcode "." #type " d, " #type "a, " #type "b")
#define TERNARY(opcode, type) FORM(type, opcode "." #type " d, " #type "a, " #type "b, " #type "c")
// For a form that writes p.
#define PREDICATE(text) FORM(b32, text "; selp.b32 d, 1, 0, p")

namespace conformance {

using Texts = std::vector<std::string>;

__host__ __device__ __forceinline__ void list_forms(Texts* texts);

#define LOAD_OPERAND(kind, letter)                                                      \
  asm volatile(".reg ." REGISTER_##kind " " #kind letter "; ld.global." REGISTER_##kind \
               " " #kind letter ", [cell]; add.u64 cell, cell, pitch;");
#define LOAD_KIND(kind, ...) LOAD_OPERAND(kind, "a") LOAD_OPERAND(kind, "b") LOAD_OPERAND(kind, "c")

// The table has a row for each operand and then one for each form, and a column for each case.
__global__ void run_forms(Bits* table, int cases) {
  asm volatile(".reg .b64 cell, pitch; cvta.to.global.u64 cell, %0; mov.b64 pitch, %1;" ::"l"(
                   table + blockIdx.x * blockDim.x + threadIdx.x),
               "l"(cases * sizeof(Bits)));
  EACH_KIND(LOAD_KIND)
  asm volatile(".reg .pred p, q, pa, pb; setp.ne.b32 pa, trutha, 0; setp.ne.b32 pb, truthb, 0;");
  list_forms(nullptr);
}

class Table {
 public:
  explicit Table(int cases) : cases_(cases) {
#define ADD_KIND(kind, ...) add_kind(#kind, __VA_ARGS__);
    EACH_KIND(ADD_KIND)
    list_forms(&forms_);
    cells_.resize((operands_.size() + forms_.size()) * cases);

    const std::size_t bytes = cells_.size() * sizeof(Bits);
    Bits* table = nullptr;
    cudaMalloc(&table, bytes);
    cudaMemcpy(table, cells_.data(), bytes, cudaMemcpyHostToDevice);
    run_forms<<<cases / block, block>>>(table, cases);
    cudaMemcpy(cells_.data(), table, bytes, cudaMemcpyDeviceToHost);
    if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) {
      std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
      std::exit(1);
    }
    cudaFree(table);
  }

  static int cases_in(int argc, char** argv) { return argc > 1 ? std::stoi(argv[1]) / block * block : 2048; }

  int cases() const { return cases_; }
  const Texts& forms() const { return forms_; }
  const Bits* results(std::size_t form) const { return &cells_[(operands_.size() + form) * cases_]; }

  // The rows that a form reads, in the order in which it first names them.
  std::vector<const Bits*> operands(std::size_t form) const {
    std::vector<std::pair<std::size_t, const Bits*>> places;
    places.reserve(operands_.size());
    for (std::size_t row = 0; row < operands_.size(); ++row)
      places.emplace_back(forms_[form].find(" " + operands_[row]), &cells_[row * cases_]);
    std::sort(places.begin(), places.end());
    std::vector<const Bits*> rows;
    for (const auto& [place, row] : places)
      if (place != std::string::npos) rows.push_back(row);
    return rows;
  }

  void print_values(const std::string& text) const {
    for (std::size_t form = 0; form < forms_.size(); ++form) {
      if (forms_[form].find(text) == std::string::npos) continue;
      std::printf("%s\n", forms_[form].c_str());
      const std::vector<const Bits*> rows = operands(form);
      for (int index = 0; index < cases_; ++index) {
        for (const Bits* row : rows) std::printf(" %" PRIx64, row[index]);
        std::printf(" -> %" PRIx64 "\n", results(form)[index]);
      }
    }
  }

 private:
  static constexpr int block = 128;

  void add_kind(const std::string& name, Bits (*make)(Random&, int)) {
    for (const char letter : {'a', 'b', 'c'}) {
      operands_.push_back(name + letter);
      Random random(letter);
      for (int index = 0; index < cases_; ++index) {
        const int edge = letter == 'a' ? index : letter == 'b' ? index / edge_count : static_cast<int>(random() >> 33);
        cells_.push_back(make(random, index < edge_count * edge_count ? edge % edge_count : drawn));
      }
    }
  }

  int cases_;
  Texts operands_, forms_;
  std::vector<Bits> cells_;
};

class Digest {
 public:
  void add(Bits value) {
    state_ = (state_ ^ value) * 0x9e37'79b9'7f4a'7c15;
    state_ ^= state_ >> 29;
  }
  std::uint32_t value() const { return state_ >> 32; }

 private:
  Bits state_ = 1;
};

// `describe(table, form)` prints a form's line.
template <typename Describe>
int report(int argc, char** argv, Describe describe) {
  const Table table(Table::cases_in(argc, argv));
  if (argc > 2)
    table.print_values(argv[2]);
  else
    for (std::size_t form = 0; form < table.forms().size(); ++form) describe(table, form);
  return 0;
}

inline int print_digests(int argc, char** argv) {
  return report(argc, argv, [](const Table& table, std::size_t form) {
    Digest digest;
    for (int index = 0; index < table.cases(); ++index) digest.add(table.results(form)[index]);
    std::printf("%08x %s\n", digest.value(), table.forms()[form].c_str());
  });
}

}  // namespace conformance
