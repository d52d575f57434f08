#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <map>

#include "commands/command.h"
#include "options/pixeltrack_link.h"
#include "quadrille/core/describe.h"
#include "quadrille/core/error.h"
#include "reporting/diagnostics.h"

namespace quadrille::tools {
namespace {

std::map<std::string, const Command*>& getCommands() {
  static std::map<std::string, const Command*> commandsByName;
  return commandsByName;
}

void printOverview() {
  fmt::print("Quadrille processes physics events on CPUs and GPUs.\n\nCommands, each with its own --help:\n");
  for (const auto& [name, command] : getCommands()) fmt::print("  {:<12}{}\n", name, command->summary);
  fmt::print("\n");
}

int dispatch(Arguments arguments) {
  const std::string firstArgument = arguments.empty() ? "" : arguments[0];
  if (firstArgument == "--version") {
    fmt::print("Quadrille {}\n", QUADRILLE_VERSION);
    return 0;
  }
  if (firstArgument == "--help" || firstArgument == "-h") printOverview();
  if (arguments.empty() || firstArgument.starts_with('-')) return getCommands().at("run")->run(arguments);

  if (!getCommands().contains(firstArgument)) {
    std::vector<std::string> names;
    for (const auto& [name, command] : getCommands()) names.push_back(name);
    throw ConfigurationError(
        fmt::format("unknown command '{}'{}", firstArgument, formatSuggestion(firstArgument, names)));
  }
  arguments.erase(arguments.begin());
  return getCommands().at(firstArgument)->run(arguments);
}

/// Opens /dev/null on each closed standard descriptor. Otherwise an output file could get it, and receive log text.
void reopenClosedStandardStreams() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDWR) != descriptor) throw Error("cannot open /dev/null");
  }
}

/// Reports an exception that no caller can catch, such as `std::bad_alloc` on a library's thread, and exits with 1.
[[noreturn]] void handleTerminate() noexcept {
  try {
    if (std::current_exception()) throw;
    (void)std::fputs("quadrille: terminated without an exception, most likely because memory is exhausted\n", stderr);
  } catch (const std::exception& error) {
    reportError(error);
  } catch (...) {
    (void)std::fputs("quadrille: a thread threw an exception that is not a std::exception\n", stderr);
  }
  std::_Exit(1);
}

}  // namespace

Command::Command(const char* name, const char* summary, int (*run)(const Arguments&)) noexcept
    : name(name), summary(summary), run(run) {
  getCommands()[name] = this;
}

}  // namespace quadrille::tools

int main(int argc, char** argv) {
  std::set_terminate(quadrille::tools::handleTerminate);
  (void)std::signal(SIGXFSZ, SIG_IGN);  // a write beyond `ulimit -f` then fails with EFBIG
  try {
    using namespace quadrille::tools;
    reopenClosedStandardStreams();
    const Arguments arguments(argv + 1, argv + argc);
    const int status = isPixeltrackProgram(argv[0]) ? runAsPixeltrack(argv[0], arguments) : dispatch(arguments);
    if (std::fflush(stdout) != 0) throw quadrille::Error("cannot write to standard output");
    return status;
  } catch (const std::exception& error) {
    return quadrille::tools::reportError(error);
  } catch (...) {
    return quadrille::tools::reportError(quadrille::Error("a plugin threw an exception that is not a std::exception"));
  }
}
