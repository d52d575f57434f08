// The modules that the contents of an output file depend on.
#pragma once

#include <map>
#include <set>
#include <string>

#include "quadrille/hdf5/file.h"

namespace quadrille::output {

/// The root attribute `dependencies`: a line "ITEM <- LABEL" for each module that an item of the file depends on. An
/// item is a table, or "LABEL.*" for the histograms and counts of a module.
class DependencyRecord {
 public:
  static std::string getTotalsItem(const std::string& label) { return label + ".*"; }

  DependencyRecord() = default;
  /// Parses the record from the root `attributes` of an output file.
  explicit DependencyRecord(const hdf5::Attributes& attributes);

  void set(const std::string& item, std::set<std::string> labels) { labelsByItem_[item] = std::move(labels); }
  void add(const DependencyRecord& other);
  /// Returns whether `item` depends on one of the modules `labels`. An item that a user has added depends on none.
  bool dependsOnAny(const std::string& item, const std::set<std::string>& labels) const;
  std::string toString() const;

 private:
  std::map<std::string, std::set<std::string>> labelsByItem_;
};

}  // namespace quadrille::output
