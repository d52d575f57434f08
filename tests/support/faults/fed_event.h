// Raw events of the built-in detector, as lists of fragments that tests can corrupt.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/readout.h"

namespace quadrille::testing {

struct Fragment {
  /// Returns a fragment of `fed` with `payload` between a valid header, which has `eventNumber`, and a valid trailer.
  static Fragment fromPayload(std::uint32_t fed, std::vector<std::uint32_t> payload, std::uint32_t eventNumber = 0);
  /// Returns the event number of the first header, or 0 if there is no header.
  std::uint32_t getEventNumber() const;
  /// Returns the words between the first 8 and the last 8 bytes.
  std::vector<std::uint32_t> getPayload() const;

  std::uint32_t fed;
  std::string bytes;
};

using FedEvent = std::vector<Fragment>;
using Pixels = std::vector<simulation::FiredPixel>;

const pixel::StoredConditions& getTestDetector();
/// Returns the simulated event `index` at the mean pile-up `pileup`. Not thread-safe.
FedEvent simulateEvent(std::uint64_t index, float pileup);
/// Returns the event whose payload words are exactly `pixels`.
FedEvent encodeEvent(const Pixels& pixels);

/// Every `step`th row and column of a rectangle, clipped to the module.
struct PixelPatch {
  int module, row = 0, column = 0, rowCount = pixel::kRowsPerModule, columnCount = pixel::kColumnsPerModule, step = 1;
};
/// Returns the pixels of `patch`. Each has enough charge to pass the cluster threshold on its own.
Pixels makePixels(const PixelPatch& patch);

/// Appends the payload words of `other` to the fragments of `event` that have the same FED id.
void overlayEvent(FedEvent& event, const FedEvent& other);

/// Returns `events` in the format of a raw file.
std::string serialiseEvents(const std::vector<FedEvent>& events);

}  // namespace quadrille::testing
