#include "quadrille/workflow.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <ranges>
#include <sstream>

#include "key_depth.h"
#include "quadrille/core/describe.h"
#include "quadrille/core/error.h"

namespace quadrille {
namespace {

namespace fs = std::filesystem;

constexpr const char* kWorkflowLabel = "workflow";
/// In a product list, this entry expands to the previous value of the list.
constexpr const char* kInherited = "...";

std::string formatOrigin(const toml::node& node, const std::string& file) {
  return fmt::format("{}:{}", file, node.source().begin.line);
}

Value toValue(const toml::node& node, const std::string& origin) {  // NOLINT(misc-no-recursion)
  if (const auto* value = node.as_boolean()) return {value->get()};
  if (const auto* value = node.as_integer()) return {value->get()};
  if (const auto* value = node.as_floating_point()) return {value->get()};
  if (const auto* value = node.as_string()) return {value->get()};
  if (const auto* array = node.as_array()) {
    std::vector<Value> values;
    for (const toml::node& element : *array) values.push_back(toValue(element, origin));
    return {values};
  }
  throw ConfigurationError(
      fmt::format("{}: a setting must be a number, a string, a boolean or a list of these", origin));
}

Value parseValue(const std::string& text, const std::string& origin) {
  // A bare file name may contain any number of dots, and is not a key.
  if (text.contains('{') || text.contains('\n')) checkKeyDepth(text, origin);
  try {
    const toml::table parsed = toml::parse("value = " + text);
    if (parsed.size() == 1) return toValue(*parsed.get("value"), origin);
  } catch (const toml::parse_error&) {  // a bare word, such as cpu
  }
  return {text};
}

/// Returns the entries of `table` in the order in which the file lists them.
std::vector<std::pair<std::string, const toml::node*>> getEntriesInFileOrder(const toml::table& table) {
  std::vector<std::pair<std::string, const toml::node*>> entries;
  for (const auto& [key, node] : table) entries.emplace_back(key.str(), &node);
  std::ranges::stable_sort(entries, [](const auto& lhs, const auto& rhs) {
    return lhs.second->source().begin < rhs.second->source().begin;
  });
  return entries;
}

/// Adds the entries of `table` to `settings`, with nested tables as dotted keys after `prefix`.
void flattenTable(const toml::table& table, const std::string& prefix,
                  const std::string& file,  // NOLINT(misc-no-recursion)
                  std::map<std::string, Setting>& settings) {
  for (const auto& [key, node] : table) {
    const std::string name = prefix + std::string(key.str());
    if (const auto* nested = node.as_table()) {
      flattenTable(*nested, name + ".", file, settings);
    } else {
      settings[name] = {toValue(node, formatOrigin(node, file)), formatOrigin(node, file)};
    }
  }
}

std::string readWorkflowFile(const std::string& path) {
  constexpr std::size_t kMaxBytes = std::size_t(16) << 20U;
  std::ifstream file(path);
  std::string text;
  for (std::array<char, 4096> block{}; file && text.size() <= kMaxBytes;) {
    text.append(block.data(), file.read(block.data(), block.size()).gcount());
  }
  if (text.size() > kMaxBytes) {
    throw ConfigurationError(fmt::format("{} exceeds the maximum workflow size of {} MiB", path, kMaxBytes >> 20U));
  }
  if (!file.eof()) throw ConfigurationError(fmt::format("cannot read {}", path));
  return text;
}

}  // namespace

std::vector<std::string> toNames(const Setting& setting, const std::string& key) {
  const auto* list = std::get_if<std::vector<Value>>(&setting.value.data);
  std::vector<std::string> names;
  for (const Value& value : list != nullptr ? *list : std::vector{setting.value}) {
    const auto* name = std::get_if<std::string>(&value.data);
    if (name == nullptr) {
      throw ConfigurationError(
          fmt::format("{}: {} takes a string or a list of strings, not {}", setting.origin, key, toString(value)));
    }
    names.push_back(*name);
  }
  return names;
}

std::string toString(const Value& value) {  // NOLINT(misc-no-recursion)
  if (const auto* list = std::get_if<std::vector<Value>>(&value.data)) {
    std::vector<std::string> elements;
    for (const Value& element : *list) elements.push_back(toString(element));
    return fmt::format("[{}]", fmt::join(elements, ", "));
  }
  if (const auto* text = std::get_if<std::string>(&value.data)) {
    std::ostringstream quoted;
    quoted << toml::toml_formatter(toml::value(*text), toml::format_flags::allow_unicode_strings);
    return quoted.str();
  }
  if (const auto* flag = std::get_if<bool>(&value.data)) return fmt::to_string(*flag);
  if (const auto* number = std::get_if<double>(&value.data)) return fmt::to_string(*number);
  return fmt::to_string(std::get<std::int64_t>(value.data));
}

void Workflow::load(const std::string& nameOrPath) { loadFile(nameOrPath, ""); }

void Workflow::loadFile(const std::string& nameOrPath, const std::string& baseDirectory) {  // NOLINT(misc-no-recursion)
  std::vector<fs::path> candidates{fs::path(baseDirectory) / nameOrPath};
  for (const std::string& directory : searchPath_) candidates.push_back(fs::path(directory) / (nameOrPath + ".toml"));
  const auto match = std::ranges::find_if(candidates, [](const fs::path& path) {
    std::error_code error;
    return fs::exists(path, error) && !fs::is_directory(path, error);
  });
  if (match == candidates.end()) {
    std::vector<std::string> names;
    for (const std::string& directory : searchPath_) {
      for (const auto& entry : fs::directory_iterator(directory)) {
        if (entry.path().extension() == ".toml") names.push_back(entry.path().stem());
      }
    }
    throw ConfigurationError(fmt::format("there is no workflow or file '{}'{}", candidates[0].string(),
                                         formatSuggestion(nameOrPath, names)));
  }

  // A pipe has no canonical name.
  const std::string canonicalPath = fs::is_regular_file(*match) ? fs::canonical(*match) : *match;
  if (std::ranges::contains(loadStack_, canonicalPath)) {
    throw ConfigurationError(fmt::format("{} extends itself", match->string()));
  }
  // If two workflows extend one base, reloading the base would override the settings of the first.
  if (!loadStack_.empty() && std::ranges::contains(files_, canonicalPath)) return;
  const std::string text = readWorkflowFile(*match);
  loadStack_.push_back(canonicalPath);
  files_.push_back(canonicalPath);
  loadText(text, *match, match->parent_path());
  loadStack_.pop_back();
}

// NOLINTNEXTLINE(misc-no-recursion)
void Workflow::loadText(const std::string& text, const std::string& origin, const std::string& baseDirectory) {
  checkKeyDepth(text, origin);
  toml::table root;
  try {
    root = toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw ConfigurationError(fmt::format("{}:{}: {}", origin, error.source().begin.line, error.description()));
  }

  if (const toml::node* extends = root[kWorkflowLabel]["extends"].node()) {
    const std::string line = formatOrigin(*extends, origin);
    for (const std::string& base : toNames({toValue(*extends, line), line}, "extends")) loadFile(base, baseDirectory);
    root[kWorkflowLabel].as_table()->erase("extends");
  }
  // A file's product lists also cover its own modules, so [workflow] is applied last.
  auto entries = getEntriesInFileOrder(root);
  std::stable_partition(entries.begin(), entries.end(),
                        [](const auto& entry) { return entry.first != kWorkflowLabel; });
  for (const auto& [label, node] : entries) {
    if (!node->is_table()) {
      throw ConfigurationError(
          fmt::format("{}: '{}' belongs under [workflow] or a module's [label]", formatOrigin(*node, origin), label));
    }
    std::map<std::string, Setting> settings;
    flattenTable(*node->as_table(), "", origin, settings);
    for (auto& [key, setting] : settings) setting.baseDirectory = baseDirectory;
    // Changing the type resets the module's settings, so it is applied first.
    if (auto type = settings.extract("type")) set(label, "type", std::move(type.mapped()));
    for (auto& [key, setting] : settings) set(label, key, std::move(setting));
  }
}

void Workflow::set(const std::string& assignment, const std::string& origin) {
  const std::size_t equals = assignment.find('='), dot = assignment.find('.');
  if (equals == std::string::npos || dot >= equals) {
    throw ConfigurationError(fmt::format("{} takes MODULE.KEY=VALUE, not '{}'", origin, assignment));
  }
  set(assignment.substr(0, dot), assignment.substr(dot + 1, equals - dot - 1),
      {parseValue(assignment.substr(equals + 1), origin), origin});
}

void Workflow::add(const std::string& label, std::function<std::unique_ptr<Module>()> make) {
  modules_.push_back({label, {}, std::move(make)});
}

void Workflow::remove(const std::string& label) {
  std::erase_if(modules_, [&](const ModuleConfig& module) { return module.label == label; });
}

void Workflow::setProductList(const std::string& listKey, const Setting& setting) {
  std::vector<std::string> keys = getProductListKeys();
  if (!std::ranges::contains(keys, listKey)) {
    keys.emplace_back("extends");
    throw ConfigurationError(
        fmt::format("{}: [workflow] has no key '{}'{}", setting.origin, listKey, formatSuggestion(listKey, keys)));
  }
  std::vector<std::string> names = toNames(setting, listKey);
  if (std::erase(names, kInherited) > 0) {
    names.insert(names.begin(), products_[listKey].begin(), products_[listKey].end());
  } else if (listKey == "write") {
    unlistedModules_.clear();
  }
  products_[listKey] = std::move(names);
}

void Workflow::set(const std::string& label, const std::string& key, Setting setting) {
  if (label == kWorkflowLabel) return setProductList(key, setting);

  const auto module = std::ranges::find(modules_, label, &ModuleConfig::label);
  if (module == modules_.end() && key == "type") {
    constexpr std::size_t kMaxModules = 4096;
    if (modules_.size() >= kMaxModules)
      throw ConfigurationError(fmt::format("{}: a workflow has at most {} modules", setting.origin, kMaxModules));
    modules_.push_back({label, {{key, std::move(setting)}}, {}});
    unlistedModules_.push_back(label);
  } else if (module == modules_.end()) {
    std::vector<std::string> labels(modules_.size());
    std::ranges::transform(modules_, labels.begin(), &ModuleConfig::label);
    throw ConfigurationError(fmt::format("{}: no module is labelled '{}', and a new one needs a type{}", setting.origin,
                                         label, formatSuggestion(label, labels)));
  } else {
    if (key == "type" && toString(module->settings[key].value) != toString(setting.value)) *module = {label, {}, {}};
    module->settings[key] = std::move(setting);
  }
}

std::vector<std::string> Workflow::products(const std::string& listKey) const {
  const auto match = products_.find(listKey);
  return match == products_.end() ? std::vector<std::string>{} : match->second;
}

}  // namespace quadrille
