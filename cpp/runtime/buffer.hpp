// The core's basic types: an index, and a vector for scratch space.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <utility>
#include <vector>

namespace lexiclique {

using std::size_t;
using Index = std::uint32_t;  // a row, a case or a vertex
using Indices = std::span<const Index>;

// Allocates on cache lines, and leaves elements unset unless a value is given.
template <class T>
struct ScratchAllocator {
  using value_type = T;
  static constexpr size_t kLine = 64;

  ScratchAllocator() = default;
  template <class U>
  ScratchAllocator(const ScratchAllocator<U>&) {}

  // Aligned by hand: the aligned operator new misses the C library's per-thread cache.
  T* allocate(size_t count) {
    auto* block = static_cast<unsigned char*>(::operator new(count * sizeof(T) + kLine));
    const size_t shift = kLine - reinterpret_cast<std::uintptr_t>(block) % kLine;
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
