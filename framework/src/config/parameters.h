// Conversion between workflow settings and a module's parameters.
#pragma once

#include <string>

#include "quadrille/module/parameter.h"
#include "quadrille/workflow.h"

namespace quadrille {

/// Stores `setting` in `parameter` of the module `label`. Throws a `ConfigurationError` if it is invalid.
void assignParameter(const ParameterInfo& parameter, const Setting& setting, const std::string& label);

/// Returns the current value of `parameter`.
Value getParameterValue(const ParameterInfo& parameter);

/// Returns a description such as "an integer from 3 to 6". `withTypeLimits` narrows the bounds to the type's range.
std::string describeAcceptedValues(const ParameterInfo& parameter, bool withTypeLimits = false);

}  // namespace quadrille
