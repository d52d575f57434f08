// Lengths are in mm.
#include "builtin_detectors.h"

#include <algorithm>

#include "quadrille/elementary.h"

namespace quadrille::csv {
namespace {

/// Ladders of modules along z. Successive ladders, and successive modules of one, alternate between two radii.
struct BarrelShape {
  double radius, ladderStagger, moduleStagger;
  double tilt;  // in rad, around the ladder's axis
  int ladderCount, modulesPerLadder;
  double spacing;  // of the modules in z
  std::array<double, 2> halfSize;
};

/// Modules with v along the radius. Successive modules alternate between two values of z.
struct RingShape {
  double radius, zOffset, stagger;
  int moduleCount;
  std::array<double, 2> halfSize;
};

class TableBuilder {
 public:
  /// `barrelVolume` is the id of the barrel. The disks at −z have the id below it, and those at +z the id above.
  TableBuilder(int barrelVolume, double halfThickness, std::array<double, 2> pitch)
      : barrelVolume_(barrelVolume), halfThickness_(halfThickness), pitch_(pitch) {}

  void addBarrelLayer(int layer, const BarrelShape& shape) {
    for (int ladder = 0, id = 0; ladder < shape.ladderCount; ++ladder) {
      const auto radial = math::onUnitCircle((ladder + 0.5) / shape.ladderCount);
      const auto normal = math::sinCos(math::kPi * 2.0 * (ladder + 0.5) / shape.ladderCount + shape.tilt);
      for (int index = 0; index < shape.modulesPerLadder; ++index) {
        const double radius = shape.radius + shape.ladderStagger * getAlternatingSign(ladder) +
                              shape.moduleStagger * getAlternatingSign(index);
        rows_.push_back(
            {{barrelVolume_, layer, ++id},
             {radius * radial.cos, radius * radial.sin, shape.spacing * (index - (shape.modulesPerLadder - 1) / 2.0)},
             {{{-normal.sin, normal.cos, 0}, {0, 0, 1}, {normal.cos, normal.sin, 0}}},
             halfThickness_,
             shape.halfSize,
             pitch_});
      }
    }
  }

  /// Adds the disks at ±`z`, with the layer ids `negativeLayer` and `positiveLayer`.
  void addDisks(int negativeLayer, int positiveLayer, double z, const std::vector<RingShape>& rings) {
    for (const int side : {-1, 1}) {
      for (int id = 0; const RingShape& ring : rings) {
        for (int index = 0; index < ring.moduleCount; ++index) {
          const auto radial = math::onUnitCircle((index + 0.5) / ring.moduleCount);
          rows_.push_back({{barrelVolume_ + side, side < 0 ? negativeLayer : positiveLayer, ++id},
                           {ring.radius * radial.cos, ring.radius * radial.sin,
                            side * (z + ring.zOffset + ring.stagger * getAlternatingSign(index))},
                           {{{radial.sin, -radial.cos, 0}, {radial.cos, radial.sin, 0}, {0, 0, 1}}},
                           halfThickness_,
                           ring.halfSize,
                           pitch_});
        }
      }
    }
  }

  std::vector<ModuleRow> takeSortedRows() {
    std::ranges::sort(rows_, {}, &ModuleRow::id);
    return std::move(rows_);
  }

 private:
  static double getAlternatingSign(int index) { return index % 2 == 0 ? -1 : 1; }

  int barrelVolume_;
  double halfThickness_;
  std::array<double, 2> pitch_;
  std::vector<ModuleRow> rows_;
};

}  // namespace

std::vector<ModuleRow> makeTrackMlModules() {
  constexpr std::array kHalfSize{8.4, 36.0};
  TableBuilder builder(8, 0.15, {0.05, 0.05625});
  for (int layer = 0; const auto& [radius, ladderCount] : {std::pair(32.0, 16), {72, 32}, {116, 52}, {172, 78}})
    builder.addBarrelLayer(layer += 2, {radius, 0, 0.25, 0.14, ladderCount, 14, 70, kHalfSize});
  for (int layer = 0; const double z : {600, 700, 820, 960, 1100, 1300, 1500}) {
    layer += 2;
    builder.addDisks(16 - layer, layer, z, {{66, 0, 2.25, 40, kHalfSize}, {140, 0, 2, 68, kHalfSize}});
  }
  return builder.takeSortedRows();
}

std::vector<ModuleRow> makeCmsPhase2Modules() {
  constexpr std::array kShort{8.4, 10.8}, kNarrow{8.4, 21.7}, kWide{16.9, 21.7};
  TableBuilder builder(2, 0.075, {0.025, 0.1});
  builder.addBarrelLayer(1, {30, 2.5, 0, 0, 12, 18, 22.2, kShort});
  builder.addBarrelLayer(2, {61.5, 2.5, 0, 0, 24, 9, 44.75, kNarrow});
  builder.addBarrelLayer(3, {104.5, 2.5, 0, 0, 20, 9, 44.75, kWide});
  builder.addBarrelLayer(4, {146.5, 2.5, 0, 0, 28, 9, 44.75, kWide});
  const std::vector<RingShape> smallDisk{
      {53, 6, 2.75, 20, kNarrow}, {71, -6, 2.75, 32, kNarrow}, {105, 6, 2.75, 24, kWide}, {138, -6, 2.75, 32, kWide}};
  const std::vector<RingShape> largeDisk{{85, -2, 4, 20, kWide},
                                         {122, 2, 4, 28, kWide},
                                         {160, -2, 4, 36, kWide},
                                         {196, 2, 4, 44, kWide},
                                         {232, -2, 4, 48, kWide}};
  for (int layer = 0; const double z : {250, 320, 410, 525, 670, 840, 1110, 1400, 1750, 2010, 2310, 2650}) {
    ++layer;
    builder.addDisks(layer, layer, z, layer <= 8 ? smallDisk : largeDisk);
  }
  return builder.takeSortedRows();
}

}  // namespace quadrille::csv
