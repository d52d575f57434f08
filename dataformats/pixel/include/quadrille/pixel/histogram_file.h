/// @file
/// The histogram file of pixeltrack-standalone. A line is `name bins+2 min max underflow count… overflow`.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "quadrille/portable.h"

namespace quadrille::pixel {

struct TextHistogram {
  double min, max;
  std::vector<std::int64_t> counts;  // from underflow to overflow
};

using TextHistograms = std::map<std::string, TextHistogram>;  // keyed by name

/// A shard's file has an empty histogram whose name is this prefix plus a hash of its run, so that shards of different
/// runs cannot be summed.
inline constexpr auto kRunHistogramPrefix = "run_";

/// Returns the text of a file that contains `histograms`.
QD_EXPORT std::string formatHistograms(const TextHistograms& histograms);
/// Returns whether `path` is a regular file that starts with the name of the first standard histogram.
QD_EXPORT bool isHistogramFile(const std::string& path);
/// Returns the sum of the histogram files at `paths`. Throws `Error` if a file is malformed, or if its histogram names
/// or bins differ from those of the first file.
QD_EXPORT TextHistograms sumHistogramFiles(const std::vector<std::string>& paths);

}  // namespace quadrille::pixel
