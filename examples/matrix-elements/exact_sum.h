// A sum of doubles over a job that does not depend on their order.
#pragma once

#include <quadrille/histogram.h>

#include <cstdint>

namespace eemumu {

/// Terms are integer multiples of 2⁻⁴⁰. A long job's sum needs more than 64 bits, so it is stored in two counts.
class ExactSum {
 public:
  static constexpr double kFixedPointScale = 0x1p40;
  static constexpr std::int64_t kCarry = 1 << 20;

  struct Adder {
    QD_PORTABLE void add(std::int64_t units) const {
      high.add(units / kCarry);
      low.add(units % kCarry);
    }

    quadrille::Count::Adder high, low;
  };

  ExactSum(quadrille::Module* owner, const char* highName, const char* lowName)
      : high_(owner, highName, "high part of a sum, in units of 2^-20"),
        low_(owner, lowName, "low part of a sum, in units of 2^-40") {}

  QD_PORTABLE static std::int64_t toFixedPoint(double term) { return std::int64_t(term * kFixedPointScale); }

  Adder in(const quadrille::Batch& batch) const { return {batch[high_], batch[low_]}; }

  /// Returns the sum. It is complete when `endJob` is called.
  double value() const {
    const std::int64_t high = high_.value() + low_.value() / kCarry, low = low_.value() % kCarry;
    return (double(high) * kCarry + double(low)) / kFixedPointScale;
  }

 private:
  quadrille::Count high_, low_;
};

}  // namespace eemumu
