#include <fmt/core.h>

#include "inspection/comparison.h"
#include "options/command_line.h"
#include "quadrille/core/error.h"

namespace quadrille::tools {
namespace {

int runCompare(const Arguments& arguments) {
  std::vector<std::string> paths;
  inspection::ComparisonSettings settings;
  po::options_description options(kHelpWidth);
  // clang-format off
  options.add_options()
      ("file", po::value(&paths)->value_name("FILE.h5"), "the two files; the word --file may be left out")
      ("list", bindNumber<int>("list", settings.maxListedEvents, 0), "number of events whose differences are listed (default 5)")
      ("vertex-window", bindNumber<double>("vertex-window", settings.vertexWindow, 0, 100), "match vertices within this distance in z, in cm (default 0.05)");
  // clang-format on
  if (!parseCommandLine(arguments, "quadrille compare A.h5 B.h5 [options]", options, "file")) return 0;
  if (paths.size() != 2) throw ConfigurationError(fmt::format("compare takes two files, not {}", paths.size()));

  inspection::StoredEvents lhs(paths[0]), rhs(paths[1]);
  const inspection::Comparison comparison = inspection::compareFiles(lhs, rhs, settings);
  fmt::print("{}", comparison.report);
  return comparison.filesAgree ? 0 : 1;
}

const Command kCompare("compare", "report the differences between two output files", runCompare);

}  // namespace
}  // namespace quadrille::tools
