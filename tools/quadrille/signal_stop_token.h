// A stop token that a signal handler can trigger. `std::stop_source::request_stop` is not async-signal-safe, so a
// relay thread calls it.
#pragma once

#include <stop_token>

namespace quadrille::tools {

/// Returns the token on which `requestStopFromSignalHandler` requests a stop.
std::stop_token getSignalStopToken();

/// Starts the thread that requests the stop, unless it is running. Call it before a signal handler is installed.
void startStopRelay();

/// Requests a stop on `getSignalStopToken()`. Async-signal-safe, but the first call waits until the relay thread has
/// made the request, for at most about 1 s. Requires `startStopRelay`.
void requestStopFromSignalHandler() noexcept;

}  // namespace quadrille::tools
