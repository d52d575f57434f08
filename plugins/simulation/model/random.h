// The random-number generator and the distributions of the simulation.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "quadrille/kernel/philox.h"
#include "series.h"
#include "vector3.h"

namespace quadrille::simulation {

/// Each stage has its own random sequence, so that a setting of one stage does not change the numbers of another.
enum class Stage : std::uint64_t {
  gains,
  generation,
  transport,
  digitisation,
  readout,
  misalignment,
  deadModules,
  lostColumns
};

/// Random numbers that depend only on `seed`, `event` and `stage`. It avoids the distributions of <random>, which
/// differ between libraries. Draw in separate statements or within braces: the evaluation order of operands and
/// arguments is unspecified.
class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t event, Stage stage)
      : key_{{seed, std::uint64_t(stage)}}, counter_{{0, event, 0, 0}} {}

  std::uint32_t drawBits() {
    if (next_ == buffer_.size()) [[unlikely]]
      refillBuffer();
    return buffer_[next_++];
  }

  /// Uniform in the open interval (0, 1).
  float drawUniform() { return (float(drawBits() >> 9U) + 0.5F) * 0x1p-23F; }
  float drawUniform(float low, float high) { return low + (high - low) * drawUniform(); }
  /// Uniform in [0, `count`).
  int drawIndex(int count) { return int(std::uint64_t(drawBits()) * count >> 32U); }
  bool drawBernoulli(float probability) { return drawUniform() < probability; }
  int drawSign() { return drawBernoulli(0.5F) ? 1 : -1; }
  float drawExponential() { return -math::log(drawUniform()); }

  /// The sum of `shape` exponentials.
  float drawGamma(int shape) {
    float product = 1;
    for (int factor = 0; factor < shape; ++factor) product *= drawUniform();
    return -math::log(product);
  }

  /// The beta distribution, whose mean is `alpha` / (`alpha` + `beta`).
  float drawBeta(int alpha, int beta) {
    const float numerator = drawGamma(alpha);
    return numerator / (numerator + drawGamma(beta));
  }

  int drawPoisson(float mean) {
    int count = 0;
    // NOLINTNEXTLINE(bugprone-float-loop-counter): the steps are random
    for (float time = drawExponential(); time < mean; time += drawExponential()) ++count;
    return count;
  }

  /// A vector of length `radius` in the x–y plane, with a uniform azimuth.
  Vector3 drawOnCircle(float radius) {
    const auto [sin, cos] = series::sinCosNearZero(drawUniform(-math::kPi / 2, math::kPi / 2));
    return {radius * (cos * cos - sin * sin), radius * 2 * sin * cos, 0};
  }

  Vector3 drawOnSphere() {
    const float z = drawUniform(-1, 1);
    return drawOnCircle(std::sqrt(1 - z * z)) + Vector3{0, 0, z};
  }

  /// Independent Gaussians in x and y.
  Vector3 drawNormalPair(float sigma) { return drawOnCircle(sigma * std::sqrt(2 * drawExponential())); }
  float drawNormal() { return drawNormalPair(1).x; }

  /// Approximates `drawNormal` by the sum of four bytes, which is bounded at 3.5σ and ten times as fast.
  float drawApproximateNormal() {
    constexpr float kMean = 510;
    constexpr float kSigma = 147.8F;
    constexpr std::uint32_t kEvenBytes = 0x00FF00FF;
    const std::uint32_t bytes = drawBits();
    const std::uint32_t pairs = (bytes & kEvenBytes) + (bytes >> 8U & kEvenBytes);
    return (float(pairs * 0x10001U >> 16U) - kMean) * (1 / kSigma);
  }

  template <class T>
  void shuffle(std::span<T> items) {
    for (int last = int(items.size()) - 1; last > 0; --last) std::swap(items[last], items[drawIndex(last + 1)]);
  }

 private:
  static constexpr int kRoundCount = 7;  // the minimum that passes BigCrush, according to Philox's authors
  using Block = std::array<std::uint64_t, 4>;
  using Buffer = std::array<std::uint32_t, 256>;

  /// Generates many blocks per call: their computations overlap, and the caller's branch is rarely taken.
  [[gnu::noinline]] void refillBuffer() {
    std::array<Block, sizeof(Buffer) / sizeof(Block)> blocks;
    for (auto& block : blocks) {
      block = philox<kRoundCount>(counter_, key_);
      ++counter_[0];
    }
    buffer_ = std::bit_cast<Buffer>(blocks);
    next_ = 0;
  }

  std::array<std::uint64_t, 2> key_;
  Block counter_;
  Buffer buffer_{};
  std::size_t next_ = std::tuple_size_v<Buffer>;
};

}  // namespace quadrille::simulation
