#include "function_name.h"

#include <boost/core/demangle.hpp>

namespace quadrille::profile {

std::string getUnqualifiedName(const std::string& symbol) {
  std::string name;
  int depth = 0;
  for (const char character : symbol.starts_with("_Z") ? boost::core::demangle(symbol.c_str()) : symbol) {
    depth += int(character == '<' || character == '(');
    if (depth == 0) name += character;
    if (depth > 0 && (character == '>' || character == ')')) --depth;
  }
  return name.substr(name.find_last_of(": ") + 1);
}

}  // namespace quadrille::profile
