/// @file
/// A device that a thread must select before it uses it.
#pragma once

#include "quadrille/backend/device.h"

namespace quadrille {

/// One of several devices, of which each thread has one selected at a time, as in CUDA.
class QD_EXPORT SelectableDevice : public Device {
 public:
  /// Makes this the calling thread's current device. The next call of a queue reports any failure.
  virtual void select() const noexcept = 0;
};

}  // namespace quadrille
