// The three element types, and short runs of them that move in one instruction.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

#include "bankshot/bankshot.h"
#include "common/arithmetic.hpp"

namespace bankshot::kernels {

// Calls `body` with a value of the type that `dtype` names.
template <class Body>
void with_16_bit_type(int dtype, const Body& body) {
  dtype == BANKSHOT_F16 ? body(__half{}) : body(__nv_bfloat16{});
}

template <class Body>
void with_type(int dtype, const Body& body) {
  dtype == BANKSHOT_F32 ? body(float{}) : with_16_bit_type(dtype, body);
}

template <class T>
constexpr int vector_elements = vector_bytes / sizeof(T);

template <class T, int count = vector_elements<T>>
struct alignas(sizeof(T) * count) Vector {
  T at[count];
};

// Rounds two floats in one instruction; `low` goes to the lower address.
template <class T>
BANKSHOT_DEVICE uint32_t round_pair(float low, float high) {
  uint32_t bits;
  if constexpr (std::is_same_v<T, __half>) {  // NOLINT(bugprone-branch-clone): the instructions differ
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
  }
  return bits;
}

// The reverse: element 0 or 1 of a pair.
template <class T>
BANKSHOT_DEVICE float widen_from_pair(uint32_t pair, int which) {
  if constexpr (std::is_same_v<T, __half>) {
    return __half2float(__ushort_as_half(static_cast<uint16_t>(pair >> 16 * which)));
  } else {
    return __uint_as_float(which == 0 ? pair << 16 : pair & 0xFFFF0000);
  }
}

// A struct of 16-bit members is copied member by member; the built-in word types stay whole.
template <int bytes>
using Word = std::conditional_t<bytes == 16, uint4, std::conditional_t<bytes == 8, uint2, uint32_t>>;

template <class T, int count>
BANKSHOT_DEVICE Word<sizeof(T) * count> as_word(const Vector<T, count>& vector) {
  Word<sizeof(T) * count> word;
  memcpy(&word, &vector, sizeof word);
  return word;
}

template <class T, int count>
BANKSHOT_DEVICE Vector<T, count> as_vector(Word<sizeof(T) * count> word) {
  Vector<T, count> vector;
  memcpy(static_cast<void*>(&vector), &word, sizeof word);
  return vector;
}

template <int count, class T>
BANKSHOT_DEVICE Vector<T, count> load_aligned(const T* source) {
  return as_vector<T, count>(*reinterpret_cast<const Word<sizeof(T) * count>*>(source));
}

template <class T, int count>
BANKSHOT_DEVICE void store_aligned(T* target, const Vector<T, count>& vector) {
  *reinterpret_cast<Word<sizeof(T) * count>*>(target) = as_word(vector);
}

// Elements [begin, end) of the vector at `source`, which may have any alignment; the others are 0 and are not read.
template <class T>
BANKSHOT_DEVICE Vector<T> load_clipped(const T* source, int64_t begin, int64_t end) {
  constexpr int count = vector_elements<T>;
  if (begin <= 0 && end >= count && misalignment(source, vector_bytes) == 0) return load_aligned<count>(source);
  const int first = max(begin, int64_t{0}), last = max(min(end, int64_t{count}), int64_t{0});
  Vector<T> vector;
#pragma unroll
  for (int i = 0; i < count; ++i) vector.at[i] = i >= first && i < last ? source[i] : T{};
  return vector;
}

// To global memory. Left to itself the compiler takes this store apart, to share it with a narrower branch.
template <class T>
BANKSHOT_DEVICE void store_whole(T* target, const Vector<T>& vector, bool wanted = true) {
  const uint4 word = as_word(vector);
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %5, 0; @p st.global.v4.b32 [%0], {%1, %2, %3, %4}; }" ::"l"(
                   __cvta_generic_to_global(target)),
               "r"(word.x), "r"(word.y), "r"(word.z), "r"(word.w), "r"(static_cast<int>(wanted))
               : "memory");
}

// These two move a 16-bit element of global memory under a predicate, not a branch: once a warp may have diverged, the
// compiler gives up uniform registers for the whole loop around it. An unwanted load gives 0.
template <class T>
BANKSHOT_DEVICE T load_if(bool wanted, const T* source) {
  uint16_t bits = 0;
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.global.b16 %0, [%1]; }"
               : "+h"(bits)
               : "l"(__cvta_generic_to_global(source)), "r"(static_cast<int>(wanted))
               : "memory");
  T element;
  memcpy(static_cast<void*>(&element), &bits, sizeof bits);
  return element;
}

template <class T>
BANKSHOT_DEVICE void store_if(bool wanted, T* target, T element) {
  uint16_t bits = 0;
  memcpy(&bits, &element, sizeof bits);
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %2, 0; @p st.global.b16 [%0], %1; }" ::"l"(__cvta_generic_to_global(target)),
      "h"(bits), "r"(static_cast<int>(wanted))
      : "memory");
}

// Writes elements [begin, end) of `vector` at `target`, which is aligned.
template <class T>
BANKSHOT_DEVICE void store_clipped(T* target, const Vector<T>& vector, int64_t begin, int64_t end) {
  if (begin <= 0 && end >= vector_elements<T>) return store_whole(target, vector);
#pragma unroll
  for (int i = 0; i < vector_elements<T>; ++i) {
    if (i >= begin && i < end) target[i] = vector.at[i];
  }
}

}  // namespace bankshot::kernels
