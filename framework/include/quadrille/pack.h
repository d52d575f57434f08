/// @file
/// `forEachPack`, which vectorises long floating-point computations over many items.
///
///     forEachPack(batch, name, items, body(pack))
///
/// `body` gathers its inputs into `Floats` with `pack.load`, `loadFour` or `fill`, computes on them as on floats, with
/// `math::choose` for branches, and stores the results with `pack.each`, `eachWhere` or `append`. On a GPU a pack is
/// one item; on the host it fills a vector register. host/pack.h documents each function. With pack_eigen.h, `Floats`
/// can be the scalar type of Eigen's fixed-size matrices.
#pragma once

#include "quadrille/kernel_backend/pack.h"
#include "quadrille/kernels.h"
