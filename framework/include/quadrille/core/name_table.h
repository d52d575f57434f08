/// @file
/// String interning.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace quadrille {

/// Assigns consecutive indices to strings, in the order of their first occurrence.
class NameTable {
 public:
  /// Returns the index of `name` in `names()`, and appends `name` if it is new.
  int internName(std::string_view name) {
    const auto entry = indices_.find(name);
    if (entry != indices_.end()) return entry->second;
    names_.emplace_back(name);
    return indices_[names_.back()] = int(names_.size()) - 1;
  }

  const std::vector<std::string>& names() const { return names_; }

 private:
  std::map<std::string, int, std::less<>> indices_;
  std::vector<std::string> names_;
};

}  // namespace quadrille
