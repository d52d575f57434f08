/// @file
/// The configuration of a job: modules by label, and their settings.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "quadrille/portable.h"

namespace quadrille {

class Module;

/// A TOML value other than a table.
struct Value {
  std::variant<bool, std::int64_t, double, std::string, std::vector<Value>> data;
};

/// Formats `value` as TOML.
QD_EXPORT std::string toString(const Value& value);

/// A value, and where it was set.
struct Setting {
  Value value;
  std::string origin;         ///< "FILE:LINE" or "Workflow::set", for error messages
  std::string baseDirectory;  ///< the base of a relative path; empty for the working directory
};

/// Returns the strings of `setting`. Throws a `ConfigurationError` that names `key` unless it is a string or a list of
/// strings.
QD_EXPORT std::vector<std::string> toNames(const Setting& setting, const std::string& key);

/// One module of a workflow.
struct ModuleConfig {
  std::string label;
  /// By key: `type`, `backend`, `when`, `inputs.NAME` and the module's parameters.
  std::map<std::string, Setting> settings;
  /// A factory that replaces `type`, for a module that is part of the calling program.
  std::function<std::unique_ptr<Module>()> make;
};

/// An ordered list of modules, and the product lists of `[workflow]`. Invalid input throws a `ConfigurationError`.
class QD_EXPORT Workflow {
 public:
  /// `searchPath` lists the directories of the workflows that can be loaded by name.
  explicit Workflow(std::vector<std::string> searchPath = {}) : searchPath_(std::move(searchPath)) {}

  /// Merges the workflow `nameOrPath` into this one. A module whose `type` changes loses its previous settings.
  void load(const std::string& nameOrPath);
  /// As `load`, for the TOML `text`. `origin` names it in error messages, and relative paths in it are resolved against
  /// `baseDirectory`.
  void loadText(const std::string& text, const std::string& origin, const std::string& baseDirectory = "");
  /// Applies an `assignment` of the form "MODULE.KEY=VALUE". A VALUE that is not valid TOML is taken as a string.
  /// Error messages about the setting begin with `origin`.
  void set(const std::string& assignment, const std::string& origin = "Workflow::set");
  /// Sets `key` of the module `label`. Unlike TOML text, a string in `setting` may contain any bytes, as a path can.
  void set(const std::string& label, const std::string& key, Setting setting);
  /// Appends the module `label`, which the job constructs by calling `make`.
  void add(const std::string& label, std::function<std::unique_ptr<Module>()> make);
  /// Removes the module `label`, if there is one.
  void remove(const std::string& label);

  const std::vector<ModuleConfig>& modules() const { return modules_; }
  /// The files that were loaded.
  const std::vector<std::string>& files() const { return files_; }
  /// Returns the keys of `[workflow]` that list products.
  static std::vector<std::string> getProductListKeys() { return {"transfer", "digest", "write", "write_per_event"}; }
  /// Returns the product list `listKey`, which is empty if it was never set.
  std::vector<std::string> products(const std::string& listKey) const;
  /// Returns the labels of the modules that were added since `write` was last replaced. Their tables are also written.
  const std::vector<std::string>& getUnlistedModules() const { return unlistedModules_; }

 private:
  void loadFile(const std::string& nameOrPath, const std::string& baseDirectory);
  void setProductList(const std::string& listKey, const Setting& setting);

  std::vector<std::string> searchPath_;
  std::vector<std::string> loadStack_, files_, unlistedModules_;
  std::vector<ModuleConfig> modules_;
  std::map<std::string, std::vector<std::string>> products_;
};

}  // namespace quadrille
