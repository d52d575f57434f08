/// @file
/// Descriptions of modules, and suggestions for mistyped names.
#pragma once

#include <string>
#include <vector>

#include "quadrille/portable.h"

namespace quadrille {

class Module;

/// Returns the kind of `module`: "source", "conditions", "producer", "analyser", "filter" or "sink".
QD_EXPORT std::string getModuleKind(const Module& module);

/// Lists the inputs, outputs, totals and parameters of `module`, with their current values and help texts.
QD_EXPORT std::string describe(const Module& module);

/// Returns "; did you mean 'NAME'?" for the entry of `knownNames` of which `name` is a misspelling, or else for the
/// shortest entry that contains `name`. Returns an empty string if there is neither.
QD_EXPORT std::string formatSuggestion(const std::string& name, const std::vector<std::string>& knownNames);

}  // namespace quadrille
