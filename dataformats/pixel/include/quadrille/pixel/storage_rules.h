/// @file
/// The rules for pixel tables that are written to or read from an output file.
#pragma once

#include "quadrille/portable.h"

namespace quadrille {

struct StorageRules;

namespace pixel {

/// Returns the checks of stored digis, hits, candidates and tracks, the conditions files, and the update of hit
/// positions.
QD_EXPORT const StorageRules& getStorageRules();

}  // namespace pixel
}  // namespace quadrille
