#include <catch2/catch.hpp>

#include "options/option_names.h"
#include "quadrille/core/describe.h"

namespace quadrille::testing {
namespace {

using tools::substituteOptionNames;

TEST_CASE("Each API parameter in a message is replaced by its option") {
  const auto [parameter, option] = GENERATE(table<std::string, std::string>({
      {"JobOptions::backend", "--backend"},
      {"JobOptions::batch", "--batch"},
      {"JobOptions::dataDirectory", "--data"},
      {"JobOptions::devices", "--devices"},
      {"JobOptions::digest", "--digest"},
      {"JobOptions::inputs", "--input"},
      {"JobOptions::level", "--level"},
      {"JobOptions::maxEvents", "--maxEvents"},
      {"JobOptions::output", "--output"},
      {"JobOptions::pluginFolders", "--plugin-path"},
      {"JobOptions::replaceFiles", "--force"},
      {"JobOptions::skipEvents", "--skipEvents"},
      {"MpiOptions::timeoutSeconds", "--rank-timeout"},
      {"Workflow::set", "--set"},
  }));
  CHECK(substituteOptionNames(parameter) == option);
  CHECK(substituteOptionNames(parameter + ": set '" + parameter + "'.\n") == option + ": set '" + option + "'.\n");
}

TEST_CASE("Text that is not a complete API parameter is unchanged") {
  const std::string message =
      GENERATE("", "::", "JobOptions", "JobOptions::", "JobOptions::batchSize", "JobOptions::batch_2",
               "JobOptions::batch::value", "MyJobOptions::batch", "user::JobOptions::batch", "Workflow::settings",
               "r\xe9sultat.h5: cannot be opened");
  CHECK(substituteOptionNames(message) == message);
}

TEST_CASE("Only a misspelling or a substring of a known name gets a suggestion") {
  const std::vector<std::string> knownNames{"--help",         "--set",       "--force",          "--batch",
                                            "--warmupEvents", "--maxEvents", "--numberOfThreads"};
  const auto [name, expected] = GENERATE(table<std::string, std::string>({
      {"--bacth", "--batch"},
      {"--max-events", "--maxEvents"},
      {"--threads", "--numberOfThreads"},
      {"--events", "--maxEvents"},
      {"--foo", ""},
      {"--seed", ""},
      {"--verbose", ""},
      {"-t", ""},
  }));
  CHECK(formatSuggestion(name, knownNames) == (expected.empty() ? "" : "; did you mean '" + expected + "'?"));
}

}  // namespace
}  // namespace quadrille::testing
