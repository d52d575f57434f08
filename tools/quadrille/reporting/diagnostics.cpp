#include "diagnostics.h"

#include <cstdio>
#include <new>

#include "options/option_names.h"
#include "quadrille/core/error.h"

namespace quadrille::tools {

int reportError(const std::exception& error) {
  (void)std::fflush(stdout);
  const auto print = [](const char* message) { (void)std::fprintf(stderr, "quadrille: %s\n", message); };
  try {
    print(substituteOptionNames(error.what()).c_str());
  } catch (const std::bad_alloc&) {
    print(error.what());
  }
  return dynamic_cast<const ConfigurationError*>(&error) != nullptr ? 2 : 1;
}

void reportWarning(const std::string& message) { printLogLine("warning", message); }

void printLogLine(const std::string& origin, const std::string& text) {
  const std::string line = origin + ": " + substituteOptionNames(text) + "\n";
  (void)std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace quadrille::tools
