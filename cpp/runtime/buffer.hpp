// The core's basic types and constants, and a vector for scratch space.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <new>
#include <span>
#include <utility>
#include <vector>

namespace lexiclique {

using std::size_t;
using Index = std::uint32_t;  // a row, a case or a vertex
using Indices = std::span<const Index>;

constexpr size_t kCacheLine = 64;  // bytes
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Allocates on cache lines, and leaves elements unset unless a value is given.
template <class T>
struct ScratchAllocator {
  using value_type = T;

  ScratchAllocator() = default;
  template <class U>
  ScratchAllocator(const ScratchAllocator<U>&) {}

  // Aligned by hand: the aligned operator new misses the C library's per-thread cache.
  T* allocate(size_t count) {
    auto* block = static_cast<unsigned char*>(::operator new(count * sizeof(T) + kCacheLine));
    const size_t shift = kCacheLine - reinterpret_cast<std::uintptr_t>(block) % kCacheLine;
    block[shift - 1] = static_cast<unsigned char>(shift);
    return reinterpret_cast<T*>(block + shift);
  }
  void deallocate(T* items, size_t) {
    auto* aligned = reinterpret_cast<unsigned char*>(items);
    ::operator delete(aligned - aligned[-1]);
  }
  template <class U>
  void construct(U* place) {
    ::new (place) U;
  }
  bool operator==(const ScratchAllocator&) const = default;
};

template <class T>
using Buffer = std::vector<T, ScratchAllocator<T>>;

constexpr size_t ceil_div(size_t a, size_t b) { return (a + b - 1) / b; }

}  // namespace lexiclique
