// A decoder of random or fuzzer-provided bytes.
#pragma once

#include <cstdint>
#include <string_view>

namespace quadrille::testing {

/// Decodes values from `bytes`, which must outlive this object. After the last byte, every byte reads as 0.
class ChoiceReader {
 public:
  explicit ChoiceReader(std::string_view bytes) : remaining_(bytes) {}

  bool hasRemainingBytes() const { return !remaining_.empty(); }

  /// Returns a value in [0, `end`), or 0 if `end` is 0. Consumes the minimum number of bytes that covers the range.
  std::uint32_t consumeIndex(std::uint64_t end) {
    if (end == 0) return 0;
    std::uint64_t value = 0;
    for (std::uint64_t weight = 1; weight < end; weight <<= 8U) {
      for (const unsigned char byte : consumeBytes(1)) value += byte * weight;
    }
    return std::uint32_t(value % end);
  }
  /// Returns a value in [`min`, `max`].
  int consumeInRange(int min, int max) { return min + int(consumeIndex(max - min + 1)); }
  std::uint32_t consumeWord() { return consumeIndex(std::uint64_t(1) << 32U); }

  /// Returns the next `maxSize` bytes, or all remaining bytes if there are fewer.
  std::string_view consumeBytes(std::size_t maxSize) {
    const std::string_view bytes = remaining_.substr(0, maxSize);
    remaining_.remove_prefix(bytes.size());
    return bytes;
  }

 private:
  std::string_view remaining_;
};

}  // namespace quadrille::testing
