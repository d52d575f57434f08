/// @file
/// Registration of the modules of a plugin library.
#pragma once

#include <memory>
#include <type_traits>

#include "quadrille/portable.h"
#include "quadrille/table/bounds_check.h"

namespace quadrille {

class Module;

/// Incremented whenever the framework's types change in a way that is incompatible with existing plugin binaries.
inline constexpr int kAbiVersion = 5;

/// A node of the linked list of a library's modules.
struct ModuleEntry {
  const char* name;
  const char* help;
  std::unique_ptr<Module> (*make)();
  const ModuleEntry* next;
  bool isChecked;  ///< built with QUADRILLE_CHECKED
};

/// The result of the only function that a plugin library exports. `abiVersion` must remain the first member.
struct PluginEntry {
  int abiVersion;
  const ModuleEntry* modules;
};

namespace detail {

// Hidden visibility gives each library its own instance.
__attribute__((visibility("hidden"))) inline PluginEntry thisPlugin{kAbiVersion, nullptr};

template <class M>
struct Registration {
  static_assert(std::is_convertible_v<M*, Module*>,
                "a module derives publicly from Producer, HostProducer, Analyser, HostFilter, CudaProducer, Source, "
                "ConditionsSource or Sink");
  static_assert(!std::is_abstract_v<M>,
                "the module does not implement a function of its base class, or declares it with other parameters or "
                "without const: mark each implementation with override");
  static_assert(std::is_abstract_v<M> || std::is_default_constructible_v<M>,
                "a module's constructor takes no arguments, and each input and output is declared with {this}");

  Registration(const char* name, const char* help) noexcept
      : entry{name, help, []() -> std::unique_ptr<Module> { return std::make_unique<M>(); }, thisPlugin.modules,
              kIsChecked} {
    thisPlugin.modules = &entry;
  }
  ModuleEntry entry;
};

}  // namespace detail
}  // namespace quadrille

extern "C" QD_EXPORT __attribute__((used)) inline const quadrille::PluginEntry* quadrillePlugin() {
  return &quadrille::detail::thisPlugin;
}

/// Registers the class `Type` as the module "PLUGIN/Type", with the description `help`.
#define QUADRILLE_MODULE(Type, help) \
  static const quadrille::detail::Registration<Type> kRegistration##Type { #Type, help }
