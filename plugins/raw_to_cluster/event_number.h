// The number of an event: the most frequent among its fragments' headers, and the lowest of those on a tie.
#pragma once

#include "fragment_rules.h"
#include "quadrille/kernels.h"

namespace quadrille::pixel {

struct EventNumberWorkspace {
  Arena& arena;
  int size;
  std::uint64_t* sorted = arena.take<std::uint64_t>(size);
  std::uint64_t* maxKey = arena.take<std::uint64_t>(1);  // frequency << 32 | ~number, so that the maximum is the result
};

/// Returns the most frequent of the `count` entries of `numbers`, ignoring `kNoEventNumber`, or 0 if there is no other.
QD_DEVICE std::uint32_t findEventNumber(Block& block, const std::uint32_t* numbers, int count) {
  if (count == 0) return 0;
  const bool areAllEqual = !block.any(count, [&](long i) { return numbers[i] != numbers[0]; });
  if (areAllEqual) return numbers[0] == kNoEventNumber ? 0 : numbers[0];

  std::uint32_t result = 0;
  block.with<EventNumberWorkspace>(count, [&](const EventNumberWorkspace& workspace) {
    block.once([&] { *workspace.maxKey = 0; });
    block.each(count, [&](int i) { workspace.sorted[i] = numbers[i]; });
    block.sort(workspace.sorted, count);
    block.each(count, [&](int first) {
      const std::uint64_t number = workspace.sorted[first];
      if (number == kNoEventNumber || (first > 0 && workspace.sorted[first - 1] == number)) return;
      int end = first + 1;
      while (end < count && workspace.sorted[end] == number) ++end;
      atomic::max(*workspace.maxKey, std::uint64_t(end - first) << 32U | ~std::uint32_t(number));
    });
    result = ~std::uint32_t(block.read(*workspace.maxKey));
  });
  return result;
}

}  // namespace quadrille::pixel
