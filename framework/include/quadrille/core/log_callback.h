/// @file
/// The destination of a job's log lines.
#pragma once

#include <functional>
#include <string>

namespace quadrille {

/// Receives one log line. `origin` names the module and its events, and `text` is the message, without a line break.
/// It must be thread-safe: any thread of the job may call it.
using LogCallback = std::function<void(const std::string& origin, const std::string& text)>;

}  // namespace quadrille
