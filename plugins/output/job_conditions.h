// The conditions files of a job, as the `StorageRules` of its tables declare them.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "quadrille/table/storage_rules.h"

namespace quadrille::output {

/// Returns the distinct rules that `types` register.
std::vector<const StorageRules*> collectStorageRules(const std::vector<const TableType*>& types);

/// Compares the conditions of a job with those of an output file. Each `hashes` is a text in the format of
/// `sha256sum`, with a line for each conditions file.
class JobConditions {
 public:
  JobConditions() = default;
  /// Hashes the conditions files of `ruleSets` that exist in `dataDirectory`, which may be empty. A `ConditionsUpdate`
  /// is active if `producedTypes` contains its conditions table.
  JobConditions(const std::string& dataDirectory, const std::vector<const StorageRules*>& ruleSets,
                const std::vector<const TableType*>& producedTypes);

  const std::string& getHashes() const { return hashes_; }
  /// Returns the files that the active updates read.
  std::vector<std::string> getUpdateFiles() const;
  /// Returns the hashes that describe tables with `storedHashes` after the active updates.
  std::string updateHashes(const std::string& storedHashes) const;
  /// Returns the labels of the modules whose results the active updates change, in tables with `storedHashes`.
  std::set<std::string> findChangedModules(const std::string& storedHashes) const;
  /// Applies the active updates to `event`.
  void updateEvent(const StoredEvent& event) const;

 private:
  std::string hashes_;
  std::vector<const ConditionsUpdate*> activeUpdates_;
};

}  // namespace quadrille::output
