#pragma once

#include <string>

namespace quadrille::testing {

/// Prints `reason` and ends the current test case. CTest reports the case as skipped, unless an assertion has failed.
[[noreturn]] void skipTest(const std::string& reason);

}  // namespace quadrille::testing
