// A fixture with a small data directory, for tests of the command.
#pragma once

#include <catch2/catch.hpp>

#include "support/command.h"
#include "support/faults/fed_event.h"
#include "support/files.h"

namespace quadrille::testing {

using Arguments = std::vector<std::string>;
using Catch::Contains;

struct DataDirectoryFixture {
  DataDirectoryFixture() {
    std::filesystem::create_directory(data);
    pixel::writeConditions(data, getTestDetector());
    setEvents({simulateEvent(0, 0), simulateEvent(1, 5), simulateEvent(2, 0)});
  }

  void setEvents(const std::vector<FedEvent>& events) const {
    directory.write(kDataDirectoryName + "/raw.bin", serialiseEvents(events));
  }

  /// Runs the command with `arguments` and --data. `shellPrefix` is shell text that precedes the command.
  CommandResult run(Arguments arguments, const std::string& shellPrefix = "") const {
    arguments.insert(arguments.end(), {"--data", data});
    return runQuadrille(arguments, shellPrefix);
  }

  std::string computeDigest(Arguments arguments, const std::string& shellPrefix = "") const {
    arguments.insert(arguments.end(), {"--digest", "--allow-failed-events"});
    const CommandResult result = run(arguments, shellPrefix);
    INFO(result.err);
    REQUIRE(result.status == 0);
    return result.out.substr(result.out.find("Digest: "), 24);
  }

  inline static const std::string kDataDirectoryName = "données d'été 1";
  TemporaryDirectory directory;
  const std::string data = directory / kDataDirectoryName;
};

/// Checks that `result` has the exit status `status`, and `message` in its standard error.
inline void checkFailure(const CommandResult& result, int status, const std::string& message) {
  CHECK_THAT(result.err, Contains(message));
  CHECK(result.status == status);
}

}  // namespace quadrille::testing
