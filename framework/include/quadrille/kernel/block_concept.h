/// @file
/// `KernelBlock`, the interface that the `Block` of every backend implements. quadrille/host/block.h documents each
/// step.
#pragma once

#include <concepts>
#include <cstdint>
#include <utility>

#include "quadrille/kernel/arena.h"
#include "quadrille/kernel/extent.h"

namespace quadrille {

struct MinSumReducer;
struct ScanTileState;

namespace detail {

/// Stands for a callback of a step in the concept below. It is never called.
template <class Result, class... Arguments>
struct CallbackArchetype {
  Result operator()(Arguments...) const;
};

struct WorkArchetype {
  Arena& arena;
  int size;
};

}  // namespace detail

/// Satisfied if `B` has all block steps, with the signatures on which portable kernels rely.
template <class B>
concept KernelBlock = requires(
    B& block, const B& constBlock, int count, int* indices, std::uint64_t* keys, const Counter& counter,
    const ScanTileState& tileState, detail::CallbackArchetype<void> action, detail::CallbackArchetype<void, long> body,
    detail::CallbackArchetype<bool, long> test, detail::CallbackArchetype<int, int> getValue,
    detail::CallbackArchetype<void, int, int> store, detail::CallbackArchetype<const int*, long> getAddress,
    detail::CallbackArchetype<void, long, const MinSumReducer&> reducerBody,
    detail::CallbackArchetype<std::pair<int, detail::CallbackArchetype<void, long>>, int> prepare,
    detail::CallbackArchetype<void, const detail::WorkArchetype&> workBody) {
  // Core steps.
  constBlock.each(count, body);
  constBlock.once(action);
  { constBlock.read(count) } -> std::same_as<int>;
  { constBlock.any(count, test) } -> std::same_as<bool>;
  { constBlock.scan(count, getValue, store) } -> std::same_as<int>;
  { constBlock.keep(count, test, indices) } -> std::same_as<int>;
  constBlock.sort(keys, count);
  block.template with<detail::WorkArchetype>(count, workBody);

  // Specialised steps.
  constBlock.eachVectorised(count, body);
  constBlock.eachUpdating(count, body);
  constBlock.eachOffering(count, reducerBody);
  constBlock.eachWhere(count, test, body);
  constBlock.eachSegment(count, prepare);
  constBlock.eachPrefetching(count, body, getAddress);
  constBlock.prefetch(indices, count);
  constBlock.prefetchEach(count, getAddress);
  { constBlock.firstWhere(count, test) } -> std::same_as<int>;
  { constBlock.claim(counter, count) } -> std::same_as<long>;
  { constBlock.claimInOrder(tileState, count, count) } -> std::same_as<long>;
  { constBlock.passesOn(count) } -> std::same_as<bool>;
};

}  // namespace quadrille
