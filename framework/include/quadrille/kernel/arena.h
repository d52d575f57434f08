/// @file
/// `Arena`, the allocator of the scratch memory of a block.
#pragma once

#include <cstddef>

#include "quadrille/portable.h"

namespace quadrille {

/// A bump allocator for the arrays of a work struct. See `Block::with`.
struct Arena {
#ifdef __CUDACC__
  static constexpr std::size_t kAlignment = 16;
#else
  static constexpr std::size_t kAlignment = 64;  // so that no vector spans two cache lines
#endif

  /// Returns an uninitialised array of `count` elements.
  template <class T>
  QD_PORTABLE T* take(int count) {
    T* array = reinterpret_cast<T*>(base + usedBytes);
    usedBytes += (count * sizeof(T) + kAlignment - 1) / kAlignment * kAlignment;
    return array;
  }

  std::byte* base;
  std::size_t usedBytes = 0;
};

}  // namespace quadrille
