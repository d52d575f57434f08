// Encodes pixels as raw data.
#pragma once

#include <cstdint>
#include <vector>

#include "digitiser.h"
#include "quadrille/pixel/data_directory.h"

namespace quadrille::simulation {

/// A charge in electrons is `slope` times the calibration units, plus `offset`.
struct ChargeCalibration {
  float slope, offset;
};
inline constexpr ChargeCalibration kInnerLayerCalibration{50, -670}, kOuterLayerCalibration{47, -60};

/// The order of a FED's words.
enum class WordOrder {
  sorted,    // by module, column and row, as in simulated CMS files
  detector,  // by link and chip, and in random order within a chip
  shuffled
};

struct RawEvent {
  struct Fragment {
    std::uint32_t fed;
    int start, size;  // bytes
  };

  std::vector<std::uint32_t> words;  // as `raw.bin` stores them
  std::vector<Fragment> fragments;
};

/// Encodes pixels as the payload words of the FEDs.
class Readout {
 public:
  /// `detector` must outlive this object.
  explicit Readout(const pixel::StoredConditions& detector);

  /// Returns the fragments for `pixels`, with `eventNumber` in their headers and their words in `order`. Pixels that
  /// are dead, masked or not cabled give no word. `random` is unused for `WordOrder::sorted`.
  RawEvent encode(const std::vector<FiredPixel>& pixels, std::uint64_t eventNumber, WordOrder order,
                  Random& random) const;

 private:
  struct Chip {
    int fed = -1;  // index into `fedIds`, or −1 if the chip is not read out
    std::uint32_t linkAndRoc = 0;
  };

  const pixel::StoredConditions* detector_;
  std::vector<Chip> chips_;  // indexed by module, lower or upper half, and position along the module
};

}  // namespace quadrille::simulation
