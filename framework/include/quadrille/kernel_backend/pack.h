/// @file
/// Selects the host implementation of packs. Include quadrille/pack.h instead of this header.
#pragma once

#ifdef __CUDACC__
#error "nvcc reached the host backend: the include directories of Quadrille::cuda must precede all others"
#endif

#include "quadrille/host/pack.h"
