#include "regression.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace quadrille::report {

namespace {

// With about 25 scalar metrics and 550 bins, these thresholds make false positives between independent samples rare.
constexpr double kScalarSigmas = 3.5, kBinSigmas = 4.5;
constexpr int kMinEntryCount = 50;  // with fewer, the errors are not Gaussian

/// Positive if `current` is worse than `baseline`.
double computeDegradation(Polarity polarity, double baseline, double current) {
  switch (polarity) {
    case Polarity::higherIsBetter:
      return baseline - current;
    case Polarity::lowerIsBetter:
      return current - baseline;
    case Polarity::oneIsBest:
      return std::abs(current - 1) - std::abs(baseline - 1);
    case Polarity::neutral:
      break;
  }
  return 0;
}

void compareMetric(const std::string& name, const Metric& current, const Metric& baseline,
                   std::vector<std::string>& regressions) {
  for (std::size_t bin = 0; bin < current.bins.size(); ++bin) {
    const Measurement& before = baseline.bins[bin];
    const Measurement& after = current.bins[bin];
    if (before.entryCount < kMinEntryCount || after.entryCount < kMinEntryCount) continue;
    const double sigmas =
        computeDegradation(current.polarity, before.value, after.value) / std::hypot(before.error, after.error);
    if (!(sigmas > (current.isScalar() ? kScalarSigmas : kBinSigmas))) continue;
    const std::string binRange = current.isScalar() ? ""
                                                    : fmt::format(", {} from {:.3g} to {:.3g}", current.axis.label,
                                                                  current.axis.edges[bin], current.axis.edges[bin + 1]);
    regressions.push_back(fmt::format("{}: {}{}: {} → {}{}{} ({:.1f}σ)", name, current.title, binRange,
                                      toString(before), toString(after), current.unit.empty() ? "" : " ", current.unit,
                                      sigmas));
  }
}

}  // namespace

const ConfigurationResult* findBaselineConfiguration(const Results& baseline, const std::string& name,
                                                     std::size_t configurationCount) {
  for (const auto& configuration : baseline.configurations) {
    if (configuration.name == name || (configurationCount == 1 && baseline.configurations.size() == 1))
      return &configuration;
  }
  return nullptr;
}

std::vector<std::string> findRegressions(const Results& current, const Results& baseline) {
  std::vector<std::string> regressions;
  for (const auto& configuration : current.configurations) {
    const ConfigurationResult* reference =
        findBaselineConfiguration(baseline, configuration.name, current.configurations.size());
    if (reference == nullptr) continue;
    for (const Metric& metric : configuration.metrics) {
      const Metric* baselineMetric = reference->findMetric(metric.id);
      if (baselineMetric != nullptr && baselineMetric->axis.edges == metric.axis.edges)
        compareMetric(configuration.name, metric, *baselineMetric, regressions);
    }
  }
  return regressions;
}

std::vector<std::string> findInsufficientMetrics(const Results& current, const Results& baseline) {
  std::vector<std::string> lines;
  for (const auto& configuration : current.configurations) {
    const ConfigurationResult* reference =
        findBaselineConfiguration(baseline, configuration.name, current.configurations.size());
    if (reference == nullptr) continue;
    bool isAnyComparable = false;
    for (const Metric& metric : configuration.metrics) {
      const Metric* baselineMetric = reference->findMetric(metric.id);
      if (baselineMetric == nullptr || !metric.isScalar() || !baselineMetric->isScalar() ||
          metric.polarity == Polarity::neutral)
        continue;
      const auto entryCount = metric.bins.front().entryCount,
                 baselineEntryCount = baselineMetric->bins.front().entryCount;
      isAnyComparable = isAnyComparable || std::min(entryCount, baselineEntryCount) >= kMinEntryCount;
      if (entryCount >= kMinEntryCount || baselineEntryCount < kMinEntryCount) continue;
      lines.push_back(fmt::format("{}: {} has {} entries, expected at least {}", configuration.name, metric.title,
                                  entryCount, kMinEntryCount));
    }
    if (!isAnyComparable)
      lines.push_back(fmt::format("{}: no metric has {} entries in both runs", configuration.name, kMinEntryCount));
  }
  return lines;
}

}  // namespace quadrille::report
