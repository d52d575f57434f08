/// @file
/// The portable kernel API: one source that compiles for the host and for CUDA. docs/kernels.md is the manual.
///
/// A launcher takes the batch, a name for profiles and messages, and a body written as `[=] QD_KERNEL(...) { ... }`.
///
/// Core:
///
///     loops    forEach(batch, name, items, body(item))                                         host/launch.h
///              forEachEvent(batch, name, body(event))                                          this header
///              forEachRow(batch, name, view, body(event, row))                                 host/launch.h
///     blocks   forEachBlock<Threads, SharedBytes>(batch, name, itemCount, body(block, item))   host/block.h
///     scan     scan(batch, name, count, total, getValue(i), store(i, start, value))            kernel/scan.h
///              block.scan(count, getValue(i), store(i, start))                                 host/block.h
///     select   selectRows(batch, output, capacityEstimate, view, test(event, row), write)      kernel/fill.h
///              copyRow(target, targetRow, source, sourceRow)                                   kernel/copy_row.h
///              block.keep(count, test(i), indices)                                             host/block.h
///     sort     block.sort(keys, count)                                                         host/block.h
///     reduce   reduce(block, count, identity, getValue(i), combine(lhs, rhs))                  kernel/reduce.h
///
/// It also provides outputs (kernel/fill.h), `List` (kernel/list.h), atomics (host/atomic.h), and variants of the loops
/// and block steps that are tuned for particular patterns. search.h, pack.h, sorted_list.h, key_order.h, ranked_set.h,
/// union_find.h and label_trees.h add specialised launchers and steps.
///
/// The include path selects the backend: for nvcc, the CUDA version of quadrille/kernel_backend/ precedes the host's.
#pragma once

#include "quadrille/elementary.h"
#include "quadrille/kernel/copy_row.h"
#include "quadrille/kernel/fill.h"
#include "quadrille/kernel/list.h"
#include "quadrille/kernel/reduce.h"
#include "quadrille/kernel_backend/block.h"
#include "quadrille/math.h"
#include "quadrille/module.h"

namespace quadrille {

/// Calls `body(event)` for each event that is not hidden.
template <class Body>
void forEachEvent(Batch& batch, const char* name, Body body) {
  const EventRanges events = batch.eventRanges();
  forEach(batch, name, events.events, [=] QD_KERNEL(int event) {
    if (!events.hides(event)) body(event);
  });
}

/// The kernel of a filter: rejects, in `decision`, each event for which `test(event)` is false.
template <class Test>
void keepEvents(Batch& batch, const Decision& decision, Test test) {
  const Decision::Writer writer = batch[decision];
  forEachEvent(batch, "filter", [=] QD_KERNEL(int event) {
    if (!test(event)) writer.reject(event);
  });
}

}  // namespace quadrille
