// Prefixes error messages with the module and the events that caused them.
#pragma once

#include <cstdint>
#include <new>
#include <string>

#include "quadrille/backend/allocator.h"
#include "quadrille/core/error.h"

namespace quadrille {

/// Returns a text such as "module 'hits'".
std::string describeModule(const std::string& label);

/// Returns a text such as "module 'hits', events 64 to 127".
std::string describeWork(const std::string& label, std::int64_t firstInputIndex, int eventCount);

/// Calls `action`, and prefixes the message of any exception with `describeContext()`.
template <class DescribeContext, class Action>
void runWithErrorContext(const DescribeContext& describeContext, const Action& action) {
  try {
    action();
  } catch (const ConfigurationError& error) {
    throw ConfigurationError(describeContext() + ": " + error.what());
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(describeContext() + ": " + error.what());
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(describeContext() + ": out of host memory");
  } catch (const std::exception& error) {
    throw Error(describeContext() + ": " + error.what());
  } catch (...) {
    throw Error(describeContext() + ": an exception that is not a std::exception");
  }
}

/// Calls `action`, and prefixes the message of any exception with the module `label`.
template <class Action>
void runWithModuleContext(const std::string& label, const Action& action) {
  runWithErrorContext([&] { return describeModule(label); }, action);
}

}  // namespace quadrille
