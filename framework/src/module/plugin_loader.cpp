#include "quadrille/module/plugin_loader.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <ranges>
#include <sstream>

#include "quadrille/core/describe.h"
#include "quadrille/core/error.h"
#include "quadrille/core/shared_library.h"
#include "quadrille/job.h"

namespace quadrille {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCudaTarget = "cuda";
constexpr const char* kBaselineTarget = "baseline";
/// The baseline without optimisation, which is the reference for the optimised builds.
constexpr const char* kUnoptimisedTarget = "unoptimised";

std::string getPluginName(const std::string& type) { return type.substr(0, type.find('/')); }

const ModuleEntry* loadPluginLibrary(const std::string& path) {
  constexpr const char* kEntrySymbol = "quadrillePlugin";
  const auto getEntry = SharedLibrary(path).findFunction<const PluginEntry*()>(kEntrySymbol);
  if (getEntry == nullptr)
    throw Error(fmt::format("{} is not a Quadrille plugin: it does not export {}", path, kEntrySymbol));
  const PluginEntry* entry = getEntry();
  if (entry->abiVersion != kAbiVersion) {
    throw Error(
        fmt::format("{} was built for version {} of the plugin interface, and this Quadrille has version {}: "
                    "build it again",
                    path, entry->abiVersion, kAbiVersion));
  }
  return entry->modules;
}

std::string getCudaLibraryPath() { return getInstallationRoot() + "/lib/libquadrille_cuda.so"; }

SharedLibrary loadCudaLibrary() {
  const std::string path = getCudaLibraryPath();
  if (!fs::exists(path)) throw Error("this Quadrille was built without CUDA");
  return SharedLibrary(path);
}

}  // namespace

std::vector<std::string> getSupportedLevels() {
  std::vector<std::string> levels;
#ifdef __x86_64__
  // Highway's AVX2 and AVX-512 code also uses AES and CLMUL.
  const bool supportsV3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                          __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("aes") &&
                          __builtin_cpu_supports("pclmul");
  const bool supportsV4 = supportsV3 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512cd");
  if (supportsV4) levels.emplace_back("x86-64-v4");
  if (supportsV3) levels.emplace_back("x86-64-v3");
#endif
  levels.emplace_back(kBaselineTarget);
  levels.emplace_back(kUnoptimisedTarget);
  return levels;
}

std::string getInstallationRoot() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&getInstallationRoot), &library);
  return fs::canonical(library.dli_fname).parent_path().parent_path();
}

int countCudaDevices() { return loadCudaLibrary().getFunction<int()>("quadrilleCountCudaDevices")(); }

std::shared_ptr<Device> openCudaDevice(int index) {
  return std::shared_ptr<Device>(loadCudaLibrary().getFunction<Device*(int)>("quadrilleOpenCudaDevice")(index));
}

PluginLoader::PluginLoader(const std::vector<std::string>& directories, std::string level) : level_(std::move(level)) {
  const std::vector<std::string> levels = getSupportedLevels();
  if (!level_.empty() && !std::ranges::contains(levels, level_)) {
    throw ConfigurationError(
        fmt::format("JobOptions::level must be a level that this processor supports ({}), not '{}'",
                    fmt::join(levels, ", "), level_));
  }
  for (const std::string& directory : directories) {
    if (!fs::is_directory(directory)) {
      throw ConfigurationError(
          fmt::format("JobOptions::pluginFolders names '{}', which is not a directory", directory));
    }
  }

  std::vector<std::string> searchPath = directories;
  if (const char* variable = std::getenv("QUADRILLE_PLUGIN_PATH")) {  // NOLINT(concurrency-mt-unsafe)
    std::istringstream path(variable);
    for (std::string directory; std::getline(path, directory, ':');) searchPath.push_back(directory);
  }
  searchPath.push_back(getInstallationRoot() + "/lib/quadrille");

  for (const std::string& directory : searchPath) {
    std::map<std::string, Libraries> directoryPlugins;
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(directory, error)) {
      const fs::path stem = entry.path().stem();
      if (entry.path().extension() != ".so" || !stem.has_extension()) continue;
      directoryPlugins[stem.stem()][stem.extension().string().substr(1)] = fs::absolute(entry.path());
    }
    plugins_.merge(directoryPlugins);  // the first directory that contains a plugin supplies all its libraries
  }
}

const ModuleEntry* PluginLoader::loadModules(const std::string& plugin, bool isCuda) const {
  const auto match = plugins_.find(plugin);
  if (match == plugins_.end()) return nullptr;
  const Libraries& libraries = match->second;
  if (libraries.contains(kCudaTarget) ? !isCuda && libraries.size() == 1 : isCuda) return nullptr;

  const bool isHostOnly = libraries.size() == 1 && libraries.contains(kBaselineTarget);
  const std::vector<std::string> targets = isCuda                         ? std::vector<std::string>{kCudaTarget}
                                           : level_.empty() || isHostOnly ? getSupportedLevels()
                                                                          : std::vector{level_};
  for (const std::string& target : targets) {
    if (libraries.contains(target)) return loadPluginLibrary(libraries.at(target));
  }
  throw ConfigurationError(
      fmt::format("plugin '{}' was not built for {}: build it on this machine, or with "
                  "-DQUADRILLE_LEVELS=all",
                  plugin, fmt::join(targets, " or ")));
}

const ModuleEntry* PluginLoader::find(const std::string& type, bool isCuda) const {
  const std::string plugin = getPluginName(type);
  const ModuleEntry* entry = loadModules(plugin, isCuda);
  while (entry != nullptr && plugin + "/" + entry->name != type) entry = entry->next;
  return entry;
}

const ModuleEntry& PluginLoader::findAny(const std::string& type) const {
  for (const bool isCuda : {false, true}) {
    if (const ModuleEntry* entry = find(type, isCuda)) return *entry;
  }
  throw ConfigurationError(describeUnknownType(type));
}

std::vector<std::string> PluginLoader::names() const {
  const auto keys = std::views::keys(plugins_);
  return {keys.begin(), keys.end()};
}

std::vector<std::string> PluginLoader::listModuleTypes(const std::string& plugin) const {
  std::vector<std::string> types;
  for (const bool isCuda : {false, true}) {
    try {
      for (const ModuleEntry* entry = loadModules(plugin, isCuda); entry != nullptr; entry = entry->next) {
        types.push_back(plugin + "/" + entry->name);
      }
    } catch (const Error&) {
      // The host modules remain usable on a machine without the CUDA runtime.
      if (types.empty()) throw;
    }
  }
  std::ranges::sort(types);
  types.erase(std::unique(types.begin(), types.end()), types.end());
  return types;
}

std::string PluginLoader::describeUnknownType(const std::string& type) const {
  std::vector<std::string> knownTypes;
  for (const std::string& plugin : names()) {
    try {
      const std::vector<std::string> types = listModuleTypes(plugin);
      knownTypes.insert(knownTypes.end(), types.begin(), types.end());
    } catch (const Error&) {  // a plugin that fails to load contributes no suggestions
    }
  }
  const bool namesPlugin = type.contains('/');
  const auto plugin = plugins_.find(getPluginName(type));
  const bool isMissing = namesPlugin && plugin == plugins_.end();
  const bool mayNeedCuda = namesPlugin && !isMissing && !plugin->second.contains(kCudaTarget);
  const std::string suggestion = formatSuggestion(type, knownTypes);
  return fmt::format(
      "there is no module type '{}'{}{}", type,
      isMissing ? " (its plugin is not in JobOptions::pluginFolders or QUADRILLE_PLUGIN_PATH)" : "",
      mayNeedCuda && suggestion.empty() ? "; a module in a .cu file needs a build with CUDA" : suggestion);
}

}  // namespace quadrille
