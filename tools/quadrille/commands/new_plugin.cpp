#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>

#include "options/command_line.h"
#include "options/run_options.h"
#include "quadrille/core/error.h"
#include "quadrille/module/plugin_loader.h"

namespace quadrille::tools {
namespace {

namespace fs = std::filesystem;

/// `name` is inserted unescaped into CMake, C++ and TOML files, and becomes the label of the plugin's module.
void validatePluginName(const std::string& name) {
  const auto isAllowed = [](unsigned char character) {
    return std::isalnum(character) != 0 || character == '_' || character == '-';
  };
  if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0 || !std::ranges::all_of(name, isAllowed)) {
    throw ConfigurationError(
        fmt::format("the plugin name must be a letter followed by letters, digits, '_' or '-', not '{}'", name));
  }

  // CMake's built-in targets, and the table [workflow], which is not a module.
  std::set<std::string> reservedNames{"all",        "clean",         "help",   "install",    "package", "test",
                                      "preinstall", "rebuild_cache", "depend", "edit_cache", "workflow"};
  const Workflow workflow = loadWorkflow(kDefaultWorkflow);
  for (const ModuleConfig& module : workflow.modules()) reservedNames.insert(module.label);
  for (const auto& library : fs::directory_iterator(getInstallationRoot() + "/lib/quadrille")) {
    reservedNames.insert(library.path().stem().stem());
  }
  if (reservedNames.contains(name)) {
    throw ConfigurationError(
        fmt::format("the plugin name '{}' is already used by CMake, a plugin or the default workflow", name));
  }
}

std::string quoteForShell(const std::string& text) {
  const auto isSafe = [](unsigned char character) {
    return std::isalnum(character) != 0 || character == '_' || character == '-' || character == '/' || character == '.';
  };
  if (std::ranges::all_of(text, isSafe)) return text;
  std::string quoted = "'";
  for (const char character : text) quoted += character == '\'' ? "'\\''" : std::string(1, character);
  return quoted + "'";
}

void copyTemplate(const fs::path& templatePath, const fs::path& outputPath, const std::string& name) {
  const std::string placeholder = "@NAME@";
  std::ifstream source(templatePath);
  if (!source) throw Error(fmt::format("cannot read {}", templatePath.string()));
  std::string text(std::istreambuf_iterator<char>(source), {});
  for (std::size_t offset = 0; (offset = text.find(placeholder, offset)) != std::string::npos;)
    text.replace(offset, placeholder.size(), name);
  if (!(std::ofstream(outputPath) << text << std::flush))
    throw Error(fmt::format("cannot write {}", outputPath.string()));
}

int runNewPlugin(const Arguments& arguments) {
  std::string pathArgument;
  po::options_description options(kHelpWidth);
  options.add_options()("name", po::value(&pathArgument)->value_name("NAME"),
                        "directory to create; its last component is the plugin name");
  if (!parseCommandLine(arguments, "quadrille new-plugin NAME", options, "name")) return 0;
  if (pathArgument.empty()) throw ConfigurationError("new-plugin needs a name, as in: quadrille new-plugin my_plugin");

  fs::path directory = pathArgument;
  if (!directory.has_filename()) directory = directory.parent_path();
  const std::string name = directory.filename();
  validatePluginName(name);
  if (fs::exists(fs::symlink_status(directory)) && !(fs::is_directory(directory) && fs::is_empty(directory))) {
    throw ConfigurationError(fmt::format("{} exists already, and is not an empty directory", directory.string()));
  }
  std::error_code error;
  fs::create_directories(directory, error);
  if (error) throw Error(fmt::format("cannot create {}: {}", directory.string(), error.message()));
  for (const auto& file : fs::directory_iterator(getInstallationRoot() + "/share/quadrille/plugin_template")) {
    copyTemplate(file.path(), directory / file.path().filename(), name);
  }

  fmt::print(
      "Wrote the plugin '{0}'. To build, test and run it:\n\n"
      "  cmake -S {1} -B {1}/build -DCMAKE_PREFIX_PATH={2}\n"
      "  cmake --build {1}/build\n"
      "  ctest --test-dir {1}/build --output-on-failure\n"
      "  {2}/bin/quadrille --config {1}/workflow.toml --plugin-path {1}/build --maxEvents 20\n",
      name, quoteForShell(directory), quoteForShell(getInstallationRoot()));
  return 0;
}

const Command kNewPlugin("new-plugin", "create a plugin from the template", runNewPlugin);

}  // namespace
}  // namespace quadrille::tools
