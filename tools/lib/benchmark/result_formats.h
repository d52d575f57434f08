// The JSON and CSV files that `quadrille bench` writes.
#pragma once

#include "gpus.h"
#include "point_result.h"

namespace quadrille::benchmark {

/// Pairs of key and value that describe the machine and the command of a scan.
using ScanMetadata = std::vector<std::pair<std::string, std::string>>;

/// Returns the date and a description of this machine, including `gpus` and `driverVersion`.
ScanMetadata describeMachine(const std::vector<Gpu>& gpus, const std::string& driverVersion);

/// Joins `arguments` into a shell command line, with quotes where they are needed.
std::string formatCommand(const std::vector<std::string>& arguments);

/// Returns a JSON document with `metadata`, and each of `results` with its runs.
std::string toJson(const std::vector<PointResult>& results, const ScanMetadata& metadata);
/// Returns a header line and one row for each of `results`. The last columns are `metadata`.
std::string toCsv(const std::vector<PointResult>& results, const ScanMetadata& metadata);

}  // namespace quadrille::benchmark
