/// @file
/// Histograms and counts that accumulate over a job, in kernels or in host code.
///
///     Histogram spectrum{this, "pt", {100, 0, 10}, "pT of tracks, in GeV"};
///     event[spectrum].fill(pt);  // in host code
///     filler.fill(pt);           // in a kernel that captures filler = batch[spectrum]
///
/// Bins are integers, so the totals do not depend on the order of the entries. To sum real numbers, choose a small
/// unit, such as eV.
#pragma once

#include <concepts>
#include <cstdint>

#include "quadrille/module.h"

namespace quadrille {
namespace detail {

QD_PORTABLE void addToBin(std::int64_t& bin, std::int64_t amount) {
#ifdef __CUDA_ARCH__
  atomicAdd(reinterpret_cast<unsigned long long*>(&bin), static_cast<unsigned long long>(amount));
#else
  bin = std::int64_t(std::uint64_t(bin) + std::uint64_t(amount));
#endif
}

}  // namespace detail

/// A one-dimensional histogram with bins of equal width, an underflow bin and an overflow bin.
class Histogram : public TotalPort {
 public:
  /// The result of `event[histogram]` and `batch[histogram]`. Kernels capture it by value.
  struct Filler {
    /// Adds `weight` to the bin of `value`. A bin includes its lower edge, and NaN counts as overflow.
    QD_PORTABLE void fill(double value, std::int64_t weight = 1) const {
      detail::addToBin(counts[findBin(value)], weight);
    }

    /// Weights are integers, so that their order does not affect the sum. Scale and round a real weight.
    void fill(double value, std::floating_point auto weight) const = delete;

    /// Returns the index in `counts` for `value`: 0 for underflow, and `axis.bins + 1` for overflow.
    QD_PORTABLE int findBin(double value) const {
      if (value < axis.lowerEdge) return 0;
      if (!(value < axis.upperEdge)) return axis.bins + 1;
      // Corrects the estimate, which rounding can put on the wrong side of an edge.
      const int estimate = int((value - axis.lowerEdge) * binsPerUnit);
      return 1 + estimate - int(value < axis.edge(estimate)) + int(value >= axis.edge(estimate + 1));
    }

    std::int64_t* counts;
    Binning axis;
    double binsPerUnit = axis.bins / (axis.upperEdge - axis.lowerEdge);
  };

  /// Declares the histogram `name` of the module `owner`, with the bins `axis` and the description `help`.
  Histogram(Module* owner, const char* name, Binning axis, const char* help) : TotalPort(owner, name, help, axis) {}

  /// Replaces the bins with `axis`, which may depend on parameters. Call it only in `beginJob`.
  void setAxis(Binning axis) { total.axis = axis; }

  /// Implements `batch[histogram]` and `event[histogram]`.
  template <class Work>
  Filler in(const Work& work) const {
    return Filler{work.getBins(*this), *total.axis};
  }
};

/// A histogram of the integer codes from 0 to `lastCode`. The job's report lists each code that was filled.
class CountByCode : public Histogram {
 public:
  CountByCode(Module* owner, const char* name, int lastCode, const char* help)
      : Histogram(owner, name, {lastCode + 1, 0, lastCode + 1.0}, help) {
    total.isByCode = true;
  }
};

/// A sum of integers.
class Count : public TotalPort {
 public:
  /// The result of `event[count]` and `batch[count]`. Kernels capture it by value.
  struct Adder {
    QD_PORTABLE void add(std::int64_t amount = 1) const { detail::addToBin(*count, amount); }
    void add(std::floating_point auto amount) const = delete;

    std::int64_t* count;
  };

  /// Declares the count `name` of the module `owner`, with the description `help`.
  Count(Module* owner, const char* name, const char* help) : TotalPort(owner, name, help, std::nullopt) {}

  /// The sum over the job. It is complete when `endJob` is called.
  std::int64_t value() const { return total.counts.at(0); }

  /// Implements `batch[count]` and `event[count]`.
  template <class Work>
  Adder in(const Work& work) const {
    return Adder{work.getBins(*this)};
  }
};

}  // namespace quadrille
