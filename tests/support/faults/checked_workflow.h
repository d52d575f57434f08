// The pixel workflow with a module that checks the invariants of its results.
#pragma once

#include "quadrille/workflow.h"

namespace quadrille::testing {

/// Returns the default workflow for the built-in detector, with all its tables in the digest and `settings` applied.
/// Its module `checker` fails the job unless the tracks and vertices are finite and satisfy the invariants of
/// products.h.
Workflow makeCheckedWorkflow(const std::vector<std::string>& settings = {});

inline constexpr auto kInvariantViolationPrefix = "violated invariant: ";

/// Unless `condition` is true, throws `std::logic_error` with the message `kInvariantViolationPrefix` + `invariant`.
void requireInvariant(bool condition, const char* invariant);

}  // namespace quadrille::testing
