// Loads and stores of global memory that say which caches to use. Header only; C++17.
//
// T is any type that can be copied as bytes. It moves in words as wide as its alignment, up to 16 bytes, so a 32-byte
// vector takes two instructions. The hints choose caches: they do not order accesses between threads.
#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>

namespace bankshot {
namespace detail {

// Inline PTX takes only string literals, hence macros. A word narrower than a uint4 lies in its first bytes.
// The memory clobber keeps a hinted access in order with the same thread's plain ones.
// clang-format off
#define BANKSHOT_HINTED_LOAD(Name, op)                                                                              \
  struct Name {                                                                                                     \
    template <std::size_t bytes>                                                                                    \
    static __device__ __forceinline__ void move(std::size_t at, uint4& w) {                                         \
      if constexpr (bytes == 1) asm volatile(op ".u8 %0, [%1];" : "=r"(w.x) : "l"(at) : "memory");                  \
      if constexpr (bytes == 2) asm volatile(op ".u16 %0, [%1];" : "=r"(w.x) : "l"(at) : "memory");                 \
      if constexpr (bytes == 4) asm volatile(op ".u32 %0, [%1];" : "=r"(w.x) : "l"(at) : "memory");                 \
      if constexpr (bytes == 8)                                                                                     \
        asm volatile(op ".v2.u32 {%0, %1}, [%2];" : "=r"(w.x), "=r"(w.y) : "l"(at) : "memory");                     \
      if constexpr (bytes == 16)                                                                                    \
        asm volatile(op ".v4.u32 {%0, %1, %2, %3}, [%4];"                                                           \
                     : "=r"(w.x), "=r"(w.y), "=r"(w.z), "=r"(w.w) : "l"(at) : "memory");                            \
    }                                                                                                               \
  }
#define BANKSHOT_HINTED_STORE(Name, op)                                                                             \
  struct Name {                                                                                                     \
    template <std::size_t bytes>                                                                                    \
    static __device__ __forceinline__ void move(std::size_t at, const uint4& w) {                                   \
      if constexpr (bytes == 1) asm volatile(op ".u8 [%0], %1;" :: "l"(at), "r"(w.x) : "memory");                   \
      if constexpr (bytes == 2) asm volatile(op ".u16 [%0], %1;" :: "l"(at), "r"(w.x) : "memory");                  \
      if constexpr (bytes == 4) asm volatile(op ".u32 [%0], %1;" :: "l"(at), "r"(w.x) : "memory");                  \
      if constexpr (bytes == 8)                                                                                     \
        asm volatile(op ".v2.u32 [%0], {%1, %2};" :: "l"(at), "r"(w.x), "r"(w.y) : "memory");                       \
      if constexpr (bytes == 16)                                                                                    \
        asm volatile(op ".v4.u32 [%0], {%1, %2, %3, %4};"                                                           \
                     :: "l"(at), "r"(w.x), "r"(w.y), "r"(w.z), "r"(w.w) : "memory");                                \
    }                                                                                                               \
  }
// clang-format on

BANKSHOT_HINTED_LOAD(LoadCa, "ld.global.ca");
BANKSHOT_HINTED_LOAD(LoadCg, "ld.global.cg");
BANKSHOT_HINTED_STORE(StoreCg, "st.global.cg");
BANKSHOT_HINTED_STORE(StoreWt, "st.global.wt");

#undef BANKSHOT_HINTED_LOAD
#undef BANKSHOT_HINTED_STORE

template <class T>
struct Hinted {
  // Not is_trivially_copyable, which half2 fails.
  static_assert(std::is_trivially_destructible_v<T>, "a cache-hinted access copies its type as bytes");

  using Value = T;
  static constexpr std::size_t word_bytes = alignof(T) < sizeof(uint4) ? alignof(T) : sizeof(uint4);

  template <class Load>
  static __device__ __forceinline__ T load(const T* address) {
    T value;
#pragma unroll
    for (std::size_t offset = 0; offset < sizeof(T); offset += word_bytes) {
      uint4 word;
      Load::template move<word_bytes>(__cvta_generic_to_global(address) + offset, word);
      memcpy(reinterpret_cast<char*>(&value) + offset, &word, word_bytes);
    }
    return value;
  }

  template <class Store>
  static __device__ __forceinline__ void store(T* address, const T& value) {
#pragma unroll
    for (std::size_t offset = 0; offset < sizeof(T); offset += word_bytes) {
      uint4 word{};
      memcpy(&word, reinterpret_cast<const char*>(&value) + offset, word_bytes);
      Store::template move<word_bytes>(__cvta_generic_to_global(address) + offset, word);
    }
  }
};

// The address alone decides T, and the value converts to it as in an assignment.
template <class T>
using ValueFor = typename Hinted<T>::Value;

}  // namespace detail

// Loads through L1 and L2, and leaves the data in both.
template <class T>
__device__ __forceinline__ T ldca(const T* address) {
  return detail::Hinted<T>::template load<detail::LoadCa>(address);
}

// Loads from L2, past L1.
template <class T>
__device__ __forceinline__ T ldcg(const T* address) {
  return detail::Hinted<T>::template load<detail::LoadCg>(address);
}

// Stores to L2, past L1.
template <class T>
__device__ __forceinline__ void stcg(T* address, const detail::ValueFor<T>& value) {
  detail::Hinted<T>::template store<detail::StoreCg>(address, value);
}

// Stores through L2 to system memory, if that is where the address lies.
template <class T>
__device__ __forceinline__ void stwt(T* address, const detail::ValueFor<T>& value) {
  detail::Hinted<T>::template store<detail::StoreWt>(address, value);
}

}  // namespace bankshot
