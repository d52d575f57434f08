// The names of the files in a directory in the TrackML layout.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace quadrille::csv {

/// Lengths in the files are in mm, and those in tables in cm.
inline constexpr double kMmPerCm = 10;

inline constexpr auto kModuleFileName = "detectors.csv";

/// Returns a name such as "event000000012-hits.csv" for `eventNumber` 12 and `kind` "hits".
std::string getEventFileName(std::uint32_t eventNumber, const std::string& kind);

/// Returns the path of the file `name` in `directory` or, if only that exists, of its gzipped form. Throws an `Error`
/// if neither exists.
std::filesystem::path findFile(const std::filesystem::path& directory, const std::string& name);

/// Returns the numbers of the events in `directory`, in ascending order. Throws an `Error` if there is none.
std::vector<std::uint32_t> listEventNumbers(const std::filesystem::path& directory);

}  // namespace quadrille::csv
