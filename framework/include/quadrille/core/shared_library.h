/// @file
/// Loading of shared libraries at run time.
#pragma once

#include <string>

#include "quadrille/core/error.h"

namespace quadrille {

/// A shared library that is loaded at run time. It is never unloaded, because exceptions, tables and queued work may
/// refer to its code.
class QD_EXPORT SharedLibrary {
 public:
  /// Loads `path`; a `path` without a slash is searched for as by `dlopen`. Throws an `Error` on failure.
  explicit SharedLibrary(std::string path);

  /// Returns the exported function `name`, or null if there is none.
  template <class Signature>
  Signature* findFunction(const char* name) const {
    return reinterpret_cast<Signature*>(findSymbol(name));
  }

  /// Returns the exported function `name`. Throws an `Error` if there is none.
  template <class Signature>
  Signature* getFunction(const char* name) const {
    if (Signature* function = findFunction<Signature>(name)) return function;
    throw Error(path_ + " does not export the symbol " + name);
  }

 private:
  void* findSymbol(const char* name) const;

  std::string path_;
  void* handle_;
};

}  // namespace quadrille
