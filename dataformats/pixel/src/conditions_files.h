// The reader and the writer of each conditions file. A reader fills and checks its members of `StoredConditions`.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <filesystem>

#include "quadrille/pixel/data_directory.h"

namespace quadrille::pixel {

void readGeometry(const std::filesystem::path& file, StoredConditions& conditions);
void writeGeometry(const std::filesystem::path& file, const StoredConditions& conditions);

void readBeamSpot(const std::filesystem::path& file, StoredConditions& conditions);
void writeBeamSpot(const std::filesystem::path& file, const StoredConditions& conditions);

void readFedIds(const std::filesystem::path& file, StoredConditions& conditions);
void writeFedIds(const std::filesystem::path& file, const StoredConditions& conditions);

/// Checks the cabling against `conditions.modules`. Requires that `readGeometry` has filled those.
void readCabling(const std::filesystem::path& file, StoredConditions& conditions);
void writeCabling(const std::filesystem::path& file, const StoredConditions& conditions);

void readGains(const std::filesystem::path& file, StoredConditions& conditions);
void writeGains(const std::filesystem::path& file, const StoredConditions& conditions);

/// Returns whether each value of `floats`, a struct or array of only floats, is in [−`limit`, `limit`]. NaN is not.
template <class Floats>
bool areAllWithin(const Floats& floats, float limit) {
  constexpr std::size_t kFloatBytes = 4;
  const auto values = std::bit_cast<std::array<float, sizeof(Floats) / kFloatBytes>>(floats);
  return std::all_of(values.begin(), values.end(), [=](float value) { return std::abs(value) <= limit; });
}

}  // namespace quadrille::pixel
