/// @file
/// Named time ranges, for `quadrille profile` and, through NVTX, for Nsight.
#pragma once

#include <cstdint>
#include <optional>

#include "quadrille/portable.h"

namespace quadrille::trace {

enum class Kind : std::uint8_t {
  module,      ///< a call of a module; its number is the input index of the batch's first event
  hostKernel,  ///< a kernel that runs on this thread
  launch,      ///< the launch of a kernel on a GPU
  custom       ///< a range that a plugin defines
};

/// The optional payload of a range.
using Number = std::optional<std::int64_t>;

/// Receives each range, on the thread that creates it. The ranges of one thread are nested.
class QD_EXPORT Listener {
 public:
  virtual ~Listener() = default;
  /// `name` is valid only during the call.
  virtual void begin(Kind kind, const char* name, Number number) = 0;
  virtual void end() noexcept = 0;
};

/// Sends ranges to `listener` instead of NVTX; null restores the default.
/// `listener` must outlive the ranges that it began.
QD_EXPORT void listen(Listener* listener);

/// A range that spans the lifetime of this object, which must be destroyed on the thread that created it.
///
///     const trace::Range range("particles in flight", count);
class QD_EXPORT Range {
 public:
  explicit Range(const char* name, Number number = {}) : Range(Kind::custom, name, number) {}
  Range(Kind kind, const char* name, Number number = {});
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
  ~Range() {
    if (listener_ != nullptr) listener_->end();
  }

 private:
  Listener* listener_;
};

}  // namespace quadrille::trace
