// Compares the results with those of pixeltrack-standalone on the same events. That program resolves the fishbone and
// the first round of duplicate removal in loop order, so a few tracks differ.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "pixel_jobs.h"

namespace quadrille::testing {
namespace {

using namespace pixel;

std::vector<CsvRow> filterRows(std::vector<CsvRow> rows, const std::string& column, const std::string& value) {
  std::erase_if(rows, [&](const CsvRow& row) { return row.at(column) != value; });
  return rows;
}

/// Compares `hits` with `reference`, and returns the row in `hits` of each reference hit.
std::vector<int> matchHits(const Rows<const Hits>& hits, const std::vector<CsvRow>& reference) {
  REQUIRE(hits.size() == std::ssize(reference));
  std::vector<int> matchedRows;
  int mismatchCount = 0;
  double maxDistance = 0, maxVarianceError = 0;
  for (const CsvRow& hit : reference) {
    const auto [begin, end] =
        std::equal_range(hits->module.data, hits->module.data + hits.size(), hit.integer("module"));
    std::vector<int> rows(end - begin);
    std::ranges::iota(rows, begin - hits->module.data);
    REQUIRE(!rows.empty());
    const auto getDistance = [&, x = hit.number("x"), y = hit.number("y"), z = hit.number("z")](int row) {
      return std::hypot(hits->x[row] - x, hits->y[row] - y, hits->z[row] - z);
    };
    const int row = *std::ranges::min_element(rows, [&](int a, int b) { return getDistance(a) < getDistance(b); });
    matchedRows.push_back(row);
    mismatchCount += int(hits->charge[row] != hit.integer("charge") || hits->sizeX[row] != hit.integer("size_x") ||
                         hits->sizeY[row] != hit.integer("size_y"));
    maxDistance =
        std::max({maxDistance, getDistance(row),
                  std::hypot(hits->localX[row] - hit.number("local_x"), hits->localY[row] - hit.number("local_y"))});
    maxVarianceError = std::max({maxVarianceError, std::abs(hits->varX[row] / hit.number("var_x") - 1),
                                 std::abs(hits->varY[row] / hit.number("var_y") - 1)});
  }
  CHECK(std::set(matchedRows.begin(), matchedRows.end()).size() == matchedRows.size());
  CHECK(mismatchCount == 0);
  CHECK(maxDistance < 0.5e-4);
  CHECK(maxVarianceError < 1e-6);
  return matchedRows;
}

TrackHits translateHits(const CsvRow& candidate, const std::vector<int>& matchedRows) {
  TrackHits hits{};
  for (int i = 0; i < kMaxTrackHits; ++i) {
    const int referenceRow = candidate.integer("hit" + std::to_string(i));
    hits[i] = referenceRow < 0 ? -1 : matchedRows[referenceRow];
  }
  return hits;
}

double computePercentile99(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() * 99 / 100);
}

void compareTracks(const Rows<const Tracks>& tracks, const std::vector<CsvRow>& reference,
                   const std::vector<int>& matchedRows) {
  std::map<TrackHits, int> byHits;
  for (int row = 0; row < tracks.size(); ++row) byHits[tracks->hits[row]] = row;

  std::map<std::string, std::vector<double>> deviations;
  for (const CsvRow& track : reference) {
    const auto match = byHits.find(translateHits(track, matchedRows));
    if (match == byHits.end()) continue;
    const int row = match->second;
    const auto recordDeviation = [&](const char* name, float value, int diagonal) {
      deviations[name].push_back(std::abs(value - track.number(name)) / std::sqrt(tracks->covariance[row][diagonal]));
    };
    recordDeviation("phi", tracks->phi[row], 0);
    recordDeviation("tip", tracks->tip[row], 5);
    recordDeviation("q_over_pt", tracks->qOverPt[row], 9);
    recordDeviation("cot_theta", tracks->cotTheta[row], 12);
    recordDeviation("zip", tracks->zip[row], kZipVariance);
    deviations["chi2"].push_back(std::abs(tracks->chi2[row] - track.number("chi2")) / (1 + track.number("chi2")));
    deviations["var_zip"].push_back(std::abs(tracks->covariance[row][kZipVariance] / track.number("var_zip") - 1));
  }
  CHECK(double(deviations["phi"].size()) >= 0.98 * double(std::max<std::size_t>(reference.size(), tracks.size())));
  for (const auto& [name, values] : deviations) {
    INFO(name);
    CHECK(computePercentile99(values) < 0.05);
  }
}

void compareVertices(const Rows<const Vertices>& vertices, const std::vector<CsvRow>& reference) {
  const std::vector<float> zValues = copyValues(vertices, vertices->z);
  const auto matchCount = std::ranges::count_if(reference, [&](const CsvRow& vertex) {
    return std::ranges::any_of(zValues, [&](float z) { return std::abs(z - vertex.number("z")) < 50e-4; });
  });
  CHECK(std::abs(vertices.size() - std::ssize(reference)) <= 1);
  CHECK(double(matchCount) >= 0.94 * double(reference.size()));
  // The reference gives a high-pT track of event 0 the wrong charge, and so rejects it. Quadrille keeps that track,
  // which moves its vertex to row 0.
  const auto leadingRow =
      std::ranges::min_element(zValues, {}, [&](float z) { return std::abs(z - reference.at(0).number("z")); }) -
      zValues.begin();
  CHECK(leadingRow <= 1);
  CHECK(vertices->sumPt2[leadingRow] == Approx(reference.at(0).number("sum_pt2")).epsilon(0.05));
  CHECK(std::is_sorted(vertices->sumPt2.data, vertices->sumPt2.data + vertices.size(), std::greater{}));
}

TEST_CASE("Hits, candidates, tracks and vertices agree with the reference") {
  const auto data = getTestDataDirectory();
  const std::filesystem::path directory = data / "cms-ttbar/reference";
  JobOptions options = makeCmsOptions(GENERATE(from_range(getBackends())), data);
  options.maxEvents = 2;

  Workflow workflow = loadBuiltInWorkflow("triplets");
  addCallbackSink<Hits, Candidates, Tracks, Vertices>(
      workflow,
      [&](const Event& event, const auto& hits, const auto& candidates, const auto& tracks, const auto& vertices) {
        const auto readReference = [&](const char* file) {
          return filterRows(readCsv(directory / file), "event", std::to_string(event.inputIndex()));
        };
        const std::vector<int> matchedRows = matchHits(hits, readReference("hits.csv"));
        const std::vector<CsvRow> referenceCandidates = readReference("candidates.csv");
        const std::vector<TrackHits> actual = copyValues(candidates, candidates->hits);
        REQUIRE(std::is_sorted(actual.begin(), actual.end()));
        const auto commonCount = std::ranges::count_if(referenceCandidates, [&](const CsvRow& candidate) {
          return std::binary_search(actual.begin(), actual.end(), translateHits(candidate, matchedRows));
        });
        CHECK(double(actual.size()) == Approx(referenceCandidates.size()).epsilon(0.012));
        CHECK(double(commonCount) > 0.98 * double(referenceCandidates.size()));
        compareTracks(tracks, filterRows(referenceCandidates, "quality", "2"), matchedRows);
        compareVertices(vertices, readReference("vertices.csv"));
      });
  CHECK(runJob(workflow, options).eventCount == 2);
}

TEST_CASE("Both workflows give the reference's counts in every event") {
  const auto data = getTestDataDirectory();
  const std::string name = GENERATE("triplets", "quadruplets");
  const auto counts =
      filterRows(readCsv(data / "cms-ttbar/reference/counts.csv"), "setting", name == "triplets" ? "default" : name);

  Workflow workflow = loadBuiltInWorkflow(name);
  addCallbackSink<Digis, Clusters, Candidates, Tracks, Vertices>(
      workflow, [&](const Event& event, const auto& digis, const auto& clusters, const auto& candidates,
                    const auto& tracks, const auto& vertices) {
        INFO(name << ", event " << event.inputIndex());
        const CsvRow& expected = counts.at(event.inputIndex());
        CHECK(*digis->words == expected.integer("words"));
        CHECK(*digis->modules == expected.integer("modules"));
        CHECK(clusters.size() == expected.integer("clusters"));
        CHECK(candidates.size() == Approx(expected.number("candidates")).epsilon(0.012));
        CHECK(tracks.size() == Approx(expected.number("tracks")).epsilon(0.015));
        CHECK(std::abs(vertices.size() - expected.integer("vertices")) <= 1);
      });
  CHECK(runJob(workflow, makeCmsOptions(GENERATE(from_range(getBackends())), data)).eventCount == 7);
}

}  // namespace
}  // namespace quadrille::testing
