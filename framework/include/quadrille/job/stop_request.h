/// @file
/// Ends a job early, in response to its stop token.
#pragma once

#include <stop_token>

#include "quadrille/core/error.h"

namespace quadrille {

class QD_EXPORT Stopped : public Error {
 public:
  Stopped() : Error("stopped by a signal") {}
};

/// Throws `Stopped` if a stop was requested for `stopToken`. A source that blocks on its input must call it
/// periodically with `JobContext::stopToken`, because the job cannot end while the source blocks.
inline void throwIfStopped(const std::stop_token& stopToken) {
  if (stopToken.stop_requested()) throw Stopped();
}

}  // namespace quadrille
