// The validation of a FED's fragment, which consists of 64-bit words: one or more headers, the payload, and one or more
// trailers.
#pragma once

#include <cstdint>
#include <cstring>

#include "quadrille/portable.h"

namespace quadrille::pixel {

/// The values of `Errors::code`, apart from 25 and 28–31, which a FED reports itself. See docs/reconstruction.md.
enum ErrorCode : int {
  kNoError = 0,
  kBadHeader = 32,
  kBadTrailer = 33,
  kBadLength = 34,
  kBadLink = 35,
  kBadRoc = 36,
  kBadPixel = 37,
  kBadCrc = 39,
  kChannelReport = 40,
  kRepeatedPixel = 100,
  kWrongEventNumber = 101,
  kMaxErrorCode = kWrongEventNumber,
};

/// Returns word `index` of `bytes`, which may be unaligned: a fragment whose size is not a multiple of 4 misaligns all
/// later ones.
template <class Word>
QD_PORTABLE Word loadWord(const std::uint8_t* bytes, long index) {
  Word word;
  std::memcpy(&word, bytes + index * long(sizeof word), sizeof word);
  return word;
}

/// A header or a trailer.
struct FrameWord {
  static constexpr unsigned kHeaderMarker = 0x5, kTrailerMarker = 0xA;

  QD_PORTABLE unsigned getMarker() const { return unsigned(bits >> 60U); }
  QD_PORTABLE bool hasNextWord() const { return (bits >> 3U & 1U) != 0; }
  QD_PORTABLE std::uint32_t getEventNumber() const { return bits >> 32U & 0xffffffU; }
  QD_PORTABLE std::uint32_t getFed() const { return bits >> 8U & 0xfffU; }
  QD_PORTABLE int getLength() const { return int(bits >> 32U & 0xffffffU); }
  QD_PORTABLE bool hasCrcError() const { return (bits >> 2U & 1U) != 0; }

  std::uint64_t bits;
};

/// The consecutive headers, or the consecutive trailers, of a fragment.
struct FrameChain {
  int wordCount = 0;
  bool isMarkerMissing = false, hasInvalidContent = false;
};

/// Follows the chain `getWord(0)`, `getWord(1)`, ... for at most `wordCount` words. A word without `marker` ends the
/// chain and counts as part of it. `isInvalid(word)` checks the content of each other word.
template <class GetWord, class IsInvalid>
QD_PORTABLE FrameChain followChain(int wordCount, unsigned marker, GetWord getWord, IsInvalid isInvalid) {
  FrameChain chain;
  for (bool hasNext = true; hasNext && chain.wordCount < wordCount;) {
    const FrameWord word = getWord(chain.wordCount++);
    chain.isMarkerMissing = word.getMarker() != marker;
    chain.hasInvalidContent |= !chain.isMarkerMissing && isInvalid(word);
    hasNext = !chain.isMarkerMissing && word.hasNextWord();
  }
  return chain;
}

/// Greater than any event number, which has 24 bits.
inline constexpr std::uint32_t kNoEventNumber = 1U << 24U;

struct CheckedFragment {
  ErrorCode error = kNoError;
  int payloadStart = 0;                        // in bytes from the start of the fragment
  int payloadWordCount = 0;                    // 32-bit words; 0 if the fragment is dropped
  std::uint32_t eventNumber = kNoEventNumber;  // of the first header, unless the fragment is empty or has an error
};

/// Validates the `size` bytes of the fragment of `fed`, and locates its payload. Only the first error is reported. An
/// impossible size, overlapping chains and a CRC error drop the fragment; after any other error its payload is read.
QD_PORTABLE CheckedFragment checkFragment(std::uint32_t fed, const std::uint8_t* bytes, int size) {
  if (size == 0) return {};
  if (size % 8 != 0 || size < 16) return {kBadTrailer};

  const int wordCount = size / 8;
  const auto getFromStart = [&](int i) { return FrameWord{loadWord<std::uint64_t>(bytes, i)}; };
  const auto getFromEnd = [&](int i) { return getFromStart(wordCount - 1 - i); };
  const FrameChain headers = followChain(wordCount, FrameWord::kHeaderMarker, getFromStart,
                                         [&](FrameWord word) { return word.getFed() != fed; });
  const FrameChain trailers = followChain(wordCount, FrameWord::kTrailerMarker, getFromEnd,
                                          [&](FrameWord word) { return word.getLength() != wordCount; });
  if (headers.wordCount + trailers.wordCount > wordCount) return {kBadTrailer};
  if (getFromEnd(0).hasCrcError()) return {kBadCrc};

  const ErrorCode error = headers.isMarkerMissing || headers.hasInvalidContent ? kBadHeader
                          : trailers.isMarkerMissing                           ? kBadTrailer
                          : trailers.hasInvalidContent                         ? kBadLength
                                                                               : kNoError;
  return {error, 8 * headers.wordCount, 2 * (wordCount - headers.wordCount - trailers.wordCount),
          error == kNoError ? getFromStart(0).getEventNumber() : kNoEventNumber};
}

}  // namespace quadrille::pixel
