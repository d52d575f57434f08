/// @file
/// The exceptions of the framework.
#pragma once

#include <stdexcept>

#include "quadrille/portable.h"

namespace quadrille {

/// A run-time failure, such as corrupt input, a device fault or a failed validation. The command exits with status 1.
class QD_EXPORT Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Invalid options or an invalid workflow. The command exits with status 2.
class QD_EXPORT ConfigurationError : public Error {
 public:
  using Error::Error;
};

}  // namespace quadrille
