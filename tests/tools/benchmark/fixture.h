// The fixture of the tests of `quadrille bench` and `quadrille profile`.
#pragma once

#include <catch2/catch.hpp>
#include <csignal>
#include <sstream>

#include "quadrille/module/plugin_loader.h"
#include "support/command.h"
#include "support/files.h"

namespace quadrille::testing {

inline std::string getBenchmarkPluginDirectory() { return getInstallationRoot() + "/lib/test_plugins/benchmark"; }

/// Returns whether `pidFile` lists exactly `count` processes, none of which still exists.
inline bool haveAllExited(const std::filesystem::path& pidFile, int count) {
  std::istringstream pids(readFile(pidFile));
  for (int pid = 0; pids >> pid; --count) {
    if (kill(pid, 0) == 0) return false;
  }
  return count == 0;
}

/// Runs `quadrille` in a temporary directory, on a source that sleeps 2 ms for each batch.
struct CommandFixture {
  CommandResult run(std::vector<std::string> arguments, const std::string& shellPrefix = "") const {
    arguments.insert(arguments.end(), {"--config", config, "--plugin-path", getBenchmarkPluginDirectory()});
    return runQuadrille(arguments, "cd " + quoteForShell(directory.path()) + " && PATH=$PWD:$PATH " + shellPrefix);
  }

  /// Installs the shell `script` as the program `name` on the PATH of `run`.
  void addProgram(const std::string& name, const std::string& script) const {
    std::filesystem::permissions(directory.write(name, "#!/bin/sh\n" + script), std::filesystem::perms::owner_all);
  }

  TemporaryDirectory directory;
  std::string config = directory.write(
      "workflow.toml", "[source]\ntype = 'fixed_latency/FixedLatencySource'\npid_file = 'pids'\nbackend = 'cpu'\n");
};

}  // namespace quadrille::testing
