#include <quadrille/module.h>

#include "rates.h"
#include "tables.h"

namespace calorimeter {

using namespace quadrille;

struct Physics : ConditionsSource {
  Output<PhysicsTables> tablesOut{this};

  void load(const JobContext& /*job*/, Event& conditions) const override {
    const auto tables = conditions.make(tablesOut, PhysicsTables::getFirstRow(kParticleCount, 0));
    for (const Particle particle : {kElectron, kPositron, kPhoton}) {
      for (const int material : {kLead, kArgon}) {
        for (int point = 0; point < PhysicsTables::kPointCount; ++point) {
          const double decades = double(point) / PhysicsTables::kPointsPerDecade;
          fillRow(tables, PhysicsTables::getFirstRow(particle, material) + point, particle, getMaterial(material),
                  PhysicsTables::kMinEnergy * std::pow(10, decades));
        }
      }
    }
  }

  static void fillRow(Rows<PhysicsTables> tables, int row, Particle particle, const Material& material, double energy) {
    if (particle == kPhoton) {
      tables->rates[row] = {float(computeComptonRate(material, energy)), float(computePairRate(material, energy)),
                            float(computePhotoelectricRate(material, energy))};
      tables->photoelectricBelowEdge[row] = computePhotoelectricRateBelowLeadEdge(energy);
      return;
    }
    tables->rates[row] = {float(computeIonisationRate(particle, material, energy)),
                          float(computeBremsstrahlungRate(particle, material, energy)),
                          particle == kPositron ? float(computeAnnihilationRate(material, energy)) : 0};
    tables->transportRate[row] = computeTransportRate(material, energy);
    tables->stoppingPower[row] = computeStoppingPower(particle, material, energy);
  }
};
QUADRILLE_MODULE(Physics, "Tabulates the rates of all processes in lead and liquid argon.");

}  // namespace calorimeter
