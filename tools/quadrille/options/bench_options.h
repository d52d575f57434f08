// The options of `quadrille bench`.
#pragma once

#include "benchmark/benchmark_runner.h"
#include "run_options.h"

namespace quadrille::tools {

struct BenchOptions {
  /// Parses `arguments` into this object. Returns false after printing the help. Throws a `ConfigurationError`.
  bool parse(const Arguments& arguments);
  /// Throws a `ConfigurationError` for errors that would otherwise appear only during or after the benchmark.
  void validate() const;
  /// Returns every combination of the scanned values, those with MPS last. Throws a `ConfigurationError` for a wrong
  /// `mps`.
  std::vector<benchmark::ScanPoint> listPoints() const;

  RunOptions run;
  benchmark::BenchmarkSettings settings;
  std::array<std::vector<int>, benchmark::kAxisCount> axes{{{1}}};
  std::string mps = "off", csvPath, jsonPath, plotPath;
};

}  // namespace quadrille::tools
