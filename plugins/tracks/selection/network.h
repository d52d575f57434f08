// The evaluation of the network that scores tracks. track_classifier.h gives its shape.
#pragma once

#include "quadrille/pack.h"
#include "quadrille/pixel/track_classifier.h"

namespace quadrille::pixel {

/// Kernels capture it by value, so that a GPU reads the parameters from its constant cache.
struct Network {
  /// Returns the logit for each lane of `features`.
  QD_DEVICE Floats evaluate(const std::array<Floats, kFeatureCount>& features) const {
    constexpr int kSecondOffset = (kFeatureCount + 1) * kFirstHiddenCount,
                  kOutputOffset = kNetworkParameterCount - kSecondHiddenCount - 1;
    // Each unit of the first layer is added to the second at once, so that a GPU needs no array with a variable index.
    std::array<Floats, kSecondHiddenCount> second;
    unrollLoop<kSecondHiddenCount>(
        [&](int unit) { second[unit] = Floats(parameters[kSecondOffset + unit * (kFirstHiddenCount + 1)]); });
    for (int firstUnit = 0; firstUnit < kFirstHiddenCount; ++firstUnit) {
      const Floats activation =
          rectify(weigh<kFeatureCount>(features, firstUnit * (kFeatureCount + 1), [](Floats x) { return x; }));
      unrollLoop<kSecondHiddenCount>([&](int unit) {
        second[unit] = math::fma(Floats(parameters[kSecondOffset + unit * (kFirstHiddenCount + 1) + 1 + firstUnit]),
                                 activation, second[unit]);
      });
    }
    return weigh<kSecondHiddenCount>(second, kOutputOffset, [](Floats x) { return rectify(x); });
  }

  std::array<float, kNetworkParameterCount> parameters;

 private:
  QD_DEVICE static Floats rectify(Floats x) { return math::max(x, Floats(0.F)); }

  /// Returns the bias at `offset` plus the weighted sum of `transform(input)` over `inputs`.
  template <int Count, class Transform>
  QD_DEVICE Floats weigh(const std::array<Floats, Count>& inputs, int offset, Transform transform) const {
    // Two partial sums halve the chain of dependent operations.
    std::array<Floats, 2> sums{Floats(parameters[offset]), Floats(0.F)};
    unrollLoop<Count>(
        [&](int i) { sums[i % 2] = math::fma(Floats(parameters[offset + 1 + i]), transform(inputs[i]), sums[i % 2]); });
    return sums[0] + sums[1];
  }
};

}  // namespace quadrille::pixel
