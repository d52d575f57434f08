/// @file
/// The conditions of the CMS Phase-1 readout, in the layout that kernels read. geometry.h has the detector itself.
#pragma once

#include <array>
#include <cstdint>

#include "quadrille/pixel/detector.h"
#include "quadrille/table.h"

namespace quadrille::pixel {

/// The chip that is cabled to one slot, packed into 32 bits so that a vector instruction can gather it.
struct ChipWiring {
  enum class State : std::uint32_t { notCabled, masked, read };

  /// `indexInGroup` is the index of `module` among the modules of its FED group, `chip` is in [0, 16), and `isUpper` is
  /// the result of `isUpperChip`. Requires that `module` and `indexInGroup` are in [0, 2048).
  static constexpr ChipWiring pack(State state, int module, int indexInGroup, int chip, bool isUpper) {
    return {std::uint32_t(module) | std::uint32_t(indexInGroup) << 11U | std::uint32_t(chip % kChipsPerRow) << 22U |
            std::uint32_t(isUpper) << 25U | std::uint32_t(state) << 26U};
  }

  QD_PORTABLE int getModule() const { return int(bits & 2047U); }
  QD_PORTABLE int getIndexInGroup() const { return int(bits >> 11U & 2047U); }
  QD_PORTABLE int getChipInRow() const { return int(bits >> 22U & 7U); }
  QD_PORTABLE bool isUpper() const { return (bits >> 25U & 1U) != 0; }
  QD_PORTABLE State getState() const { return State(bits >> 26U); }

  std::uint32_t bits;
};
static_assert(kModuleCount <= 2048, "ChipWiring has 11 bits for a module");

/// One row per *FED group*: a FED with its modules, or several FEDs if they share a module. No module is in two groups,
/// so groups can be unpacked independently.
struct Cabling {
  static constexpr auto kName = "cabling";
  /// The row of each FED's group, indexed by FED id − `kFirstFed`; −1 for a FED that is not part of this detector.
  EventColumn<std::array<int, kFedCount>, "board_of_fed"> boardOfFed;
  /// `ChipWiring::bits`, indexed by slot. The last slot of the last FED is one past the end of the stored map.
  EventColumn<std::array<std::uint32_t, kSlotCount + 1>, "wiring"> wiring;
  /// The modules of group 0 in ascending order, then those of group 1, and so on.
  EventColumn<std::array<int, kModuleCount>, "modules"> modules;
  Column<int, "first_module"> firstModule;  // index into `modules`
  Column<int, "module_count"> moduleCount;
};

/// Each block of pixels has 16 bits: the gain code in the lower 8 and the pedestal code in the upper 8. Blocks are
/// ordered by module, column and row. One row of this table contains two blocks.
struct Gains {
  static constexpr auto kName = "gains";
  struct Scale {
    GainScale stored;
    int blocksPerColumn;
    int blocksPerRow;  // ⌈2¹⁶ / rowsPerBlock⌉, so that `row * blocksPerRow >> 16` is exactly the block of `row`
  };

  EventColumn<Scale, "scale"> scale;
  Column<std::uint32_t, "codes"> codes;
};

}  // namespace quadrille::pixel
