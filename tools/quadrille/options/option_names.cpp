#include "option_names.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace quadrille::tools {
namespace {

struct OptionName {
  std::string_view parameter, option;
};

constexpr auto kOptionNames = std::to_array<OptionName>({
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
});

bool isIdentifierCharacter(unsigned char character) { return std::isalnum(character) != 0 || character == '_'; }

/// Returns the length of the qualified name, such as `a::b::c`, at the start of `text`. It is 0 if there is none.
std::size_t getQualifiedNameLength(std::string_view text) {
  const auto findIdentifierEnd = [&](std::size_t start) {
    return std::size_t(std::ranges::find_if_not(text.begin() + start, text.end(), isIdentifierCharacter) -
                       text.begin());
  };
  std::size_t length = findIdentifierEnd(0);
  while (length > 0 && text.substr(length).starts_with("::") && findIdentifierEnd(length + 2) > length + 2) {
    length = findIdentifierEnd(length + 2);
  }
  return length;
}

}  // namespace

std::string substituteOptionNames(std::string_view message) {
  std::string result;
  while (!message.empty()) {
    const std::string_view token = message.substr(0, std::max<std::size_t>(getQualifiedNameLength(message), 1));
    const auto* entry = std::ranges::find(kOptionNames, token, &OptionName::parameter);
    result += entry != kOptionNames.end() ? entry->option : token;
    message.remove_prefix(token.size());
  }
  return result;
}

}  // namespace quadrille::tools
