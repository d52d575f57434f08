#include <catch2/catch.hpp>
#include <iterator>
#include <numeric>
#include <sstream>

#include "support/command.h"
#include "support/files.h"

namespace quadrille::testing {
namespace {

struct Histogram {
  std::string name, heading;
  std::vector<long> counts;
};

std::vector<Histogram> readHistograms(const std::filesystem::path& path) {
  std::vector<Histogram> histograms;
  std::istringstream lines(readFile(path));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    std::string name, skipped;
    fields >> name >> skipped >> skipped >> skipped;
    const std::string heading = line.substr(0, fields.tellg());
    histograms.push_back({name, heading, {std::istream_iterator<long>(fields), {}}});
  }
  return histograms;
}

/// Returns the fraction of entries of the histogram `name` that may be in another bin. It follows from the tolerances
/// of the reconstruction: none in counts, charges and sizes, 0.5 µm in hit positions, 2 % of tracks and 6 % of
/// vertices.
double getTolerance(const std::string& name) {
  if (name.starts_with("vertex")) return 0.06;
  if (name.starts_with("track")) return 0.02;
  return name.starts_with("hit_g") || name == "hit_lx" || name == "hit_ly" ? 0.005 : 0;
}

TEST_CASE("The histograms agree with those of pixeltrack-standalone") {
  const auto data = getTestDataDirectory();
  const TemporaryDirectory directory;
  const auto run = [&] {
    return runQuadrille({"--data", std::filesystem::absolute(data / "cms-ttbar"), "--backend", "cpu", "--histogram"},
                        "cd " + quoteForShell(directory.path()) + ";")
        .status;
  };
  REQUIRE(run() == 0);
  REQUIRE(run() == 0);
  const auto candidate = readHistograms(directory / "histograms_cpu.txt");
  const auto reference = readHistograms(data / "cms-ttbar/reference/histograms.txt");
  REQUIRE(candidate.size() == reference.size());
  for (std::size_t index = 0; index < candidate.size(); ++index) {
    const std::vector<long>&a = candidate[index].counts, &b = reference[index].counts;
    INFO(reference[index].name);
    CHECK(candidate[index].heading == reference[index].heading);
    REQUIRE(a.size() == b.size());
    long surplus = 0, deficit = 0, movedBinCount = 0, cumulativeDifference = 0;
    for (std::size_t bin = 0; bin < a.size(); ++bin) {
      (a[bin] > b[bin] ? surplus : deficit) += std::abs(a[bin] - b[bin]);
      movedBinCount += std::abs(cumulativeDifference += a[bin] - b[bin]);
    }
    const long entryCount = std::accumulate(b.begin(), b.end(), 0L);
    if (reference[index].name == "track_n" || reference[index].name == "vertex_n") {
      CHECK(movedBinCount <= entryCount);  // each event moves by at most one bin on average
    } else {
      CHECK(double(std::max(surplus, deficit)) <= getTolerance(reference[index].name) * double(entryCount));
    }
  }

  directory.write("histograms_cpu.txt", "my notes");
  CHECK(run() == 2);
  CHECK(readFile(directory / "histograms_cpu.txt") == "my notes");
}

}  // namespace
}  // namespace quadrille::testing
