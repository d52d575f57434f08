#include "quadrille/elementary.h"

#include <catch2/catch.hpp>
#include <limits>
#include <numbers>
#include <random>

namespace quadrille::testing {
namespace {

constexpr int kTrialCount = 50000;

TEST_CASE("exp has a relative error below 5e-7 and is finite for every argument") {
  std::mt19937 random(1);
  double maxError = 0;
  for (int trial = 0; trial < kTrialCount; ++trial) {
    const float x = std::uniform_real_distribution<float>(-87, 87)(random);
    maxError = std::max(maxError, std::abs(math::exp(x) / std::exp(double(x)) - 1));
  }
  CHECK(maxError < 5e-7);
  CHECK(std::isnormal(math::exp(1e30F)));
  CHECK(std::isnormal(math::exp(-1e30F)));
}

TEMPLATE_TEST_CASE("onUnitCircle is within twice the epsilon", "", float, double) {
  std::mt19937_64 random(2);
  long double maxError = 0;
  for (int trial = 0; trial < kTrialCount; ++trial) {
    const auto turns = trial <= 8 ? TestType(trial) / 8 : std::uniform_real_distribution<TestType>(0, 1)(random);
    const long double angle = 2 * std::numbers::pi_v<long double> * turns;
    const auto point = math::onUnitCircle(turns);
    maxError = std::max({maxError, std::abs(point.cos - std::cos(angle)), std::abs(point.sin - std::sin(angle))});
  }
  CHECK(maxError < 2 * std::numeric_limits<TestType>::epsilon());
}

TEMPLATE_TEST_CASE("sin and cos are within twice the epsilon for angles up to 1e5", "", float, double) {
  std::mt19937_64 random(3);
  const TestType maxAngle = GENERATE(1, 10, 100000);
  int errorCount = 0;
  for (int trial = 0; trial < kTrialCount; ++trial) {
    const TestType angle = std::uniform_real_distribution<TestType>(-maxAngle, maxAngle)(random);
    const long double exactAngle = angle, tolerance = 2 * std::numeric_limits<TestType>::epsilon();
    errorCount += !(std::abs(math::sin(angle) - std::sin(exactAngle)) < tolerance);
    errorCount += !(std::abs(math::cos(angle) - std::cos(exactAngle)) < tolerance);
  }
  CHECK(errorCount == 0);
  CHECK(math::sin(TestType(1e-20)) == TestType(1e-20));
  CHECK(math::cos(TestType(0)) == 1);
}

TEMPLATE_TEST_CASE("hypot is within twice the epsilon, also where the squares are out of range", "", float, double) {
  using Limits = std::numeric_limits<TestType>;
  std::mt19937_64 random(4);
  std::uniform_real_distribution<TestType> uniform(-1, 1);
  const TestType scale = GENERATE(Limits::min() * 1024, TestType(1), Limits::max() / 2);
  int errorCount = 0;
  for (int trial = 0; trial < kTrialCount; ++trial) {
    const TestType x = scale * uniform(random), y = scale * uniform(random);
    const long double expected = std::hypot(static_cast<long double>(x), static_cast<long double>(y));
    errorCount += !(std::abs(math::hypot(x, y) / expected - 1) < 2 * Limits::epsilon());
  }
  CHECK(errorCount == 0);
  CHECK(math::hypot<TestType>(0, 0) == 0);
  CHECK(math::hypot<TestType>(-3, 4) == 5);
}

TEMPLATE_TEST_CASE("deltaPhi is antisymmetric, and is the difference modulo 2 pi", "", float, double) {
  constexpr long double kTurn = 2 * std::numbers::pi_v<long double>;
  std::mt19937_64 random(5);
  const TestType maxAngle = GENERATE(4, 50000);
  std::uniform_real_distribution<TestType> uniform(-maxAngle, maxAngle);
  int errorCount = 0;
  for (int trial = 0; trial < kTrialCount; ++trial) {
    const TestType phi1 = uniform(random), phi2 = uniform(random), difference = phi1 - phi2;
    const TestType actual = math::deltaPhi(phi1, phi2);
    const long double error = std::remainder(static_cast<long double>(difference) - actual, kTurn);
    // The second term is the error of kTurn, which each turn of the difference adds.
    const long double tolerance = 4 * std::numeric_limits<TestType>::epsilon() + std::abs(difference) * 1e-19L;
    errorCount += !(std::abs(error) < tolerance && std::abs(actual) <= std::numbers::pi_v<TestType>);
    errorCount += actual != -math::deltaPhi(phi2, phi1);
  }
  CHECK(errorCount == 0);
}

TEST_CASE("deltaR is correct across the discontinuity of phi") {
  CHECK(math::deltaR(1.0F, math::kPi - 0.1F, 1.3F, 0.3F - math::kPi) == Approx(0.5));
  CHECK(math::deltaR(-2.0, 1.0, 1.0, 1.0) == 3);
}

TEST_CASE("blend with the mask from maskIf equals the conditional operator") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const int a = int(random()), b = int(random());
    CHECK(math::blend(math::maskIf(a < b), a, b) == std::min(a, b));
  }
}

}  // namespace
}  // namespace quadrille::testing
