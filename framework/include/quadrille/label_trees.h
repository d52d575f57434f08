/// @file
/// `labelTrees`, a block step that numbers the sets of union_find.h. host/label_trees.h documents it.
#pragma once

#include "quadrille/kernel_backend/label_trees.h"
#include "quadrille/kernels.h"
