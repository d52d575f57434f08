// The three steps of a Monte Carlo integral: points, matrix elements, and their mean.
#include <quadrille/generator.h>
#include <quadrille/kernels.h>

#include <sstream>

#include "amplitudes.h"
#include "exact_sum.h"
#include "phase_space.h"

namespace eemumu {

using namespace quadrille;

struct PhaseSpace : Generator {
  Output<Momenta> momentaOut{this};
  RandomNumbers numbers{this};
  Parameter<double> sqrtS{this, "sqrt_s", 1500, "centre-of-mass energy, in GeV", between(1, 1e6)};

  /// On the CPU a batch's momenta stay in the core's cache.
  PhaseSpace() : Generator({.events = 6 << 20, .cpuBatch = 4000, .gpuBatch = 1 << 20}) {}

  void produce(Batch& batch) const override {
    const auto momenta = batch.makeUnzeroed(momentaOut);
    forEachVectorised(batch, "draw", batch.events(),
                      [=, randoms = batch[numbers], sqrtS = *sqrtS]
                      QD_KERNEL(long event) { momenta[event]->store(drawCollision(sqrtS, randoms(event))); });
  }
};
QUADRILLE_MODULE(PhaseSpace, "Draws collisions e+ e- -> mu+ mu-, flat in phase space.");

struct Amplitudes : Producer {
  Input<Momenta> momentaIn{this};
  Output<MatrixElements> elementsOut{this};
  Parameter<double> inverseAlpha{this, "inverse_alpha", 132.507, "1 / fine-structure constant", between(100, 200)};
  Parameter<double> fermiConstant{this, "fermi_constant", 1.16639e-5, "G_F, in 1/GeV^2", between(1e-6, 1e-4)};
  Parameter<double> zMass{this, "z_mass", 91.188, "in GeV", between(10, 1e4)};
  Parameter<double> zWidth{this, "z_width", 2.441404, "in GeV", between(1e-3, 1e3)};
  Parameter<bool> divergent{this, "divergent", false,
                            "use the closed form for half of the events, so that warps diverge"};
  Model model{};

  void beginJob(const JobContext& /*job*/) override {
    model = makeElectroweakModel(inverseAlpha, fermiConstant, zMass, zWidth);
    if (!std::isfinite(model.left))
      throw ConfigurationError("inverse_alpha = " + std::to_string(inverseAlpha) + ", fermi_constant = " +
                               std::to_string(fermiConstant * 1e5) + "e-5 and z_mass = " + std::to_string(zMass) +
                               " give no real W mass; increase one of them");
  }

  void produce(Batch& batch) const override { divergent ? compute<true>(batch) : compute<false>(batch); }

  template <bool IsDivergent>
  void compute(Batch& batch) const {
    const auto momenta = batch[momentaIn];
    const auto elements = batch.makeUnzeroed(elementsOut);
    forEachVectorised(batch, "helicity sum", batch.events(), [=, model = model] QD_KERNEL(long event) {
      const Collision collision = momenta[event]->load();
      const bool usesClosedForm = IsDivergent && collision.antimuon.z < 0;
      *elements[event]->squared =
          usesClosedForm ? computeFromInvariants(model, collision) : computeFromHelicityAmplitudes(model, collision);
    });
  }
};
QUADRILLE_MODULE(Amplitudes, "Computes |M|^2 from the four-momenta, by helicity amplitudes.");

/// Integer sums over some points; see `ExactSum`.
struct Moments {
  /// With these limits, the sums of one tile fit in 63 bits.
  static constexpr int kTileSize = 2048;
  static constexpr double kMaxValue = 32, kEnergyScale = 0x1p20;

  QD_PORTABLE void add(double value, double beamEnergy) {
    const bool fits = value >= 0 && value < kMaxValue;
    const double term = fits ? value : 0;
    *this += {1, fits ? 0 : 1, ExactSum::toFixedPoint(term), ExactSum::toFixedPoint(term * term),
              ExactSum::toFixedPoint(beamEnergy * (1 / kEnergyScale))};
  }

  QD_PORTABLE void operator+=(const Moments& other) {
    points += other.points, outOfRange += other.outOfRange;
    values += other.values, squares += other.squares, energies += other.energies;
  }

  std::int64_t points, outOfRange, values, squares, energies;
};

struct MomentsByThread {
  Arena& arena;
  int size;
  Moments* moments = arena.take<Moments>(size);
};

struct Integral : Producer {
  Input<Momenta> momentaIn{this};
  Input<MatrixElements> elementsIn{this};
  Count points{this, "points", "number of points in the sums"};
  Count outOfRange{this, "misfits", "points whose |M|^2 is out of the range of the sums"};
  ExactSum values{this, "sum_high", "sum_low"};
  ExactSum squares{this, "squares_high", "squares_low"};
  ExactSum energies{this, "energy_high", "energy_low"};
  const double* seconds = nullptr;

  void beginJob(const JobContext& job) override { seconds = job.loopSeconds; }

  void produce(Batch& batch) const override {
    constexpr int kThreads = 64;
    const auto momenta = batch[momentaIn];
    const auto elements = batch[elementsIn];
    const auto pointSum = batch[points], outOfRangeSum = batch[outOfRange];
    const auto valueSum = batch[values], squareSum = batch[squares], energySum = batch[energies];
    const int tileCount = divideUp(batch.events(), Moments::kTileSize);
    forEachBlock<kThreads, kThreads * sizeof(Moments)>(batch, "sum", tileCount, [=] QD_KERNEL(Block & block, int tile) {
      const int first = tile * Moments::kTileSize, end = math::min(first + Moments::kTileSize, elements.events);
      block.with<MomentsByThread>(int(kThreads), [&](const MomentsByThread& parts) {
        block.each(parts.size, [&](int thread) {
          Moments sum{};
          for (int event = first + thread; event < end; event += kThreads) {
            if (!elements.hides(event)) sum.add(*elements[event]->squared, *momenta[event]->e1);
          }
          parts.moments[thread] = sum;
        });
        block.once([&] {
          Moments sum{};
          for (int thread = 0; thread < kThreads; ++thread) sum += parts.moments[thread];
          pointSum.add(sum.points), outOfRangeSum.add(sum.outOfRange);
          valueSum.add(sum.values), squareSum.add(sum.squares), energySum.add(sum.energies);
        });
      });
    });
  }

  std::string endJob() override {
    constexpr double kPicobarnGeV2 = 3.893793721e8;
    if (outOfRange.value() > 0) {
      throw Error(std::to_string(outOfRange.value()) + " points have an |M|^2 outside [0, 32), the range of the sums");
    }
    const auto count = double(points.value());
    if (count == 0) return {};
    const double mean = values.value() / count, variance = math::max(squares.value() / count - mean * mean, 0.0);
    const double error = math::sqrt(variance / math::max(count - 1, 1.0));
    const double s = math::square(2 * energies.value() * Moments::kEnergyScale / count);
    // The flux is 1 / 2s, and the volume of phase space is 1 / 8π.
    const double toPicobarn = kPicobarnGeV2 / (16 * std::numbers::pi * s);
    std::ostringstream text;
    text << std::scientific << "mean |M|^2 = " << mean << " +- " << error << "\ncross section = " << mean * toPicobarn
         << " +- " << error * toPicobarn << " pb\nmatrix elements per second = " << count / *seconds << "\n";
    return text.str();
  }
};
QUADRILLE_MODULE(Integral, "Prints the mean of |M|^2 and the cross section.");

}  // namespace eemumu
