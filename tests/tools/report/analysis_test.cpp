#include "report/analysis.h"

#include <catch2/catch.hpp>
#include <numbers>
#include <random>
#include <sstream>

#include "report/regression.h"
#include "report/report.h"

namespace quadrille::report {
namespace {

using Catch::Contains;
constexpr int kNone = EventRecord::kNone;

/// Returns an event with one primary particle of 2 GeV for each entry of `collisionByParticle`.
EventRecord makeEvent(const std::vector<int>& collisionByParticle) {
  EventRecord event{.collisionZ = {0, 0.05F, 3}};
  for (const int collision : collisionByParticle) {
    event.particles.push_back(
        {.state = {3.14F, 0, 0.5F, 0, 0}, .pt = 2, .collision = collision, .layerCount = 4, .isPrimary = true});
  }
  return event;
}

EventRecord::Track makeTrack(int particle, int vertex) {
  return {.state = {-3.14F, 0.002F, 0.5F, 0, 0},
          .variance = {1e-4F, 1e-6F, 1, 1, 1},
          .pt = 2,
          .hitCount = particle == kNone ? 3 : 4,
          .vertex = vertex,
          .particle = particle};
}

TEST_CASE("The metrics of a synthetic event have their known values") {
  EventRecord event = makeEvent({0, 0, 0, 1, 1, 1, 2, 2, 2, 2});
  event.vertices = {{.z = 0.01F, .zError = 0.005F, .collision = 0}, {.z = 5, .zError = 1, .collision = kNone}};
  for (const int particle : {0, 1, 2, 3, 4}) event.tracks.push_back(makeTrack(particle, 0));
  event.tracks.push_back(makeTrack(6, 1));          // its vertex is too far from its collision
  event.tracks.push_back(makeTrack(0, kNone));      // a duplicate
  event.tracks.push_back(makeTrack(kNone, kNone));  // a fake
  Analysis analysis;
  analysis.addEvent(event);
  const ConfigurationResult result{"", 1, analysis.computeMetrics()};
  const auto getValue = [&](const char* id) { return result.findMetric(id)->bins.front().value; };

  CHECK(getValue("efficiency") == 60);
  CHECK(getValue("efficiency_hard_scatter") == 100);
  CHECK(getValue("fake_rate") == 12.5);
  CHECK(getValue("duplicate_rate") == 12.5);
  CHECK(getValue("tip_pull_width") == Approx(2).epsilon(0.05));
  CHECK(getValue("phi_pull_width") == Approx(2 * (std::numbers::pi - 3.14) / 0.01).epsilon(0.05));
  CHECK(getValue("vertex_efficiency") == Approx(100. / 3));
  CHECK(getValue("vertex_fake_rate") == 50);
  CHECK(getValue("vertex_merge_rate") == 50);
  CHECK(getValue("vertex_z_resolution") == Approx(100).epsilon(0.05));
  CHECK(getValue("hard_scatter_first") == 100);
  CHECK(getValue("vertex_z_pull_width") == Approx(2).epsilon(0.05));
  CHECK(getValue("first_vertex_tracks") == 62.5);
  CHECK(getValue("first_vertex_assigned_tracks") == Approx(500. / 6));
  CHECK(getValue("efficiency_by_pileup") == 60);
  CHECK(result.findMetric("efficiency_by_layers")->bins[3].value == 60);
  CHECK(result.findMetric("fake_rate_by_hits")->bins[2].value == 100);
  CHECK(result.findMetric("fake_rate_by_hits")->bins[3].value == 0);
}

ConfigurationResult analyseEvent(const EventRecord& event) {
  Analysis analysis;
  analysis.addEvent(event);
  return {"name", 1, analysis.computeMetrics()};
}

TEST_CASE("Secondary particles count by their origin, and soft particles in their own efficiency") {
  EventRecord event = makeEvent({0, 0, 0, 0, 0, 0});
  for (const int index : {0, 1, 2, 3}) {
    event.particles[index].isPrimary = false;
    event.particles[index].isFromBottomHadron = index < 3;
    event.particles[index].productionRadius = index < 2 ? 0 : 0.3F;
  }
  event.particles[4].pt = event.particles[5].pt = 0.7F;
  for (const int particle : {0, 1, 3, 4}) event.tracks.push_back(makeTrack(particle, kNone));
  const ConfigurationResult result = analyseEvent(event);
  CHECK(result.findMetric("efficiency_b_decays")->bins[0].value == Approx(200. / 3));
  CHECK(result.findMetric("efficiency_by_radius")->bins[0].value == 100);
  CHECK(result.findMetric("efficiency_by_radius")->bins[4].value == 50);
  CHECK(result.findMetric("efficiency_600_to_750_mev")->bins[0].value == 50);
  CHECK(result.findMetric("efficiency")->bins[0].entryCount == 0);
  CHECK(result.findMetric("vertices")->bins[0].entryCount == 0);
}

TEST_CASE("Scores give a curve of efficiency against fake rate") {
  EventRecord event = makeEvent({0, 0});
  for (const auto& [particle, score] : {std::pair(0, 0.9F), {0, 0.1F}, {1, 0.5F}, {kNone, 0.3F}}) {
    event.tracks.push_back(makeTrack(particle, kNone));
    event.tracks.back().score = score;
  }
  CHECK_THAT(formatHtmlReport({"", {analyseEvent(event)}}, {}), !Contains("Efficiency against fake rate"));
  event.hasScores = true;
  const ConfigurationResult result = analyseEvent(event);
  const auto [bin, efficiency, fakeRate] =
      GENERATE(table<int, double, double>({{0, 100, 25}, {4, 100, 100. / 3}, {10, 100, 0}, {11, 50, 0}}));
  CHECK(result.findMetric("efficiency_by_min_score")->bins[bin].value == efficiency);
  CHECK(result.findMetric("fake_rate_by_min_score")->bins[bin].value == Approx(fakeRate));
  CHECK_THAT(formatHtmlReport({"", {result}}, {}), Contains("Efficiency against fake rate"));
}

TEST_CASE("Estimates scatter around the truth by their stated errors") {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  constexpr int kTrialCount = 300;
  std::array<double, 3> squaredPulls{};
  for (int trial = 0; trial < kTrialCount; ++trial) {
    const double scale = std::exp(2 * normal(random));
    Rate rate;
    Mean mean;
    Width width;
    for (int sample = 0; sample < 500; ++sample) {
      const double x = normal(random);
      rate.add(double(x > 1));
      mean.add(3 + scale * x);
      width.add(scale * x);
    }
    const std::array measured{rate.computeMeasurement(), mean.computeMeasurement(), width.computeMeasurement()};
    const std::array truth{15.866, 3., scale};
    for (int i = 0; i < 3; ++i) squaredPulls[i] += std::pow((measured[i].value - truth[i]) / measured[i].error, 2);
  }
  for (const double sum : squaredPulls) CHECK(std::sqrt(sum / kTrialCount) == Approx(1).margin(0.15));
}

TEST_CASE("The error of a rate accounts for samples that are correlated within an event") {
  Rate rate;
  for (int event = 0; event < 100; ++event) {
    for (int sample = 0; sample < 50; ++sample) rate.add(event % 2);
    rate.endEvent();
  }
  CHECK(rate.computeMeasurement().error == Approx(5));
}

Results makeResults(Polarity polarity, double value, const std::string& name = "a") {
  const Metric metric{.id = "id",
                      .section = "Section",
                      .title = "Title",
                      .unit = "%",
                      .polarity = polarity,
                      .axis = {"x", {1, 2, 3}},
                      .bins = {{1, 0.01, 100}, {value, 0.01, 100}}};
  return {"sample", {{name, 10, {metric}}}};
}

TEST_CASE("Only a significant degradation is a regression") {
  const auto [polarity, baseline, current, regressionCount] = GENERATE(table<Polarity, double, double, std::size_t>({
      {Polarity::higherIsBetter, 1, 0.9, 1},
      {Polarity::higherIsBetter, 1, 0.96, 0},
      {Polarity::higherIsBetter, 1, 2, 0},
      {Polarity::lowerIsBetter, 1, 1.1, 1},
      {Polarity::lowerIsBetter, 1, 0, 0},
      {Polarity::oneIsBest, 1.1, 0.8, 1},
      {Polarity::oneIsBest, 1.2, 0.9, 0},
      {Polarity::neutral, 1, 9, 0},
  }));
  CHECK(findRegressions(makeResults(polarity, current), makeResults(polarity, baseline, "b")).size() ==
        regressionCount);
}

TEST_CASE("Metrics round-trip through JSON, and malformed JSON is rejected") {
  const auto parse = [](const std::string& text) {
    std::istringstream stream(text);
    return fromJson(stream, "old.json");
  };
  const std::string json = toJson(
      {"sample", {{"a", 3, Analysis().computeMetrics()}, makeResults(Polarity::lowerIsBetter, 0.1).configurations[0]}});
  CHECK(toJson(parse(json)) == json);

  Results wrongBinCount = makeResults(Polarity::lowerIsBetter, 1);
  wrongBinCount.configurations[0].metrics[0].bins.pop_back();
  for (const std::string& text :
       {std::string("[]"), json.substr(0, 500), std::string(R"({"format_version": 2})"), toJson(wrongBinCount)}) {
    CHECK_THROWS_WITH(parse(text), Contains("old.json: is not a JSON file of quadrille validate"));
  }
}

TEST_CASE("The HTML report escapes names, and has no NaN or infinity for empty metrics") {
  const std::string name = "<b class=\"x\">&";
  const std::string page =
      formatHtmlReport({name, {{name, 0, Analysis().computeMetrics()}, {name, 0, {}}}}, std::vector{name});
  CHECK_THAT(page, Contains("&#60;b class=&#34;x&#34;&#62;&#38;") && !Contains("<b "));
  CHECK_THAT(page, !Contains("nan ") && !Contains("nan'") && !Contains("inf"));
}

}  // namespace
}  // namespace quadrille::report
