#include "command_line.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/positional_options.hpp>
#include <boost/program_options/variables_map.hpp>
#include <charconv>
#include <cmath>
#include <iostream>
#include <ranges>
#include <set>

#include "quadrille/core/describe.h"
#include "quadrille/core/error.h"

namespace quadrille::tools {

namespace {

/// Keeps only the last occurrence of each named option that does not take a list.
void removeOverriddenOptions(po::parsed_options& parsed) {
  std::set<std::string> seenKeys;
  std::vector<po::option> keptOptions;
  for (po::option& option : std::views::reverse(parsed.options)) {
    const po::value_semantic* semantic = parsed.description->find(option.string_key, false).semantic().get();
    const bool takesList = dynamic_cast<const po::typed_value<std::vector<std::string>>*>(semantic) != nullptr;
    if (takesList || option.position_key >= 0 || seenKeys.insert(option.string_key).second)
      keptOptions.push_back(std::move(option));
  }
  parsed.options.assign(keptOptions.rbegin(), keptOptions.rend());
}

}  // namespace

bool parseCommandLine(const Arguments& arguments, const std::string& usage, const po::options_description& options,
                      const char* positionalOption) {
  po::options_description allOptions(kHelpWidth);
  allOptions.add_options()("help,h", "print this help");
  allOptions.add(options);
  po::positional_options_description positionals;
  if (positionalOption != nullptr) positionals.add(positionalOption, -1);

  try {
    // Abbreviations are disabled, because a new option could make one ambiguous.
    const int style = po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
    po::command_line_parser parser(arguments);
    if (positionalOption != nullptr) parser.positional(positionals);
    po::parsed_options parsed = parser.options(allOptions).style(style).run();
    for (const po::option& option : parsed.options) {
      if (option.string_key.empty())
        throw ConfigurationError(fmt::format("unexpected argument '{}'", option.value.at(0)));
      // An empty value usually comes from an unset shell variable, so it must not select the default.
      if (std::ranges::contains(option.value, "")) {
        const bool isNamed = option.position_key < 0;
        throw ConfigurationError(isNamed ? "the value of --" + option.string_key + " is empty"
                                         : "an argument is empty");
      }
    }
    removeOverriddenOptions(parsed);
    po::variables_map values;
    po::store(parsed, values);
    if (values.count("help") > 0) {
      std::cout << "Usage: " << usage << "\n\n" << allOptions;
      return false;
    }
    po::notify(values);
    return true;
  } catch (const po::unknown_option& error) {
    std::vector<std::string> names;
    for (const auto& option : allOptions.options()) names.push_back("--" + option->long_name());
    const std::string argument = error.get_option_name();
    throw ConfigurationError(error.what() + formatSuggestion(argument.substr(0, argument.find('=')), names));
  } catch (const po::error& error) {
    throw ConfigurationError(error.what());
  }
}

po::options_description selectOptions(const po::options_description& options, const std::string& caption,
                                      const std::function<bool(const std::string&)>& isSelected) {
  po::options_description selected(caption, kHelpWidth);
  for (const auto& option : options.options()) {
    if (isSelected(option->long_name())) selected.add(option);
  }
  return selected;
}

double parseNumber(const std::string& option, const std::string& text, double min, double max, bool requiresInteger) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool isNumber = error == std::errc{} && end == text.data() + text.size();
  if (isNumber && value >= min && value <= max && (!requiresInteger || value == std::trunc(value))) return value;
  throw ConfigurationError(fmt::format("--{} takes {} from {} to {}, not '{}'", option,
                                       requiresInteger ? "an integer" : "a number", min, max, text));
}

}  // namespace quadrille::tools
