/// @file
/// Random numbers that are the same on every backend, for any thread count, stream count and batch size.
///
///     RandomNumbers numbers{this};             a member of a module, which adds the parameter `seed`
///     Random random = event[numbers];          in host code
///     Random random = sequences(event, row);   in a kernel that has captured sequences = batch[numbers]
#pragma once

#include <array>
#include <cstdint>

#include "quadrille/kernel/philox.h"
#include "quadrille/math.h"
#include "quadrille/module.h"
#include "quadrille/table/table_layout.h"

namespace quadrille {

/// One sequence of Philox4x32-10, with a period of 2³⁴ words. It can be stored in a list or a column. Draw numbers in
/// separate statements, because C++ does not specify the evaluation order of operands and arguments.
class Random {
 public:
  Random() = default;
  /// The sequence that `key`, `inputIndex` and `item` identify.
  QD_PORTABLE Random(std::uint64_t key, std::uint64_t inputIndex, std::uint32_t item)
      : key_{{std::uint32_t(key), std::uint32_t(key >> 32U)}},
        counter_{{0, item, std::uint32_t(inputIndex), std::uint32_t(inputIndex >> 32U)}},
        block_{},
        remainingWordCount_(0) {}

  /// Returns 32 random bits.
  QD_PORTABLE std::uint32_t bits() {
    if (remainingWordCount_ == 0) {
      block_ = philox<kRounds>(counter_, key_);
      ++counter_[0];
      remainingWordCount_ = 4;
    }
    // A run-time index would move `block_` from GPU registers to local memory.
    const std::uint32_t word = block_[0];
    block_ = {{block_[1], block_[2], block_[3], 0}};
    --remainingWordCount_;
    return word;
  }

  /// Returns 64 random bits.
  QD_PORTABLE std::uint64_t wideBits() {
    const std::uint64_t low = bits();
    return low | std::uint64_t(bits()) << 32U;
  }

  /// Returns a uniform value in the open interval (0, 1).
  QD_PORTABLE float uniform() { return (float(bits() >> 9U) + 0.5F) * 0x1p-23F; }
  /// As `uniform`, in double precision.
  QD_PORTABLE double uniformDouble() { return (double(std::int64_t(wideBits() >> 12U)) + 0.5) * 0x1p-52; }

  /// Returns an integer in [0, `count`). Requires `count` > 0.
  QD_PORTABLE int below(int count) { return int(std::uint64_t(bits()) * std::uint32_t(count) >> 32U); }

  /// Returns an exponentially distributed value with mean 1.
  QD_PORTABLE float exponential() { return -math::log(uniform()); }

  /// Returns a normally distributed value with mean 0 and standard deviation 1, by Marsaglia's polar method.
  QD_PORTABLE float normal() {
    while (true) {
      const float x = 2 * uniform() - 1;
      const float y = 2 * uniform() - 1;
      const float radius2 = x * x + y * y;
      if (radius2 < 1) return x * math::sqrt(-2 * math::log(radius2) / radius2);
    }
  }

  /// Returns an independent sequence, for example for a secondary particle. 160 bits from this sequence identify it.
  QD_PORTABLE Random branch() {
    const std::uint64_t key = wideBits();
    const std::uint64_t inputIndex = wideBits();
    return {key, inputIndex, bits()};
  }

 private:
  static constexpr int kRounds = 10;

  std::array<std::uint32_t, 2> key_;
  std::array<std::uint32_t, 4> counter_, block_;
  std::uint32_t remainingWordCount_;
};

/// A member of a module that provides random sequences. A sequence depends only on the seed, the label of the module,
/// the input index of the event and the item.
class RandomNumbers {
 public:
  struct Sequences {
    /// Returns the sequence of `item` in `event`, which is an index within the batch.
    QD_PORTABLE Random operator()(int event, int item = 0) const {
      return {key, std::uint64_t(firstInputIndex + event), std::uint32_t(item)};
    }

    std::uint64_t key;
    std::int64_t firstInputIndex;
  };

  /// Adds the parameter `seedKey` to `owner`. Each `RandomNumbers` of a module needs a different `seedKey`.
  explicit RandomNumbers(Module* owner, const char* seedKey = "seed")
      : owner_(owner), seedKey_(seedKey), seed_(owner, seedKey, 1, "seed of the random numbers", atLeast(0)) {}

  Sequences in(const Batch& batch) const { return {computeKey(), batch.firstInputIndex()}; }
  Random in(const Event& event) const { return Sequences{computeKey(), event.inputIndex()}(0); }

 private:
  std::uint64_t computeKey() const { return hashText(hashText(mixBits(*seed_), owner_->label()), seedKey_); }

  const Module* owner_;
  const char* seedKey_;
  Parameter<std::int64_t> seed_;
};

}  // namespace quadrille
