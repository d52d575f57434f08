#include "directory.h"

#include <fmt/core.h>

#include <regex>
#include <set>

#include "quadrille/core/error.h"

namespace quadrille::csv {

std::string getEventFileName(std::uint32_t eventNumber, const std::string& kind) {
  return fmt::format("event{:09}-{}.csv", eventNumber, kind);
}

std::filesystem::path findFile(const std::filesystem::path& directory, const std::string& name) {
  for (const char* suffix : {"", ".gz"}) {
    if (std::error_code error; std::filesystem::exists(directory / (name + suffix), error))
      return directory / (name + suffix);
  }
  throw Error(fmt::format("{}: has neither {} nor {}.gz", directory.string(), name, name));
}

std::vector<std::uint32_t> listEventNumbers(const std::filesystem::path& directory) {
  // Any file of an event lists it, so that a missing hits file is an error and not a skipped event.
  const std::regex pattern(R"(event(\d+)-(hits|cells|truth|particles)\.csv(\.gz)?)");
  std::set<std::uint32_t> numbers;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    const std::string name = entry.path().filename();
    std::smatch match;
    if (!std::regex_match(name, match, pattern)) continue;
    if (match[1].length() != 9)
      throw Error(fmt::format("{}: expected an event number of 9 digits", entry.path().string()));
    numbers.insert(std::uint32_t(std::stoul(match[1])));
  }
  if (numbers.empty())
    throw Error(
        fmt::format("{}: has no event; expected files such as {}", directory.string(), getEventFileName(1, "hits")));
  return {numbers.begin(), numbers.end()};
}

}  // namespace quadrille::csv
