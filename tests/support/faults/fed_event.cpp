#include "fed_event.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "model/builtin_detector.h"
#include "model/simulator.h"

namespace quadrille::testing {
namespace {

constexpr std::size_t kFrameBytes = 8;

std::string serialiseWords(const std::vector<std::uint32_t>& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(std::uint32_t)};
}

FedEvent splitFragments(const simulation::RawEvent& raw) {
  const std::string bytes = serialiseWords(raw.words);
  FedEvent event;
  for (const auto& [fed, start, size] : raw.fragments) event.push_back({fed, bytes.substr(start, size)});
  return event;
}

FedEvent encodePixels(const Pixels& pixels, std::uint64_t eventNumber) {
  static const simulation::Readout kReadout(getTestDetector());
  simulation::Random unused(0, 0, simulation::Stage::readout);
  return splitFragments(kReadout.encode(pixels, eventNumber, simulation::WordOrder::sorted, unused));
}

}  // namespace

Fragment Fragment::fromPayload(std::uint32_t fed, std::vector<std::uint32_t> payload, std::uint32_t eventNumber) {
  payload.resize((payload.size() + 1) / 2 * 2);
  const auto length = std::uint32_t(payload.size() / 2 + 2);
  return {fed, serialiseWords({fed << 8U, 0x5U << 28U | eventNumber}) + serialiseWords(payload) +
                   serialiseWords({0, 0xAU << 28U | length})};
}

std::uint32_t Fragment::getEventNumber() const {
  std::uint32_t word = 0;
  if (bytes.size() >= kFrameBytes) std::memcpy(&word, bytes.data() + sizeof word, sizeof word);
  return word & 0xffffffU;
}

std::vector<std::uint32_t> Fragment::getPayload() const {
  std::vector<std::uint32_t> words((std::max(bytes.size(), 2 * kFrameBytes) - 2 * kFrameBytes) / sizeof(std::uint32_t));
  if (!words.empty()) std::memcpy(words.data(), bytes.data() + kFrameBytes, words.size() * sizeof(std::uint32_t));
  return words;
}

const pixel::StoredConditions& getTestDetector() {
  static const pixel::StoredConditions kDetector = simulation::makeBuiltinDetector();
  return kDetector;
}

FedEvent simulateEvent(std::uint64_t index, float pileup) {
  static const pixel::DetectorDescription kDetector = pixel::describeDetector(getTestDetector());
  static std::map<float, simulation::Simulator> simulators;
  const simulation::SimulatorSettings settings{.generator = {.pileup = pileup}};
  return encodePixels(simulators.try_emplace(pileup, kDetector, settings).first->second.simulate(index).pixels,
                      index + 1);
}

FedEvent encodeEvent(const Pixels& pixels) { return encodePixels(pixels, 0); }

Pixels makePixels(const PixelPatch& patch) {
  constexpr float kCharge = 15000;
  Pixels pixels;
  for (int column = patch.column; column < std::min(patch.column + patch.columnCount, pixel::kColumnsPerModule);
       column += patch.step) {
    for (int row = patch.row; row < std::min(patch.row + patch.rowCount, pixel::kRowsPerModule); row += patch.step) {
      pixels.push_back({std::uint16_t(patch.module), std::uint16_t(row), std::uint16_t(column), kCharge});
    }
  }
  return pixels;
}

void overlayEvent(FedEvent& event, const FedEvent& other) {
  for (const Fragment& added : other) {
    const std::vector<std::uint32_t> words = added.getPayload();
    const auto target = std::ranges::find_if(event, [&](const Fragment& f) { return f.fed == added.fed; });
    if (target == event.end() || words.empty()) continue;
    std::vector<std::uint32_t> merged = target->getPayload();
    merged.insert(merged.end(), words.begin(), words.end());
    *target = Fragment::fromPayload(added.fed, merged, target->getEventNumber());
  }
}

std::string serialiseEvents(const std::vector<FedEvent>& events) {
  std::string bytes;
  for (const FedEvent& event : events) {
    bytes += serialiseWords({std::uint32_t(event.size())});
    for (const Fragment& fragment : event) {
      bytes += serialiseWords({fragment.fed, std::uint32_t(fragment.bytes.size())}) + fragment.bytes;
    }
  }
  return bytes;
}

}  // namespace quadrille::testing
