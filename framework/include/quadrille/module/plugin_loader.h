/// @file
/// Discovery and loading of plugin libraries, which are named PLUGIN.TARGET.so.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "quadrille/module/registration.h"
#include "quadrille/portable.h"

namespace quadrille {

/// Returns the vector levels that this processor supports, fastest first.
QD_EXPORT std::vector<std::string> getSupportedLevels();

/// Returns the directory that contains `bin`, `lib` and `share` of this installation.
QD_EXPORT std::string getInstallationRoot();

/// Finds the available plugins, and loads each library on first use.
class QD_EXPORT PluginLoader {
 public:
  /// Searches `directories`, then QUADRILLE_PLUGIN_PATH, then the installation. A non-empty `level` selects that vector
  /// level, except for plugins that have only a baseline library. Throws a `ConfigurationError` if a directory does not
  /// exist or the processor does not support `level`.
  PluginLoader(const std::vector<std::string>& directories, std::string level);

  /// Returns the module `type` ("PLUGIN/Type") from the CUDA library if `isCuda`, and otherwise from a host library.
  /// Returns null if there is no such module. Throws an `Error` if the library cannot be loaded.
  const ModuleEntry* find(const std::string& type, bool isCuda) const;
  /// Returns the module `type` for the host, or else for CUDA. Throws a `ConfigurationError` if there is neither.
  const ModuleEntry& findAny(const std::string& type) const;

  /// The names of all plugins, sorted.
  std::vector<std::string> names() const;
  /// Returns the modules of `plugin` as "PLUGIN/Type", sorted.
  std::vector<std::string> listModuleTypes(const std::string& plugin) const;
  /// Returns the error message for an unknown `type`, which suggests the most similar known type.
  std::string describeUnknownType(const std::string& type) const;

 private:
  using Libraries = std::map<std::string, std::string>;  // paths by target

  const ModuleEntry* loadModules(const std::string& plugin, bool isCuda) const;

  std::map<std::string, Libraries> plugins_;
  std::string level_;
};

}  // namespace quadrille
