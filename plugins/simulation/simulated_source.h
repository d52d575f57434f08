// The settings and the event loop that the simulated sources share.
#pragma once

#include <fmt/core.h>

#include <optional>

#include "quadrille/core/error.h"
#include "truth_tables.h"

namespace quadrille::simulation {

/// The base class of the sources that simulate events, which differ in the form of their pixels.
class SimulatedSource : public Source {
 public:
  Placement placement() const override { return Placement::host; }

  std::optional<std::int64_t> size() const override { return eventCount_; }

  Reservation reserve(std::int64_t /*inputIndex*/, int maxEventCount) override {
    // A batch's data must stay well below 2 GiB, and one collision gives 5 to 50 kB.
    constexpr float kMaxCollisionsPerBatch = 20'000;
    const float signalCollisionCount = signal_ == Signal::heavyIon ? float(*subcollisionCount_) : 0;
    return {std::min(maxEventCount, int(kMaxCollisionsPerBatch / (pileup_ + signalCollisionCount + 4))), nullptr};
  }

  void produce(Batch& batch) const override {
    batch.eachHostEvent([&](Event& event) {
      const std::int64_t index = event.inputIndex() % eventCount_;
      const SimulatedEvent simulated = simulator_->simulate(index);
      makePixels(simulated.pixels, index, event);
      truth_.fill(simulated, simulator_->getDetector(), batch, event);
    });
  }

 protected:
  SimulatedSource(std::int64_t defaultEventCount, float defaultPileup)
      : eventCount_(this, "events", defaultEventCount, "number of distinct events", atLeast(1)),
        pileup_(this, "pileup", defaultPileup, "mean number of soft collisions in an event", between(0, 1000)) {}

  /// Prepares the simulation of `detector`. Call it in `beginJob`.
  void createSimulator(pixel::DetectorDescription detector) {
    if (muonPt_[0] > muonPt_[1]) {
      throw ConfigurationError(
          fmt::format("muon_pt must be [min, max] with min <= max, got [{}, {}]", muonPt_[0], muonPt_[1]));
    }
    constexpr float kCmPerMicron = 1e-4F;
    simulator_.emplace(std::move(detector), SimulatorSettings{.seed = getSeed(),
                                                              .generator = {.signal = signal_,
                                                                            .pileup = pileup_,
                                                                            .muonPt = muonPt_,
                                                                            .subcollisionCount = subcollisionCount_},
                                                              .defects = {.misalignment = kCmPerMicron * misalignment_,
                                                                          .deadModuleFraction = deadModuleFraction_,
                                                                          .lostColumnFraction = lostColumnFraction_}});
  }

  std::uint64_t getSeed() const { return std::uint64_t(*seed_); }

  /// Returns whether each of `moduleCount` modules is dead.
  std::vector<bool> findDeadModules(int moduleCount) const {
    return selectDeadModules(moduleCount, deadModuleFraction_, getSeed());
  }

 private:
  /// Makes the tables of `event` for `pixels`, which are those of the simulated event `index`.
  virtual void makePixels(const std::vector<FiredPixel>& pixels, std::int64_t index, Event& event) const = 0;

  TruthTables truth_{this};
  Parameter<std::int64_t> eventCount_;
  Parameter<std::int64_t> seed_{
      this, "seed", 1, "random seed; an event's random numbers depend only on the seed and its index", atLeast(0)};
  Parameter<float> pileup_;
  Choice<Signal> signal_{this, "signal", {"jets", "muon", "heavy_ion"}, "the process of each event's first collision"};
  Parameter<std::array<float, 2>> muonPt_{
      this, "muon_pt", {1, 10}, "minimum and maximum pT of the muon, in GeV", between(0.05, 10'000)};
  Parameter<int> subcollisionCount_{this, "subcollisions", 250,
                                    "for the signal heavy_ion: number of soft collisions at its vertex",
                                    between(1, 1000)};
  Parameter<float> misalignment_{
      this, "misalignment", 0,
      "sigma of each module's displacement from its position in the conditions, along each axis, in µm",
      between(0, 1000)};
  Parameter<float> deadModuleFraction_{this, "dead_modules", 0, "fraction of the modules that give no pixels",
                                       between(0, 1)};
  Parameter<float> lostColumnFraction_{this, "lost_columns", 0,
                                       "fraction of the pixel columns of layer 0 that are lost, drawn for each event",
                                       between(0, 1)};

  std::optional<Simulator> simulator_;
};

}  // namespace quadrille::simulation
