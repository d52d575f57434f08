// The extent of a dataset, and ranges of its rows.
#pragma once

#include <vector>

#include "check.h"

namespace quadrille::hdf5 {

/// Returns the extent of `rowCount` rows that each have `shape`.
inline std::vector<hsize_t> makeExtent(hsize_t rowCount, const std::vector<int>& shape) {
  std::vector<hsize_t> extent{rowCount};
  extent.insert(extent.end(), shape.begin(), shape.end());
  return extent;
}

inline std::vector<hsize_t> readExtent(const Check& check, const Handle& dataset) {
  const Handle space = check.own(H5Dget_space(dataset.id()));
  std::vector<hsize_t> extent(check(H5Sget_simple_extent_ndims(space.id())));
  check(H5Sget_simple_extent_dims(space.id(), extent.data(), nullptr));
  return extent;
}

/// The two dataspaces that `H5Dread` and `H5Dwrite` take.
struct RowSelection {
  RowSelection(const std::string& name, const Handle& dataset, const std::vector<int>& shape, std::int64_t firstRow,
               std::int64_t rowCount) {
    const Check check(name, "cannot select the requested rows");
    const std::vector<hsize_t> extent = makeExtent(rowCount, shape);
    std::vector<hsize_t> start(extent.size());
    start.front() = firstRow;
    fileSpace = check.own(H5Dget_space(dataset.id()));
    check(H5Sselect_hyperslab(fileSpace.id(), H5S_SELECT_SET, start.data(), nullptr, extent.data(), nullptr));
    memorySpace = check.own(H5Screate_simple(int(extent.size()), extent.data(), nullptr));
  }

  Handle memorySpace, fileSpace;
};

}  // namespace quadrille::hdf5
