#include "error_context.h"

#include <fmt/core.h>

namespace quadrille {

std::string describeModule(const std::string& label) { return fmt::format("module '{}'", label); }

std::string describeWork(const std::string& label, std::int64_t firstInputIndex, int eventCount) {
  if (eventCount == 1) return fmt::format("{}, event {}", describeModule(label), firstInputIndex);
  return fmt::format("{}, events {} to {}", describeModule(label), firstInputIndex, firstInputIndex + eventCount - 1);
}

}  // namespace quadrille
