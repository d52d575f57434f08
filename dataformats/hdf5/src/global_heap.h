// A bounds-checked reader of HDF5's global heap.
#pragma once

#include <optional>
#include <string>

#include "check.h"

namespace quadrille::hdf5 {

/// Reads the one variable-length text of `attribute` with bounds checks, which libhdf5 lacks for the global heap.
/// Returns nothing if the heap is damaged. The file must be open for reading only.
std::optional<std::string> readHeapText(const Check& check, hid_t attribute);

}  // namespace quadrille::hdf5
