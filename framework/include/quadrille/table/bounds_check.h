/// @file
/// The bounds checks of a checked build (QUADRILLE_CHECKED). Other builds contain none.
#pragma once

#include "quadrille/portable.h"

#if defined(QUADRILLE_CHECKED) && defined(__CUDACC__)
#include <cstdio>
#endif

namespace quadrille::detail {

/// Throws an `Error` for an `index` outside [0, `size`). `what` is "row" or "event", and `name` is its container.
[[noreturn]] QD_EXPORT void throwOutOfBounds(const char* what, const char* name, long index, long size);

#ifdef QUADRILLE_CHECKED
static constexpr bool kIsChecked = true;

QD_PORTABLE void checkBounds(const char* what, const char* name, long index, long size) {
  if (index >= 0 && index < size) return;
#ifdef __CUDA_ARCH__
  printf("%s %ld of '%s' is out of bounds: there are %ld\n", what, index, name, size);
  __trap();
#else
  throwOutOfBounds(what, name, index, size);
#endif
}
#else
static constexpr bool kIsChecked = false;
#endif

}  // namespace quadrille::detail
