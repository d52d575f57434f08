#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#include <iostream>
#include <set>

#include "support/skip.h"

namespace {

std::set<std::string> skippedTestNames;

}  // namespace

// Catch2 2, which Debian 12 has, lacks SKIP.
void quadrille::testing::skipTest(const std::string& reason) {
  const std::string name = Catch::getResultCapture().getCurrentTestName();
  if (skippedTestNames.insert(name).second) std::cout << "Skipped '" << name << "': " << reason << '\n';
  throw Catch::TestFailureException();  // unwinds the test case, and records no failure
}

/// Returns `QUADRILLE_SKIP_EXIT_CODE` if all selected test cases were skipped.
int main(int argc, char** argv) try {
  Catch::Session session;
  const int exitCode = session.run(argc, argv);
  if (exitCode != 0 || skippedTestNames.empty()) return exitCode == QUADRILLE_SKIP_EXIT_CODE ? 1 : exitCode;
  const Catch::Config& config = session.config();
  const auto selected = Catch::filterTests(Catch::getAllTestCasesSorted(config), config.testSpec(), config);
  return selected.size() == skippedTestNames.size() ? QUADRILLE_SKIP_EXIT_CODE : 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
