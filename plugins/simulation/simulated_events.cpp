// The sources that simulate events.
#include <cstring>
#include <optional>
#include <tuple>

#include "detector_choice.h"
#include "quadrille/pixel/products.h"
#include "simulated_source.h"

namespace quadrille::simulation {

class Events : public SimulatedSource, public ConditionsAdjuster {
 public:
  Events() : SimulatedSource(200, 50) {}

  void beginJob(const JobContext& job) override {
    conditions_ = loadDetector(job);

    readout_.emplace(conditions_);
    createSimulator(pixel::describeDetector(conditions_));
  }

  void adjustConditions(pixel::StoredConditions& conditions) const override {
    const std::vector<bool> isDead = findDeadModules(int(conditions.modules.size()));
    for (pixel::CablingSlot& slot : conditions.cabling) slot.bad = slot.bad || (slot.isCabled() && isDead[slot.module]);
    if (*beamSlope_ != std::array<float, 2>{})
      std::tie(conditions.beamSpot.dxdz, conditions.beamSpot.dydz) = std::tuple_cat(*beamSlope_);
  }

 private:
  void makePixels(const std::vector<FiredPixel>& pixels, std::int64_t index, Event& event) const override {
    Random random(getSeed(), index, Stage::readout);
    const RawEvent raw = readout_->encode(pixels, index + 1, wordOrder_, random);
    const std::size_t byteCount = raw.words.size() * sizeof(std::uint32_t);
    std::memcpy(event.make(bytes_, int(byteCount))->bytes.data, raw.words.data(), byteCount);
    const auto fragments = event.make(fragments_, int(raw.fragments.size()));
    *fragments->index = index;
    for (int row = 0; row < fragments.size(); ++row) {
      fragments->fed[row] = raw.fragments[row].fed;
      fragments->start[row] = raw.fragments[row].start;
      fragments->size[row] = raw.fragments[row].size;
    }
  }

  Output<pixel::RawBytes> bytes_{this};
  Output<pixel::Fragments> fragments_{this};
  Choice<WordOrder> wordOrder_{this, "word_order", {"sorted", "detector", "shuffled"}, "the order of a FED's words"};
  Parameter<std::array<float, 2>> beamSlope_{
      this,
      "beam_slope",
      {0, 0},
      "dx/dz and dy/dz of the beam, also in the conditions; [0, 0] keeps the detector's",
      between(-0.01, 0.01)};

  pixel::StoredConditions conditions_;
  std::optional<Readout> readout_;
};

class DigiEvents : public SimulatedSource {
 public:
  DigiEvents() : SimulatedSource(10, 200) {}

  void beginJob(const JobContext& job) override { createSimulator(pixel::DetectorDescription(job[geometry_])); }

 private:
  void makePixels(const std::vector<FiredPixel>& pixels, std::int64_t index, Event& event) const override {
    const auto geometry = event[geometry_];
    const auto digis = event.make(digis_, int(pixels.size()));
    *digis->number = *event.make(identities_)->number = std::uint32_t(index + 1);
    std::fill_n(event.make(ids_, digis.size())->hitId.data, digis.size(), -1);
    for (int row = 0; const FiredPixel& fired : pixels) {
      const float maxCharge = float(geometry->sensors[fired.module].getMaxPixelCharge()) / 2;
      *digis->modules += int(row == 0 || fired.module != digis->module[row - 1]);
      digis->module[row] = fired.module;
      digis->column[row] = fired.column;
      digis->row[row] = fired.row;
      digis->charge[row++] = math::toInt(fired.charge, 1, maxCharge);
    }
  }

  Condition<pixel::Geometry> geometry_{this};
  Output<pixel::Digis> digis_{this};
  Output<pixel::DigiIds> ids_{this};
  Output<pixel::EventIdentity> identities_{this};
};

QUADRILLE_MODULE(
    Events,
    "Simulates raw events and their truth, in the built-in CMS Phase-1 detector or that of the --data directory.");
QUADRILLE_MODULE(DigiEvents, "Simulates digis and their truth, in the detector of the conditions.");

}  // namespace quadrille::simulation
