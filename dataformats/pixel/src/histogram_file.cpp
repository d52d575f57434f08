#include "quadrille/pixel/histogram_file.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <functional>
#include <sstream>

#include "quadrille/core/error.h"
#include "quadrille/core/file_signatures.h"

namespace quadrille::pixel {
namespace {

TextHistograms readHistograms(const std::string& path) {
  TextHistograms histograms;
  std::ifstream file(path);
  int lineNumber = 0;
  for (std::string line; std::getline(file, line);) {
    ++lineNumber;
    std::istringstream fields(line);
    std::string name;
    if (!(fields >> name)) continue;
    std::size_t size = 0;
    TextHistogram histogram{};
    fields >> size >> histogram.min >> histogram.max;
    for (std::int64_t count = 0; fields >> count;) histogram.counts.push_back(count);
    if (!fields.eof() || size == 0 || histogram.counts.size() != size || !histograms.emplace(name, histogram).second) {
      throw Error(fmt::format(
          "{}:{}: invalid histogram '{}': expected a unique name, the count N, two axis limits and N bin contents",
          path, lineNumber, name));
    }
  }
  return histograms;
}

}  // namespace

std::string formatHistograms(const TextHistograms& histograms) {
  std::string text;
  for (const auto& [name, histogram] : histograms) {
    text += fmt::format("{} {} {:g} {:g} {}\n", name, histogram.counts.size(), histogram.min, histogram.max,
                        fmt::join(histogram.counts, " "));
  }
  return text;
}

bool isHistogramFile(const std::string& path) { return readSignature(path) == "cluster_"; }

TextHistograms sumHistogramFiles(const std::vector<std::string>& paths) {
  const auto hasSameBins = [](const auto& a, const auto& b) {
    return a.first == b.first && a.second.min == b.second.min && a.second.max == b.second.max &&
           a.second.counts.size() == b.second.counts.size();
  };
  TextHistograms sum;
  for (const std::string& path : paths) {
    const TextHistograms histograms = readHistograms(path);
    if (sum.empty()) {
      sum = histograms;
      continue;
    }
    if (!std::ranges::equal(sum, histograms, hasSameBins))
      throw Error(fmt::format("{} has different histograms or bins from {}, or is a shard of another run", path,
                              paths.front()));
    for (auto& [name, histogram] : sum)
      std::ranges::transform(histogram.counts, histograms.at(name).counts, histogram.counts.begin(), std::plus());
  }
  std::erase_if(sum, [](const auto& entry) { return entry.first.starts_with(kRunHistogramPrefix); });
  return sum;
}

}  // namespace quadrille::pixel
