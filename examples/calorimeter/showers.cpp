// The modules that run on either backend.
#include <quadrille/generator.h>

#include "shower_loop.h"

namespace calorimeter {

using namespace quadrille;

struct Gun : Generator {
  Output<Primaries> primariesOut{this};
  Parameter<float> energy{this, "energy", 10000, "kinetic energy of the electron, in MeV",
                          between(1, PhysicsTables::kMaxEnergy)};

  Gun() : Generator({.events = 1000, .cpuBatch = 8, .gpuBatch = 4096}) {}

  void produce(Batch& batch) const override {
    forEachEvent(batch, "load", [primaries = batch.make(primariesOut), energy = *energy] QD_KERNEL(int event) {
      *primaries[event]->energy = energy;
    });
  }
};
QUADRILLE_MODULE(Gun, "Generates one electron in each event.");

/// Returns whether the deposited and escaped energy of `score` equal `beam`. The only rounding is in adding or
/// subtracting two electron masses, by at most 6 × 10⁻⁸ of the particle's energy.
QD_PORTABLE bool conservesEnergy(const Score& score, double beam) {
  constexpr double kTolerance = 1e-6;
  FixedPoint total = score.escaped;
  for (const FixedPoint deposit : score.deposits) total += deposit;
  return math::abs(fromFixedPoint(total) - beam) < kTolerance * beam;
}

QD_PORTABLE void store(const Score& score, Rows<Showers> shower) {
  for (int layer = 0; layer < kLayerCount; ++layer) {
    (*shower->absorber)[layer] = fromFixedPoint(score.deposits[2 * layer + kLead]);
    (*shower->gap)[layer] = fromFixedPoint(score.deposits[2 * layer + kArgon]);
  }
  *shower->escaped = fromFixedPoint(score.escaped);
  for (int i = 0; i < kMaterialCount; ++i) (*shower->chargedPath)[i] = fromFixedPoint(score.chargedPath[i]);
  for (int i = 0; i < kParticleCount; ++i) (*shower->secondaries)[i] = score.secondaries[i];
}

struct Transport : Producer {
  static constexpr int kMaxCapacity = 1 << 28;
  static constexpr std::uint32_t kUnbalanced = 1;

  Input<Primaries> primariesIn{this};
  Condition<PhysicsTables> physicsIn{this};
  Output<Showers> showersOut{this};
  Failures failures{this};
  RandomNumbers numbers{this};
  Choice<Kernels> kernels{this, "kernels", {"split", "fused"}, "a kernel for each process, or one for each particle"};
  Parameter<int> capacity{this, "capacity", 0,
                          "maximum number of tracks in flight on a stream; 0 follows the free memory",
                          between(0, kMaxCapacity)};
  Parameter<int> tracksPerEvent{this, "tracks_per_event", 800, "tracks in flight to allow for each primary",
                                between(1, 1 << 20)};
  Parameter<int> maxSteps{this, "steps", 8, "maximum number of steps of a track in one round", between(1, 1 << 20)};
  int maxInFlight = 0;

  void beginJob(const JobContext& job) override {
    // The allocator may round each list up to twice its size.
    const std::size_t memoryLimit = job.memoryPerStream / 2 / ShowerLoop::kBytesPerTrack;
    maxInFlight = capacity > 0 ? *capacity : int(std::clamp<std::size_t>(memoryLimit, 1, kMaxCapacity));
  }

  void produce(Batch& batch) const override {
    const int batchCapacity = int(std::min<long>(maxInFlight, long(batch.events()) * tracksPerEvent));
    // The waves have equal sizes, since a small last wave would leave a GPU idle.
    const int waveCount = divideUp(batch.events(), std::max(batchCapacity / tracksPerEvent, 1));
    const ShowerLoop::Settings settings{kernels, batchCapacity, divideUp(batch.events(), waveCount), maxSteps};
    const ShowerLoop::Inputs inputs{batch[primariesIn], batch[physicsIn], batch[numbers]};
    const auto finish = [this](Batch& later, const Score* scores) { publish(later, scores); };
    std::make_shared<ShowerLoop>(batch, settings, inputs, finish)->advance(batch);
  }

  void publish(Batch& batch, const Score* scores) const {
    const auto primaries = batch[primariesIn];
    const auto showers = batch.make(showersOut);
    forEachEvent(batch, "store", [=, failed = batch[failures]] QD_KERNEL(int event) {
      store(scores[event], showers[event]);
      if (!conservesEnergy(scores[event], *primaries[event]->energy)) failed.fail(event, kUnbalanced);
    });
  }
};
QUADRILLE_MODULE(Transport, "Steps all particles until none is left. An event that does not conserve energy fails.");

}  // namespace calorimeter
