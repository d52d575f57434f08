#include <fmt/core.h>

#include "options/command_line.h"
#include "options/option_names.h"
#include "options/run_options.h"
#include "quadrille/core/describe.h"
#include "quadrille/module.h"
#include "quadrille/module/plugin_loader.h"
#include "reporting/diagnostics.h"

namespace quadrille::tools {
namespace {

enum class Detail { line, full, markdown };

void printModule(const PluginLoader& plugins, const std::string& type, Detail detail) {
  const ModuleEntry& entry = plugins.findAny(type);
  const std::unique_ptr<Module> module = entry.make();
  const Placement placement = module->placement();
  const char* backend = placement == Placement::anywhere ? "any" : placement == Placement::host ? "host" : "cuda";
  const std::string kind = getModuleKind(*module),
                    members = detail == Detail::line ? "" : substituteOptionNames(describe(*module));
  if (detail == Detail::markdown) {
    fmt::print("\n## {}\n\n{}\n\n```\n  kind   {}\n  runs   {}\n{}```\n", type, entry.help, kind, backend, members);
  } else {
    fmt::print("{:<32}{:<12}{:<6}{}\n{}", type, kind, backend, entry.help, members);
  }
}

/// Returns the types of all `plugins`. Reports a plugin that fails to load, sets `status` to 1, and continues.
std::vector<std::string> listAllTypes(const PluginLoader& plugins, int& status) {
  std::vector<std::string> types;
  for (const std::string& plugin : plugins.names()) {
    try {
      for (const std::string& type : plugins.listModuleTypes(plugin)) types.push_back(type);
    } catch (const Error& error) {
      reportError(error);
      status = 1;
    }
  }
  return types;
}

/// Returns the types that `name` denotes: PLUGIN/Type, a label of the workflow `config`, a plugin or an unqualified
/// Type.
std::vector<std::string> resolveTypes(const std::string& name, const PluginLoader& plugins, const std::string& config) {
  if (name.contains('/')) return {name};
  const Workflow workflow = loadWorkflow(config);
  for (const ModuleConfig& module : workflow.modules()) {
    if (module.label == name) return toNames(module.settings.at("type"), name + ".type");
  }
  std::vector<std::string> types = plugins.listModuleTypes(name);
  if (!types.empty()) return types;
  int ignoredStatus = 0;
  types = listAllTypes(plugins, ignoredStatus);
  std::erase_if(types, [&](const std::string& type) { return !type.ends_with("/" + name); });
  return types.empty() ? std::vector{name} : types;
}

int runModules(const Arguments& arguments) {
  std::vector<std::string> names, pluginDirectories;
  std::string config = kDefaultWorkflow;
  bool markdown = false;
  po::options_description options(kHelpWidth);
  // clang-format off
  options.add_options()
      ("plugin-path", po::value(&pluginDirectories)->value_name("DIR"), "directory to search for plugins first")
      ("config", po::value(&config)->value_name("NAME_OR_FILE"), "workflow in which NAME is looked up as a label (default standard)")
      ("markdown", po::bool_switch(&markdown), "print a reference page")
      ("type", po::value(&names)->value_name("NAME"), "show the inputs, outputs and parameters of a PLUGIN/Type, label, plugin or Type");
  // clang-format on
  if (!parseCommandLine(arguments, "quadrille modules [NAME...] [options]", options, "type")) return 0;

  const PluginLoader plugins(pluginDirectories, "");
  int status = 0;
  std::vector<std::string> types = names.empty() ? listAllTypes(plugins, status) : std::vector<std::string>{};
  for (const std::string& name : names) {
    for (const std::string& type : resolveTypes(name, plugins, config)) types.push_back(type);
  }
  if (markdown)
    fmt::print("# Modules\n\n`quadrille modules --markdown` writes this page from the modules' declarations.\n");
  const Detail detail = markdown ? Detail::markdown : names.empty() ? Detail::line : Detail::full;
  for (const std::string& type : types) printModule(plugins, type, detail);
  return status;
}

const Command kModules("modules", "list the modules that can be loaded", runModules);

}  // namespace
}  // namespace quadrille::tools
