/// @file
/// Selects the CUDA implementation of the searches. This directory precedes the framework's, which has a header of the
/// same name, on the include path of nvcc.
#pragma once

#include "quadrille/cuda/search.cuh"
#include "quadrille/cuda/search_matches.cuh"
