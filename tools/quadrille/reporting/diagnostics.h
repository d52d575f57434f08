// Errors and warnings on standard error.
#pragma once

#include <exception>
#include <string>

namespace quadrille::tools {

/// Prints the message of `error`, with option names for the API's parameters. Returns the exit status: 2 for a
/// `ConfigurationError`, otherwise 1.
int reportError(const std::exception& error);

/// Prints `message` as a warning, with option names for the API's parameters.
void reportWarning(const std::string& message);

/// Prints the log line `text` of `origin`, with option names for the API's parameters. Thread-safe: it is a single
/// write.
void printLogLine(const std::string& origin, const std::string& text);

}  // namespace quadrille::tools
