/// @file
/// Packs on a GPU, where a pack is one item on one thread. quadrille/host/pack.h documents each function.
#pragma once

#include <array>

#include "quadrille/cuda/block_sum.cuh"
#include "quadrille/cuda/launch.cuh"

namespace quadrille {

using Floats = float;

struct Lane {
  QD_DEVICE float get(float values) const { return values; }
  QD_DEVICE void set(float& values, float value) const { values = value; }
};

struct Pack {
  static constexpr int kThreadCount = 128;

  template <class Body>
  QD_DEVICE void each(Body body) const {
    if (isValid) fill(body);
  }

  template <class Body>
  QD_DEVICE void eachWhere(bool condition, Body body) const {
    if (condition) each(body);
  }

  template <class Body>
  QD_DEVICE void fill(Body body) const {
    body(item, Lane{});
  }

  template <class GetValue>
  QD_DEVICE Floats load(GetValue getValue) const {
    return getValue(item);
  }

  template <class GetAddress>
  QD_DEVICE std::array<Floats, 4> loadFour(GetAddress getAddress) const {
    if constexpr (alignof(decltype(*getAddress(item))) >= alignof(float4)) {
      const float4 values = *reinterpret_cast<const float4*>(getAddress(item));
      return {values.x, values.y, values.z, values.w};
    } else {
      const auto* values = reinterpret_cast<const float*>(getAddress(item));
      return {values[0], values[1], values[2], values[3]};
    }
  }

  /// The block claims its entries with one atomic operation, because those on one address are serialised.
  template <class Body>
  QD_DEVICE void append(const Counter& counter, bool condition, Body body) const {
    __shared__ int warpSums[kThreadCount / detail::kWarpSize];
    __shared__ long claimedOffset;
    const detail::PrefixSum sums = detail::scanBlock(int(condition & isValid), kThreadCount, warpSums);
    if (threadIdx.x == 0) claimedOffset = long(atomic::add<unsigned long long>(*counter.count, sums.total));
    __syncthreads();
    if (claimedOffset + sums.total > counter.capacity) return atomic::setFlag(*counter.overflow);
    if (condition & isValid) body(int(claimedOffset) + sums.exclusive, item, Lane{});
  }

  int item;
  bool isValid;  // false for a thread past the end, which repeats the last item
};

namespace detail {

template <class Body>
__global__ __launch_bounds__(Pack::kThreadCount) void eachPack(const int* overflow, Extent items,
                                                               const __grid_constant__ Body body) {
  if (__syncthreads_or(beginKernel(overflow)) != 0) return;
  const int size = items.size();
  for (int first = blockIdx.x * Pack::kThreadCount; first < size; first += gridDim.x * Pack::kThreadCount) {
    const int item = first + threadIdx.x;
    body(Pack{min(item, size - 1), item < size});
  }
}

}  // namespace detail

template <class Body>
void forEachPack(Batch& batch, const char* name, Extent items, Body body) {
  detail::launch<detail::eachPack<Body>>(batch, name, detail::getGridSize(items.capacity, Pack::kThreadCount),
                                         Pack::kThreadCount, items, body);
}

}  // namespace quadrille
