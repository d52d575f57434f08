// Option parsing that all subcommands share.
#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>

#include "commands/command.h"

namespace quadrille::tools {

namespace po = boost::program_options;

inline constexpr unsigned kHelpWidth = 110;

/// Parses `arguments` into the targets of `options`. Positional arguments are values of `positionalOption`, and are
/// rejected if it is null. For --help, prints `usage` and the options and returns false. Throws a `ConfigurationError`.
bool parseCommandLine(const Arguments& arguments, const std::string& usage, const po::options_description& options,
                      const char* positionalOption = nullptr);

/// Returns the options of `options` for which `isSelected(longName)` is true, as a group with the heading `caption`.
po::options_description selectOptions(const po::options_description& options, const std::string& caption,
                                      const std::function<bool(const std::string&)>& isSelected);

/// Parses `text`, which may have an exponent, as in 1e3. Throws a `ConfigurationError` that names `option` unless the
/// value is in [`min`, `max`] and, if `requiresInteger`, an integer.
double parseNumber(const std::string& option, const std::string& text, double min, double max, bool requiresInteger);

/// Returns the value semantic of `option`, which stores a number in [`min`, `max`] in `target`. `target` is a `T` or a
/// `std::optional<T>`, and must outlive the parsing.
template <class T, class Target>
po::typed_value<std::string>* bindNumber(const char* option, Target& target, double min,
                                         double max = std::is_same_v<T, int> ? std::numeric_limits<int>::max() : 1e15) {
  return po::value<std::string>()->value_name("N")->notifier([=, &target](const std::string& text) {
    target = T(parseNumber(option, text, min, max, std::is_integral_v<T>));
  });
}

}  // namespace quadrille::tools
