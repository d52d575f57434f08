// Short names of C++ functions.
#pragma once

#include <string>

namespace quadrille::profile {

/// Returns the name in `symbol`, which may be mangled, without its scope, template arguments, parameters and return
/// type: "sum" for `void physics::sum<float>(float*)`.
std::string getUnqualifiedName(const std::string& symbol);

}  // namespace quadrille::profile
