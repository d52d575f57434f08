#include "tune_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "quadrille/core/error.h"
#include "quadrille/module/input_size.h"

namespace quadrille::tools {

po::options_description TuneOptions::createOptions() {
  po::options_description options(kHelpWidth);
  // clang-format off
  options.add_options()
      ("data", po::value(&run.job.dataDirectory)->value_name("DIR"), "directory with detectors.csv (default: the built-in detector of --config)")
      ("volumes", po::value(&volumes)->value_name("ID...")->multitoken(), "the volumes to use (default: all)")
      ("field", bindNumber<double>("field", field, -100, 100), "the magnetic field along z, in tesla")
      ("output", po::value(&outputPath)->value_name("FILE.toml")->required(), "the workflow to write")
      ("force", po::bool_switch(&run.job.replaceFiles), "replace an existing --output file")
      ("config", po::value(&run.config)->value_name("NAME_OR_FILE"), "the workflow to extend (default generic)")
      ("use-truth", po::bool_switch(&usesTruthFiles), "use the events of --data with their truth, and simulate none")
      ("pileup", bindNumber<double>("pileup", pileup, 1, 1000), "the highest pile-up of the simulated events (default 200)")
      ("collisions", bindNumber<std::int64_t>("collisions", collisionCount, 100), "the number of simulated collisions in each sample (default 4000)")
      ("fake-rate", bindNumber<double>("fake-rate", maxFakePercentage, 0, 100), "the fake rate above 1 GeV that the cut on the score allows at that pile-up, in per cent (default 1)")
      ("seed", bindNumber<std::int64_t>("seed", seed, 0, 1e9), "random seed (default 1)");
  // clang-format on
  options.add(run.createExecutionOptions());
  return options;
}

std::vector<std::string> TuneOptions::getSettings() const {
  std::vector<std::string> settings;
  if (!volumes.empty()) settings.push_back(fmt::format("conditions.volumes={}", volumes));
  if (field) settings.push_back(fmt::format("conditions.field={}", *field));
  settings.insert(settings.end(), run.settings.begin(), run.settings.end());
  return settings;
}

RunOptions TuneOptions::getRunOptions(const TuningSample& sample, const std::vector<std::string>& settings) const {
  RunOptions options = run;
  options.settings = getSettings();
  options.settings.insert(options.settings.end(), settings.begin(), settings.end());
  options.alwaysSimulate = !usesTruthFiles;
  options.job.skipEvents = sample.skippedEventCount;
  return sample.simulation.applyTo(options);
}

TuningSamples TuneOptions::chooseSamples() const {
  if (usesTruthFiles) {
    constexpr std::int64_t kMinEventCount = 5, kMaxErrorEventCount = 10;
    const RunOptions options = getRunOptions({}, {});
    const std::int64_t eventCount = countEvents(options.buildWorkflow(), options.buildJobOptions());
    if (eventCount < kMinEventCount)
      throw ConfigurationError(
          fmt::format("--use-truth needs at least {} events, but --data has {}", kMinEventCount, eventCount));
    const std::int64_t fifth = eventCount / 5, trainingCount = eventCount - 2 * fifth;
    return {.errors = {{.eventCount = std::min(trainingCount, kMaxErrorEventCount)}},
            .training = {{{.eventCount = trainingCount}}},
            .cut = {{.eventCount = fifth}, trainingCount},
            .test = {{.eventCount = fifth}, trainingCount + fifth}};
  }

  // The seeds are far from those that users choose, so that no validation repeats these events by chance.
  std::int64_t nextSeed = 1'000'000'000 + 100 * seed;
  const auto simulate = [&](double pileupFraction, double sizeFraction) {
    const double samplePileup = pileupFraction * pileup;
    return TuningSample{
        {.eventCount = std::int64_t(std::ceil(sizeFraction * double(collisionCount) / (samplePileup + 5))),
         .seed = nextSeed++,
         .pileup = samplePileup}};
  };
  TuningSamples samples{.errors = simulate(0.25, 0.4),
                        .training = {simulate(0, 0.3), simulate(0.1, 1), simulate(0.25, 1), simulate(0.5, 1),
                                     simulate(1, 1), simulate(0.25, 0.4), simulate(0.25, 0.4)},
                        .cut = simulate(1, 1),
                        .test = simulate(1, 0.5)};
  // The network must tolerate an imperfect detector.
  samples.training.rbegin()[0].simulation.misalignment = 50;
  samples.training.rbegin()[1].simulation.lostColumnFraction = 0.15;
  return samples;
}

}  // namespace quadrille::tools
