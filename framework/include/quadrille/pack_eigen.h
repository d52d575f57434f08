/// @file
/// Makes `Floats` a scalar type of Eigen. In a kernel, use only fixed-size arithmetic and inverses up to 4 × 4: larger
/// inverses use Eigen's decompositions, which are host code.
#pragma once

#include <Eigen/Core>
#include <Eigen/LU>

#include "quadrille/pack.h"

#ifndef __CUDACC__
/// @cond
template <>
struct Eigen::NumTraits<quadrille::Floats> : Eigen::NumTraits<float> {
  using Real = quadrille::Floats;
  using NonInteger = quadrille::Floats;
  using Literal = quadrille::Floats;
  using Nested = quadrille::Floats;
};
/// @endcond
#endif
