/// @file
/// `scan`, a prefix sum over a batch. Include quadrille/kernels.h instead of this header.
#pragma once

#include "quadrille/kernel_backend/block.h"
#include "quadrille/math.h"

namespace quadrille {
namespace detail {

struct ScanTile {
  static constexpr int kSize = 2048;
  Arena& arena;
  int size;
  int* values = arena.take<int>(size);
  int* starts = arena.take<int>(size);
};

}  // namespace detail

/// Exclusive prefix sum: calls `store(i, start, getValue(i))` for each i in [0, `count`), where `start` is the sum of
/// the values before i. The sum of all values is stored in `total`. If it exceeds `total.capacity`, no later kernel
/// runs, but `store` is still called, so it must not use `start` as an index.
template <class GetValue, class Store>
void scan(Batch& batch, const char* name, int count, Counter total, GetValue getValue, Store store) {
#ifdef __CUDACC__
  using Tile = detail::ScanTile;
  const int tileCount = divideUp(count, Tile::kSize);
  const ScanTileState tileState(batch, total, tileCount);
  forEachBlock<256, 2 * Tile::kSize * sizeof(int)>(batch, name, tileCount, [=] QD_KERNEL(Block & block, int item) {
    const int first = item * Tile::kSize;
    block.with<Tile>(math::min(count - first, int(Tile::kSize)), [&](const Tile& tile) {
      block.each(tile.size, [&](int i) { tile.values[i] = getValue(first + i); });
      const int sum = block.scan(
          tile.size, [&](int i) { return tile.values[i]; }, [&](int i, int start) { tile.starts[i] = start; });
      const long prefix = block.claimInOrder(tileState, item, sum);
      block.each(tile.size, [&](int i) { store(first + i, int(prefix + tile.starts[i]), tile.values[i]); });
    });
  });
#else
  detail::launch(batch, name, [=] {
    long sum = 0;
    for (int i = 0; i < count; ++i) {
      const int term = getValue(i);
      store(i, int(sum), term);
      sum += term;
    }
    detail::setCount(total, sum);
  });
#endif
}

}  // namespace quadrille
