/// @file
/// Selects the host implementation of `labelTrees`. Include quadrille/label_trees.h instead of this header.
#pragma once

#ifdef __CUDACC__
#error "nvcc reached the host backend: the include directories of Quadrille::cuda must precede all others"
#endif

#include "quadrille/host/label_trees.h"
