/// @file
/// Selects the host implementation of the searches. Include quadrille/search.h instead of this header.
#pragma once

#ifdef __CUDACC__
#error "nvcc reached the host backend: the include directories of Quadrille::cuda must precede all others"
#endif

#include "quadrille/host/search.h"
#include "quadrille/host/search_matches.h"
#include "quadrille/host/team.h"
