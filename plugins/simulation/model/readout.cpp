// docs/formats.md describes the layouts of words and fragments.
#include "readout.h"

#include <algorithm>
#include <optional>

namespace quadrille::simulation {

namespace {

constexpr unsigned kRocShift = 21, kLinkShift = 26;

int getChipIndex(int module, bool upper, int columnChipIndex) {
  return (2 * module + int(upper)) * pixel::kChipsPerRow + columnChipIndex;
}

bool isInnerLayer(const FiredPixel& fired) { return fired.module < pixel::getFirstModule(1); }

struct Codes {
  std::uint8_t gain, pedestal;
};

/// A separate loop, so that the cache misses in the large gain table overlap.
std::vector<Codes> lookUpCodes(const pixel::StoredConditions& detector, const std::vector<FiredPixel>& pixels) {
  std::vector<Codes> codes(pixels.size());
  std::transform(pixels.begin(), pixels.end(), codes.begin(), [&](const FiredPixel& fired) {
    const auto [begin, end, columns] = detector.gainRanges[fired.module];
    const std::uint32_t pair =
        begin + fired.column * ((end - begin) / columns) + 2 * (fired.row / detector.gainScale.rowsPerBlock);
    return Codes{detector.gainCodes[pair], detector.gainCodes[pair + 1]};
  });
  return codes;
}

/// Inverts the calibration. Returns no value for a pixel that the gain table marks as dead or noisy.
std::optional<std::uint32_t> computeAdcCount(const pixel::GainScale& scale, Codes codes, const FiredPixel& fired) {
  constexpr float kMaxAdcCount = 255;
  const float gain = scale.gainMin + float(codes.gain) * scale.gainStep;
  if (codes.pedestal == scale.deadCode || codes.pedestal == scale.noisyCode || gain <= 0) return std::nullopt;
  const float pedestal = scale.pedestalMin + float(codes.pedestal) * scale.pedestalStep;
  const auto [slope, offset] = isInnerLayer(fired) ? kInnerLayerCalibration : kOuterLayerCalibration;
  const float calibrationUnits = (fired.charge - offset) / slope;
  return std::uint32_t(std::clamp(calibrationUnits / gain + pedestal + 0.5F, 0.F, kMaxAdcCount));
}

std::uint32_t encodePixelAddress(const FiredPixel& fired) {
  const int upper = fired.row / pixel::kRowsPerChip;  // used as a factor, because a branch would often be mispredicted
  const std::uint32_t row = fired.row + upper * (pixel::kRowsPerModule - 1 - 2 * fired.row);
  const std::uint32_t column =
      (fired.column + (1 - upper) * (pixel::kColumnsPerModule - 1 - 2 * fired.column)) % pixel::kColumnsPerChip;
  if (isInnerLayer(fired)) return column << 15U | row << 8U;
  return column / 2 << 16U | (2 * (pixel::kRowsPerChip - row) + column % 2) << 8U;
}

void reorderWords(std::vector<std::uint32_t>& words, WordOrder order, Random& random) {
  if (order == WordOrder::sorted) return;
  random.shuffle(std::span(words));
  if (order == WordOrder::shuffled) return;
  std::ranges::stable_sort(words, [](auto a, auto b) { return a >> kRocShift < b >> kRocShift; });
}

/// Each 64-bit word is stored with its lower half first.
void appendFragment(RawEvent& raw, std::uint32_t fedId, std::uint64_t eventNumber,
                    const std::vector<std::uint32_t>& payload) {
  constexpr std::uint32_t kHeaderMarker = 0x5U << 28U, kTrailerMarker = 0xAU << 28U, kNumberMask = 0xFFFFFF;
  const auto longWordCount = std::uint32_t(2 + (payload.size() + 1) / 2);
  std::vector<std::uint32_t>& event = raw.words;
  event.insert(event.end(), {fedId, 8 * longWordCount});
  raw.fragments.push_back({fedId, int(sizeof(std::uint32_t) * event.size()), int(8 * longWordCount)});
  event.insert(event.end(), {fedId << 8U, kHeaderMarker | std::uint32_t(eventNumber & kNumberMask)});
  event.insert(event.end(), payload.begin(), payload.end());
  if (payload.size() % 2 != 0) event.push_back(0);
  event.insert(event.end(), {0, kTrailerMarker | longWordCount});
}

}  // namespace

Readout::Readout(const pixel::StoredConditions& detector)
    : detector_(&detector), chips_(getChipIndex(pixel::kModuleCount, false, 0)) {
  for (const pixel::CablingSlot& slot : detector.cabling) {
    if (!slot.isCabled() || slot.bad || slot.skip) continue;
    const auto fed = std::ranges::find(detector.fedIds, slot.fed);
    if (fed == detector.fedIds.end()) continue;
    const bool upper = pixel::isUpperChip(slot.rawId, int(slot.chip));
    const int chipInRow = int(slot.chip) % pixel::kChipsPerRow;
    chips_[getChipIndex(int(slot.module), upper, upper ? chipInRow : pixel::kChipsPerRow - 1 - chipInRow)] = {
        int(fed - detector.fedIds.begin()), slot.link << kLinkShift | slot.roc << kRocShift};
  }
}

RawEvent Readout::encode(const std::vector<FiredPixel>& pixels, std::uint64_t eventNumber, WordOrder order,
                         Random& random) const {
  std::vector<std::vector<std::uint32_t>> payloads(detector_->fedIds.size());
  for (auto& payload : payloads) payload.reserve(2 * pixels.size() / payloads.size());
  const std::vector<Codes> codes = lookUpCodes(*detector_, pixels);
  for (std::size_t index = 0; index < pixels.size(); ++index) {
    const FiredPixel& fired = pixels[index];
    const Chip& chip =
        chips_[getChipIndex(fired.module, fired.row >= pixel::kRowsPerChip, fired.column / pixel::kColumnsPerChip)];
    const auto adc = computeAdcCount(detector_->gainScale, codes[index], fired);
    if (chip.fed >= 0 && adc) payloads[chip.fed].push_back(chip.linkAndRoc | encodePixelAddress(fired) | *adc);
  }

  constexpr std::size_t kOverheadWordCount = 7;
  RawEvent event{{std::uint32_t(payloads.size())}, {}};
  event.words.reserve(1 + pixels.size() + kOverheadWordCount * payloads.size());
  for (std::size_t fed = 0; fed < payloads.size(); ++fed) {
    reorderWords(payloads[fed], order, random);
    appendFragment(event, detector_->fedIds[fed], eventNumber, payloads[fed]);
  }
  return event;
}

}  // namespace quadrille::simulation
