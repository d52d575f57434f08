// The products of e⁺e⁻ → μ⁺μ⁻.
#pragma once

#include <quadrille/table.h>

namespace eemumu {

using quadrille::EventColumn;

struct FourMomentum {
  double e, x, y, z;
};

struct Collision {
  FourMomentum positron, electron, antimuon, muon;
};

/// Particles 1 to 4 are e⁺, e⁻, μ⁺ and μ⁻. With a column for each number, neighbouring events fill a vector register.
struct Momenta {
  static constexpr auto kName = "momenta";
  EventColumn<double, "e1", "GeV"> e1;
  EventColumn<double, "x1", "GeV"> x1;
  EventColumn<double, "y1", "GeV"> y1;
  EventColumn<double, "z1", "GeV"> z1;
  EventColumn<double, "e2", "GeV"> e2;
  EventColumn<double, "x2", "GeV"> x2;
  EventColumn<double, "y2", "GeV"> y2;
  EventColumn<double, "z2", "GeV"> z2;
  EventColumn<double, "e3", "GeV"> e3;
  EventColumn<double, "x3", "GeV"> x3;
  EventColumn<double, "y3", "GeV"> y3;
  EventColumn<double, "z3", "GeV"> z3;
  EventColumn<double, "e4", "GeV"> e4;
  EventColumn<double, "x4", "GeV"> x4;
  EventColumn<double, "y4", "GeV"> y4;
  EventColumn<double, "z4", "GeV"> z4;

  QD_PORTABLE Collision load() const {
    return {{*e1, *x1, *y1, *z1}, {*e2, *x2, *y2, *z2}, {*e3, *x3, *y3, *z3}, {*e4, *x4, *y4, *z4}};
  }

  QD_PORTABLE void store(const Collision& from) {
    *e1 = from.positron.e, *x1 = from.positron.x, *y1 = from.positron.y, *z1 = from.positron.z;
    *e2 = from.electron.e, *x2 = from.electron.x, *y2 = from.electron.y, *z2 = from.electron.z;
    *e3 = from.antimuon.e, *x3 = from.antimuon.x, *y3 = from.antimuon.y, *z3 = from.antimuon.z;
    *e4 = from.muon.e, *x4 = from.muon.x, *y4 = from.muon.y, *z4 = from.muon.z;
  }
};

struct MatrixElements {
  static constexpr auto kName = "matrix_elements";
  /// |M|², averaged over the helicities of the beams and summed over those of the muons.
  EventColumn<double, "squared"> squared;
};

}  // namespace eemumu
