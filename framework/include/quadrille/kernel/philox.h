/// @file
/// Philox, the counter-based generator of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3"
/// (SC11). Its output equals that of their library Random123, which an installation without root access may not have.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "quadrille/portable.h"

namespace quadrille {

/// Returns the random block for `counter` and `key`, by Philox4x32 or Philox4x64 according to the width of `Word`.
template <int Rounds, class Word>
QD_PORTABLE std::array<Word, 4> philox(std::array<Word, 4> counter, std::array<Word, 2> key) {
  constexpr unsigned kWordBits = 8 * sizeof(Word);
  using Product = std::conditional_t<kWordBits == 32, std::uint64_t, __uint128_t>;
  constexpr auto kFactor0 = Word(kWordBits == 32 ? 0xD2511F53 : 0xD2E7470EE14C6C93);
  constexpr auto kFactor1 = Word(kWordBits == 32 ? 0xCD9E8D57 : 0xCA5A826395121157);
  // The fractional parts of the golden ratio and of √3.
  constexpr auto kStep0 = Word(0x9E3779B97F4A7C15 >> (64 - kWordBits)),
                 kStep1 = Word(0xBB67AE8584CAA73B >> (64 - kWordBits));
  for (int round = 0; round < Rounds; ++round) {
    const Product product0 = Product(kFactor0) * counter[0], product1 = Product(kFactor1) * counter[2];
    counter = {Word(product1 >> kWordBits) ^ counter[1] ^ key[0], Word(product1),
               Word(product0 >> kWordBits) ^ counter[3] ^ key[1], Word(product0)};
    key = {key[0] + kStep0, key[1] + kStep1};
  }
  return counter;
}

}  // namespace quadrille
