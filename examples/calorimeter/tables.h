// The products and conditions of the calorimeter.
#pragma once

#include <quadrille/table.h>

#include <array>
#include <cstdint>

#include "detector.h"
#include "particles.h"

namespace calorimeter {

using quadrille::Column;
using quadrille::EventColumn;

/// An electron that enters the middle of the first face, along x.
struct Primaries {
  static constexpr auto kName = "primaries";
  EventColumn<float, "energy", "MeV"> energy;
};

struct Showers {
  static constexpr auto kName = "showers";
  EventColumn<std::array<double, kLayerCount>, "absorber", "MeV"> absorber;  // deposits in lead
  EventColumn<std::array<double, kLayerCount>, "gap", "MeV"> gap;            // and in argon
  EventColumn<double, "escaped", "MeV"> escaped;
  EventColumn<std::array<double, kMaterialCount>, "charged_path", "mm"> chargedPath;
  EventColumn<std::array<int, kParticleCount>, "secondaries"> secondaries;
};

/// A row for each particle, material and point of a grid that is even in log energy.
struct PhysicsTables {
  static constexpr auto kName = "physics_tables";
  static constexpr int kPointsPerDecade = 16, kPointCount = 7 * kPointsPerDecade + 1;
  static constexpr double kMinEnergy = 0.01, kMaxEnergy = 1e5;

  QD_PORTABLE static int getFirstRow(int particle, int material) {
    return (particle * int(kMaterialCount) + material) * kPointCount;
  }

  Column<std::array<float, kRateCount>, "rates", "1/mm"> rates;  // by process, from the particle's first
  /// Both sides of lead's K edge are tabulated as smooth curves, so that no interpolation crosses it.
  Column<float, "photoelectric_below_edge", "1/mm"> photoelectricBelowEdge;
  Column<float, "transport_rate", "1/mm"> transportRate;
  Column<float, "stopping_power", "MeV/mm"> stoppingPower;
};

}  // namespace calorimeter
