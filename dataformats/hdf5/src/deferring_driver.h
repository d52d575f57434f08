// The HDF5 file driver that defers writes.
#pragma once

#include <hdf5.h>

#include "deferred_writes.h"

namespace quadrille::hdf5 {

/// Returns a file driver for `H5Pset_driver` that passes raw data writes to a `DeferredWrites`, which
/// `H5Fget_vfd_handle` returns.
hid_t getDeferringDriver();

}  // namespace quadrille::hdf5
