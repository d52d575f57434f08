/// @file
/// A bitonic sorting network in AVX-512 registers. For a few hundred keys it is faster than sorts that branch or
/// scatter.
///
/// Keys are processed in *runs* of two vectors. Before each step within a run, they are shuffled so that the keys to
/// compare are in the same lane of the two vectors, and no lane is idle.
#pragma once

#include <utility>

#include "quadrille/portable.h"

namespace quadrille::detail::bitonic {

inline constexpr int kLaneCount = 16, kRunLength = 2 * kLaneCount;
using Vector = unsigned __attribute__((vector_size(kLaneCount * sizeof(unsigned)), may_alias));

QD_DEVICE Vector getMin(Vector a, Vector b) { return a < b ? a : b; }
QD_DEVICE Vector getMax(Vector a, Vector b) { return a < b ? b : a; }

/// A layout of a run. `low` contains the positions whose bit `High` is clear. The same lane of `high` contains that
/// position XOR `Flipped`.
template <int High, int Flipped>
struct Run {
  /// `lane` is in [0, `kRunLength`): the lanes of `high` follow those of `low`.
  static constexpr int getPosition(int lane) {
    return (2 * (lane % kLaneCount) - lane % High) ^ (lane < kLaneCount ? 0 : Flipped);
  }

  static constexpr int findLane(int position) {
    int lane = 0;
    while (getPosition(lane) != position) ++lane;
    return lane;
  }

  Vector low, high;
};

using RunInOrder = Run<kLaneCount, kLaneCount>;

/// Converts `run` to the layout `To`. Position p of the result has the key of position p XOR `Mirror`.
template <class To, int Mirror = 0, class From>
QD_DEVICE To rearrangeRun(From run) {
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) __attribute__((always_inline)) {
    return To{
        __builtin_shufflevector(run.low, run.high, From::findLane(To::getPosition(Lane) ^ Mirror)...),
        __builtin_shufflevector(run.low, run.high, From::findLane(To::getPosition(kLaneCount + Lane) ^ Mirror)...)};
  }(std::make_integer_sequence<int, kLaneCount>{});
}

/// Compares and exchanges the positions that differ by `Flipped`, and then those that differ by each bit below `High`.
template <int High, int Flipped, class From>
QD_DEVICE auto mergeRun(From run) {
  const auto paired = rearrangeRun<Run<High, Flipped>>(run);
  const Run<High, Flipped> ordered{getMin(paired.low, paired.high), getMax(paired.low, paired.high)};
  if constexpr (High == 1) {
    return ordered;
  } else {
    return mergeRun<High / 2, High / 2>(ordered);
  }
}

template <int Half>
QD_DEVICE auto sortRun(RunInOrder run) {
  if constexpr (Half == 1) {
    return mergeRun<1, 1>(run);
  } else {
    return mergeRun<Half, 2 * Half - 1>(sortRun<Half / 2>(run));
  }
}

/// Sorts `runCount` complete runs of `keys`, which must have the alignment of `Vector`. Each comparison stores the
/// smaller key first, so `runCount` need not be a power of 2.
QD_DEVICE void sort(unsigned* keys, long runCount) {
  auto* vectors = reinterpret_cast<Vector*>(keys);
  const auto load = [&](long i) { return RunInOrder{vectors[2 * i], vectors[2 * i + 1]}; };
  const auto store = [&](long i, RunInOrder run) { vectors[2 * i] = run.low, vectors[2 * i + 1] = run.high; };
  const auto compareExchange = [&](long low, long high, RunInOrder highRun) {
    const RunInOrder lowRun = load(low);
    store(low, {getMin(lowRun.low, highRun.low), getMin(lowRun.high, highRun.high)});
    store(high, {getMax(lowRun.low, highRun.low), getMax(lowRun.high, highRun.high)});
  };
  for (long i = 0; i < runCount; ++i) store(i, rearrangeRun<RunInOrder>(sortRun<kLaneCount>(load(i))));
  for (long half = 1; half < runCount; half *= 2) {
    for (long high = half; high < runCount; high = (high + 1) | half) {
      compareExchange(high ^ (2 * half - 1), high, rearrangeRun<RunInOrder, kRunLength - 1>(load(high)));
    }
    for (long stride = half / 2; stride > 0; stride /= 2) {
      for (long high = stride; high < runCount; high = (high + 1) | stride)
        compareExchange(high - stride, high, load(high));
    }
    for (long i = 0; i < runCount; ++i) store(i, rearrangeRun<RunInOrder>(mergeRun<kLaneCount, kLaneCount>(load(i))));
  }
}

}  // namespace quadrille::detail::bitonic
