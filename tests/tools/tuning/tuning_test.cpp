#include <catch2/catch.hpp>
#include <cmath>
#include <random>

#include "tuning/calibration.h"
#include "tuning/training.h"

namespace quadrille::tuning {
namespace {

/// Evaluates the network as track_classifier.h describes it.
double computeLogit(const std::vector<float>& parameters, const pixel::FeatureVector& features) {
  std::vector<double> values(features.begin(), features.end());
  auto parameter = parameters.begin();
  for (const int unitCount : {pixel::kFirstHiddenCount, pixel::kSecondHiddenCount, 1}) {
    std::vector<double> outputs(unitCount);
    for (double& output : outputs) {
      output = *parameter++;
      for (const double value : values) output += *parameter++ * value;
      if (unitCount > 1) output = std::max(output, 0.0);
    }
    values = outputs;
  }
  return values[0];
}

TEST_CASE("The network learns a nonlinear rule on features of any scale, and depends only on its seed") {
  std::mt19937 random(1);
  const auto drawExample = [&] {
    const float x = std::uniform_real_distribution(-1.F, 1.F)(random),
                y = std::uniform_real_distribution(-1.F, 1.F)(random);
    return Example{{50 + 10 * x, 0.01F * y, 7}, 1, x * y > 0};
  };
  std::vector<Example> examples(2000);
  std::ranges::generate(examples, drawExample);
  const std::vector<float> parameters = trainNetwork(examples, 1, [](int, int) {});
  REQUIRE(parameters.size() == pixel::kNetworkParameterCount);
  CHECK(trainNetwork(examples, 1, [](int, int) {}) == parameters);
  std::ranges::generate(examples, drawExample);
  const auto isRight = [&](const Example& example) {
    return (computeLogit(parameters, example.features) > 0) == example.isReal;
  };
  CHECK(std::ranges::count_if(examples, isRight) > 1950);
  CHECK_THROWS_WITH(trainNetwork(std::vector<Example>(3), 1, {}), Catch::Contains("0 real and 3 fake"));
}

TEST_CASE("Thinning keeps the real tracks and the summed weight of the fakes") {
  std::vector<Example> examples(1000, {.weight = 1});
  for (int index = 100; index < 1000; index += 90) examples[index].isReal = true;
  thinFakes(examples, 100);
  double fakeWeight = 0;
  for (const Example& example : examples) fakeWeight += example.isReal ? 0 : example.weight;
  CHECK(std::ranges::count_if(examples, &Example::isReal) == 10);
  CHECK(examples.size() <= 100 + 10 + 31);
  CHECK(fakeWeight == Approx(990).margin(30));
}

TEST_CASE("The calibration gives unit pulls if the errors have the assumed form") {
  const auto getVariance = [](const ErrorScales& scales, int parameter, float pt) {
    const float hitScale = scales[parameter < 3 ? 2 : 3];
    return scales[0] * (1 + (parameter == 2 ? 0 : scales[1])) * 9 / (pt * pt) + hitScale * hitScale;
  };
  const ErrorScales expected{0.6F, 2, 1.5F, 0.8F};
  const ErrorScales actual = calibrateErrors({1, 1, 1, 1}, [&](const ErrorScales& scales) {
    std::mt19937 random(2);
    std::vector<TrackPulls> tracks(20'000);
    for (int index = 0; TrackPulls& track : tracks) {
      track.truePt = index++ % 4 == 0 ? 8 : 1;
      for (int i = 0; i < 5; ++i)
        track.pulls[i] = std::normal_distribution<float>()(random) *
                         std::sqrt(getVariance(expected, i, track.truePt) / getVariance(scales, i, track.truePt));
    }
    return tracks;
  });
  for (const float pt : {1.F, 8.F}) {
    for (int i = 0; i < 5; ++i) CHECK(getVariance(actual, i, pt) == Approx(getVariance(expected, i, pt)).epsilon(0.1));
  }
}

TEST_CASE("The cut on the score is the lowest that keeps the fake rate") {
  const std::vector<ScoredTrack> tracks{{0.3F, false}, {0.9F, true}, {0.7F, false},
                                        {0.8F, true},  {0.5F, true}, {0.2F, true}};
  CHECK(findScoreCut(tracks, 0, 0.1F) == 0.8F);
  CHECK(findScoreCut(tracks, 0.25, 0.1F) == 0.5F);
  CHECK(findScoreCut(tracks, 0.34, 0.1F) == 0.1F);
}

}  // namespace
}  // namespace quadrille::tuning
