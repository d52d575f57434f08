/// @file
/// Selects the CUDA implementation of `labelTrees`. This directory precedes the framework's, which has a header of the
/// same name, on the include path of nvcc.
#pragma once

#include "quadrille/cuda/label_trees.cuh"
