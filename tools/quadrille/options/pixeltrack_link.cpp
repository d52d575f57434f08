#include "pixeltrack_link.h"

#include <algorithm>

#include "commands/run.h"

namespace quadrille::tools {

bool isPixeltrackProgram(const std::filesystem::path& program) {
  return program.filename() == "serial" || program.filename() == "cuda";
}

int runAsPixeltrack(const std::filesystem::path& program, const Arguments& arguments) {
  // The user's options come later, and so override these.
  Arguments runArguments{"--config=triplets", "--numberOfThreads=1", "--numberOfStreams=0"};
  runArguments.emplace_back(program.filename() == "cuda" ? "--backend=cuda" : "--backend=cpu");
  runArguments.push_back("--data=" + (program.parent_path() / "data").string());
  runArguments.insert(runArguments.end(), arguments.begin(), arguments.end());
  if (std::ranges::contains(arguments, "--empty")) {
    std::erase(runArguments, "--validation");
    std::erase(runArguments, "--histogram");
  }
  return runCommand(runArguments);
}

}  // namespace quadrille::tools
