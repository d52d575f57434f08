// The options of `quadrille tune`, and the samples of events that they select.
#pragma once

#include "sample_options.h"

namespace quadrille::tools {

/// The events of one job: simulated as `simulation` says, or consecutive events of the data directory.
struct TuningSample {
  SampleOptions simulation;
  std::int64_t skippedEventCount = 0;
};

/// No event of `test` is in another sample.
struct TuningSamples {
  TuningSample errors;                 ///< for the errors of the fit
  std::vector<TuningSample> training;  ///< for the network
  TuningSample cut;                    ///< for the cut on the score
  TuningSample test;
};

struct TuneOptions {
  /// Returns the options. They store their values in this object, which must outlive the parsing.
  po::options_description createOptions();
  /// Returns --volumes, --field and --set as assignments in the format of --set.
  std::vector<std::string> getSettings() const;
  /// Returns the options of a job over `sample`, with `settings` after those of `getSettings`.
  RunOptions getRunOptions(const TuningSample& sample, const std::vector<std::string>& settings) const;
  /// Throws a `ConfigurationError` if `usesTruthFiles`, and the data directory has too few events.
  TuningSamples chooseSamples() const;

  RunOptions run{.config = "generic"};
  std::vector<int> volumes;
  std::optional<double> field;
  std::string outputPath;
  bool usesTruthFiles = false;
  double pileup = 200, maxFakePercentage = 1;
  std::int64_t collisionCount = 4000, seed = 1;
};

}  // namespace quadrille::tools
