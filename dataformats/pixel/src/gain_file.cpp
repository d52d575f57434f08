// The reader and the writer of gain.bin.
#include <fmt/ranges.h>

#include <limits>

#include "binary_file.h"
#include "conditions_files.h"

namespace quadrille::pixel {

namespace {

constexpr std::size_t kUnusedBytes = 8;
constexpr std::size_t kStoredRangeCount = 2000;
constexpr std::size_t kUnusedRangeBytes = (kStoredRangeCount - kModuleCount) * sizeof(GainRange);
constexpr std::size_t kHeaderBytes = kUnusedBytes + kStoredRangeCount * sizeof(GainRange) + sizeof(GainScale) + 4;
constexpr std::size_t kPairBytes = 2;
constexpr std::size_t kMaxTableBytes = kPairBytes * kModuleCount * kPixelsPerModule;  // a pair for every pixel

void checkScale(const BinaryReader& reader, const GainScale& scale) {
  const std::array values{scale.pedestalMin, scale.pedestalMax,  scale.gainMin,
                          scale.gainMax,     scale.pedestalStep, scale.gainStep};
  reader.require(areAllWithin(values, float(kMaxPixelCharge)),
                 "the limits and steps of the scale are {}, expected finite magnitudes of at most {}", values,
                 kMaxPixelCharge);
  reader.require(scale.rowsPerBlock >= 1 && scale.rowsPerBlock <= kRowsPerModule,
                 "has blocks of {} rows, expected 1 to {}", scale.rowsPerBlock, kRowsPerModule);
  reader.require(scale.getMaxCharge(1, 0) <= kMaxPixelCharge,
                 "the scale allows {:.3g} electrons per pixel at 1 electron per calibration unit, expected at most {}",
                 scale.getMaxCharge(1, 0), kMaxPixelCharge);
}

void checkRange(const BinaryReader& reader, const StoredConditions& conditions, int module) {
  const auto [begin, end, columnCount] = conditions.gainRanges[module];
  const std::size_t tableBytes = conditions.gainCodes.size();
  reader.require(begin < end && end <= tableBytes,
                 "module {} has the byte range [{}, {}), expected a non-empty range within the table of {} bytes",
                 module, begin, end, tableBytes);
  reader.require(columnCount > 0 && (end - begin) % columnCount == 0,
                 "module {} has {} bytes, which cannot be divided into {} columns of equal size", module, end - begin,
                 columnCount);
  const std::size_t columnBytes = (end - begin) / columnCount;
  const std::size_t lastPairOffset = begin + (kColumnsPerModule - 1) * columnBytes +
                                     kPairBytes * ((kRowsPerModule - 1) / conditions.gainScale.rowsPerBlock);
  reader.require(lastPairOffset + kPairBytes <= end,
                 "module {} has {} columns of {} bytes, too few for {} columns of {} pixels", module, columnCount,
                 columnBytes, kColumnsPerModule, kRowsPerModule);
}

}  // namespace

void readGains(const std::filesystem::path& file, StoredConditions& conditions) {
  BinaryReader reader(file, kHeaderBytes + kMaxTableBytes);
  reader.skip(kUnusedBytes);
  conditions.gainRanges = reader.readArray<GainRange>(kModuleCount);
  reader.skip(kUnusedRangeBytes);
  conditions.gainScale = reader.read<GainScale>();
  const auto tableBytes = reader.read<std::uint32_t>();
  reader.require(kHeaderBytes + tableBytes == reader.size(), "has {} bytes, expected {} from its header", reader.size(),
                 kHeaderBytes + tableBytes);
  checkScale(reader, conditions.gainScale);
  conditions.gainCodes = reader.readArray<std::uint8_t>(tableBytes);
  for (int module = 0; module < kModuleCount; ++module) checkRange(reader, conditions, module);
}

void writeGains(const std::filesystem::path& file, const StoredConditions& conditions) {
  BinaryWriter writer(file);
  writer.writePadding(kUnusedBytes);
  writer.writeArray(conditions.gainRanges);
  writer.writePadding(kUnusedRangeBytes);
  writer.write(conditions.gainScale);
  writer.writeCount(conditions.gainCodes.size());
  writer.writeArray(conditions.gainCodes);
  writer.close();
}

}  // namespace quadrille::pixel
