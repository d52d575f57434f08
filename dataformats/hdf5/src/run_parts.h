// Ordering and checking the files that are to be merged.
#pragma once

#include <string>
#include <vector>

#include "quadrille/hdf5/file.h"
#include "quadrille/hdf5/origin.h"

namespace quadrille::hdf5 {

/// The files of one complete run: its shards, or a stopped run and its continuations.
struct RunParts {
  struct Part {
    std::string path;
    InputRange range;
  };

  /// Throws an `Error` unless `paths`, in any order, cover the run exactly once and have the same provenance.
  explicit RunParts(const std::vector<std::string>& paths);

  std::vector<Part> parts;  // in input order
  InputRange range;
  Attributes attributes;  // those of an equivalent single job
};

}  // namespace quadrille::hdf5
