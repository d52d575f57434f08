// The decoding of one payload word to a pixel and its charge. Only the classification of errors branches, so that loops
// over words vectorise.
#pragma once

#include <array>
#include <cstdint>

#include "fragment_rules.h"
#include "quadrille/math.h"
#include "quadrille/module/parameter.h"
#include "quadrille/pixel/conditions.h"

namespace quadrille::pixel {

/// The linear conversion from calibration units, (ADC count − pedestal) × gain, to electrons.
struct Calibration {
  using ByLayer = std::array<float, 2>;

  Module* owner;
  Parameter<ByLayer> slope{
      owner, "charge_slope", {50, 47}, "electrons per calibration unit: [layer 0, other layers]", between(0, 100)};
  Parameter<ByLayer> offset{
      owner, "charge_offset", {-670, -60}, "electrons at 0 calibration units: [layer 0, other layers]"};
  Parameter<int> minCharge{owner, "min_charge", 100,
                           "minimum charge of a digi, in electrons; a lower charge is raised to it",
                           between(1, kMaxPixelCharge)};
};

/// Bits 26–31 are the link, 21–25 the read-out chip (ROC) on that link, 8–20 the pixel address and 0–7 the ADC count. A
/// ROC field of 25 or more marks filler or a status report of the FED.
struct PayloadWord {
  QD_PORTABLE int getLink() const { return int(bits >> 26U); }
  QD_PORTABLE int getRoc() const { return int(bits >> 21U & 31U); }
  QD_PORTABLE int getAdc() const { return int(bits & 255U); }

  QD_PORTABLE bool isFiller() const { return (bits == 0) | (getRoc() == 26) | (getRoc() == 27); }
  QD_PORTABLE bool isFedReport() const { return getRoc() >= 25; }

  QD_PORTABLE bool hasValidLink() const { return (getLink() >= 1) & (getLink() <= kLinksPerFed); }
  QD_PORTABLE bool hasValidRoc() const { return (getRoc() >= 1) & (getRoc() <= kRocsPerLink); }
  QD_PORTABLE bool hasAddress() const { return hasValidLink() & hasValidRoc(); }

  std::uint32_t bits;
};

struct Pixel {
  int row, column;
};

/// Returns the pixel of `word` in chip coordinates, which may be out of range. In layer 0 the address is a row and a
/// column. In other layers it is a double column, and a pixel index that counts from the last row.
QD_PORTABLE Pixel decodeChipPixel(PayloadWord word, bool inLayer0) {
  const int pixelId = int(word.bits >> 8U & 255U), doubleColumn = int(word.bits >> 16U & 31U);
  // g++ would turn the subtraction of a half into a division by -2, which it does not vectorise.
  return {inLayer0 ? int(word.bits >> 8U & 127U) : kRowsPerChip - (pixelId >> 1),
          inLayer0 ? int(word.bits >> 15U & 63U) : 2 * doubleColumn + pixelId % 2};
}

QD_PORTABLE bool isOnChip(Pixel pixel) {
  return (unsigned(pixel.row) < kRowsPerChip) & (pixel.column < kColumnsPerChip);
}

/// Converts chip coordinates to module coordinates. A module's two rows of chips are rotated by 180° against each
/// other.
QD_PORTABLE Pixel convertToModulePixel(Pixel onChip, ChipWiring chip) {
  const int columnAlongChips = kColumnsPerChip * chip.getChipInRow() + onChip.column;
  return {chip.isUpper() ? kRowsPerModule - 1 - onChip.row : onChip.row,
          chip.isUpper() ? columnAlongChips : kColumnsPerModule - 1 - columnAlongChips};
}

/// Returns the index of `pixel` among the pixels of a FED group, which are ordered by module, column and row.
QD_PORTABLE int getPixelIndex(int moduleInGroup, Pixel pixel) {
  return moduleInGroup * kPixelsPerModule + pixel.column * kRowsPerModule + pixel.row;
}

/// The *pixel index* of a word is a result of `getPixelIndex`, or negative: `kNoDigi` or `-kRepeatedPixel`.
inline constexpr int kNoDigi = -1;

/// Decodes the words of one FED in two passes, `locate` and `calibrate`. The gains are seldom in the cache, and a short
/// loop keeps more cache misses in flight.
class WordDecoder {
 public:
  struct LocatedWord {
    int pixelIndex;
    int gainBlock;  // index of the pixel's 16 bits in `Gains::codes`
  };

  struct CalibratedWord {
    int pixelIndex;
    std::uint32_t charge;
  };

  QD_PORTABLE WordDecoder(int fed, const Rows<const Cabling>& cabling, const Rows<const Gains>& gains,
                          const Calibration& calibration)
      : wiring_(cabling->wiring->data() + slotOf(fed, 1, 1)),
        codes_(gains->codes.data),
        scale_(gains->scale->stored),
        blocksPerColumn_(gains->scale->blocksPerColumn),
        blocksPerRow_(gains->scale->blocksPerRow),
        slope_(calibration.slope),
        offset_(calibration.offset),
        minCharge_(float(calibration.minCharge)) {}

  /// Looks up the module and pixel of `word` in the cabling map. The pixel index is `kNoDigi` if the word has no valid
  /// address on an unmasked chip.
  QD_PORTABLE LocatedWord locate(PayloadWord word) const {
    const ChipWiring chip = findChip(word);
    const Pixel onChip = decodeChipPixel(word, chip.getModule() < getFirstModule(1)),
                pixel = convertToModulePixel(onChip, chip);
    const int block =
        (chip.getModule() * kColumnsPerModule + pixel.column) * blocksPerColumn_ + (pixel.row * blocksPerRow_ >> 16);
    const bool isValidPixel = word.hasAddress() & (chip.getState() == ChipWiring::State::read) & isOnChip(onChip);
    return {isValidPixel ? getPixelIndex(chip.getIndexInGroup(), pixel) : kNoDigi, isValidPixel ? block : 0};
  }

  /// Returns the error code of `word`, or `kNoError` if it is dropped silently. Requires a word that gave no digi.
  QD_PORTABLE int classifyError(PayloadWord word) const {
    if (word.isFiller()) return kNoError;
    if (word.isFedReport()) return decodeReport(word);
    if (!word.hasValidLink()) return kBadLink;
    const ChipWiring chip = findChip(word);
    if (!word.hasValidRoc() || chip.getState() == ChipWiring::State::notCabled) return kBadRoc;
    if (chip.getState() == ChipWiring::State::masked) return kNoError;
    return isOnChip(decodeChipPixel(word, chip.getModule() < getFirstModule(1))) ? kNoError : kBadPixel;
  }

  QD_PORTABLE const std::uint32_t* getWiring() const { return wiring_; }
  QD_PORTABLE const std::uint32_t* getCodeAddress(int gainBlock) const { return &codes_[gainBlock >> 1]; }

  /// Computes the charge of `word`, given the result of `locate`. A dead or noisy pixel gets the pixel index `kNoDigi`.
  QD_PORTABLE CalibratedWord calibrate(PayloadWord word, LocatedWord located) const {
    const std::uint32_t codes = codes_[located.gainBlock >> 1] >> unsigned(located.gainBlock & 1) * 16U;
    const std::uint32_t gainCode = codes & 255U, pedestalCode = codes >> 8U & 255U;
    const bool isUnusable = (pedestalCode == scale_.deadCode) | (pedestalCode == scale_.noisyCode);
    const bool inLayer0 = located.gainBlock < getFirstModule(1) * kColumnsPerModule * blocksPerColumn_;
    return {isUnusable ? kNoDigi : located.pixelIndex,
            computeCharge(word.getAdc(), int(gainCode), int(pedestalCode), inLayer0)};
  }

 private:
  /// Returns the error code of `word`, or `kNoError` if CMSSW drops it. Requires `word.isFedReport()`.
  QD_PORTABLE int decodeReport(PayloadWord word) const {
    constexpr int kLinkReport = 25, kTimeout = 29, kStateReport = 30;
    if (word.getRoc() == kLinkReport) {
      const bool isCabled =
          word.hasValidLink() &&
          ChipWiring{wiring_[(word.getLink() - 1) * kRocsPerLink]}.getState() != ChipWiring::State::notCabled;
      return isCabled ? kLinkReport : kNoError;
    }
    if (word.getRoc() == kTimeout) {
      const bool isFirstWord = (word.bits >> 20U & 1U) != 0;
      return isFirstWord ? kTimeout : kNoError;
    }
    if (word.getRoc() == kStateReport) {
      const std::uint32_t state = word.bits >> 8U & 15U;
      return state == 1 ? kChannelReport : state == 8 ? kStateReport : kNoError;
    }
    return word.getRoc();
  }

  /// Returns the wiring of the chip that `word` addresses, or that of the FED's first chip if the address is invalid.
  QD_PORTABLE ChipWiring findChip(PayloadWord word) const {
    return {wiring_[((word.getLink() - 1) * kRocsPerLink + word.getRoc() - 1) & -int(word.hasAddress())]};
  }

  /// Returns the charge in electrons. These single-precision operations, without fused multiply-add, reproduce the
  /// charges of pixeltrack-standalone exactly.
  QD_PORTABLE std::uint32_t computeCharge(int adc, int gainCode, int pedestalCode, bool inLayer0) const {
    const float gain = scale_.gainMin + float(gainCode) * scale_.gainStep;
    const float pedestal = scale_.pedestalMin + float(pedestalCode) * scale_.pedestalStep;
    const float electrons = (float(adc) * gain - pedestal * gain) * (inLayer0 ? slope_[0] : slope_[1]) +
                            (inLayer0 ? offset_[0] : offset_[1]);
    return math::toInt(electrons, minCharge_, float(kMaxPixelCharge));
  }

  const std::uint32_t* wiring_;
  const std::uint32_t* codes_;
  GainScale scale_;
  int blocksPerColumn_, blocksPerRow_;
  Calibration::ByLayer slope_, offset_;
  float minCharge_;
};

}  // namespace quadrille::pixel
