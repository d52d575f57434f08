#include "mutations.h"

#include <array>
#include <random>

namespace quadrille::testing {
namespace {

const FedEvent& pickBaseEvent(ChoiceReader& choices) {
  constexpr int kBaseEventCount = 16;
  static const std::vector<FedEvent> kBaseEvents = [] {
    std::vector<FedEvent> events;
    events.reserve(kBaseEventCount);
    for (int index = 0; index < kBaseEventCount; ++index)
      events.push_back(simulateEvent(index, index % 4 == 3 ? 8 : 0));
    return events;
  }();
  return kBaseEvents[choices.consumeIndex(kBaseEventCount)];
}

Fragment& pickFragment(FedEvent& event, ChoiceReader& choices) { return event[choices.consumeIndex(event.size())]; }

void flipBit(FedEvent& event, ChoiceReader& choices) {
  std::string& bytes = pickFragment(event, choices).bytes;
  if (bytes.empty()) return;
  char& byte = bytes[choices.consumeIndex(bytes.size())];
  byte = char(unsigned(byte) ^ 1U << choices.consumeIndex(8));
}

/// Flips a bit of the header or the trailer.
void flipFrameBit(FedEvent& event, ChoiceReader& choices) {
  std::string& bytes = pickFragment(event, choices).bytes;
  if (bytes.size() < 16) return;
  char& byte = bytes[(bytes.size() - 8 + choices.consumeIndex(16)) % bytes.size()];
  byte = char(unsigned(byte) ^ 1U << choices.consumeIndex(8));
}

void resizeFragment(FedEvent& event, ChoiceReader& choices) {
  std::string& bytes = pickFragment(event, choices).bytes;
  bytes.resize(choices.consumeIndex(bytes.size() + 24));
}

void replaceBytes(FedEvent& event, ChoiceReader& choices) {
  Fragment& fragment = pickFragment(event, choices);
  fragment.bytes = choices.consumeBytes(choices.consumeIndex(40));
}

void dropFragments(FedEvent& event, ChoiceReader& choices) {
  const std::size_t first = choices.consumeIndex(event.size());
  event.erase(event.begin() + long(first), event.begin() + long(first + choices.consumeIndex(event.size() - first)));
}

void repeatFragment(FedEvent& event, ChoiceReader& choices) { event.push_back(pickFragment(event, choices)); }

void changeFed(FedEvent& event, ChoiceReader& choices) {
  Fragment& fragment = pickFragment(event, choices);
  fragment.fed = choices.consumeInRange(pixel::kFirstFed - 20, pixel::kFirstFed + pixel::kFedCount + 20);
}

/// A random mask can restrict the words to few links and chips.
void addRandomWords(FedEvent& event, ChoiceReader& choices) {
  std::mt19937 random(choices.consumeIndex(256));
  const std::uint32_t mask = choices.consumeWord() | 0xffffU;
  std::vector<std::uint32_t> words(choices.consumeIndex(2000));
  for (std::uint32_t& word : words) word = random() & mask;
  overlayEvent(event, {Fragment::fromPayload(pickFragment(event, choices).fed, words)});
}

void addWord(FedEvent& event, ChoiceReader& choices) {
  const std::uint32_t word = choices.consumeWord();
  overlayEvent(event, {Fragment::fromPayload(pickFragment(event, choices).fed, {word})});
}

void addEvent(FedEvent& event, ChoiceReader& choices) { overlayEvent(event, pickBaseEvent(choices)); }

/// Gives every hit a neighbour, which multiplies the links and the duplicates.
void addShiftedEvent(FedEvent& event, ChoiceReader& choices) {
  constexpr unsigned kAddressShift = 8;
  FedEvent shifted = pickBaseEvent(choices);
  const std::uint32_t shift = choices.consumeIndex(32) << kAddressShift;
  for (Fragment& fragment : shifted) {
    std::vector<std::uint32_t> words = fragment.getPayload();
    for (std::uint32_t& word : words) word += word != 0 ? shift : 0;
    fragment = Fragment::fromPayload(fragment.fed, words);
  }
  overlayEvent(event, shifted);
}

void addPatch(FedEvent& event, ChoiceReader& choices) {
  // The initialisers are evaluated in order.
  const PixelPatch patch{.module = int(choices.consumeIndex(pixel::kModuleCount)),
                         .row = int(choices.consumeIndex(pixel::kRowsPerModule)),
                         .column = int(choices.consumeIndex(pixel::kColumnsPerModule)),
                         .rowCount = choices.consumeInRange(1, pixel::kRowsPerModule),
                         .columnCount = choices.consumeInRange(1, 128),
                         .step = choices.consumeInRange(1, 8)};
  overlayEvent(event, encodeEvent(makePixels(patch)));
}

constexpr std::array kMutations{flipBit,       flipFrameBit,   resizeFragment,  replaceBytes,
                                dropFragments, repeatFragment, changeFed,       addRandomWords,
                                addWord,       addEvent,       addShiftedEvent, addPatch};

}  // namespace

FedEvent makeMutatedEvent(ChoiceReader choices) {
  constexpr int kMaxMutationCount = 32;
  FedEvent event = pickBaseEvent(choices);
  for (int mutation = 0; mutation < kMaxMutationCount && choices.hasRemainingBytes(); ++mutation) {
    kMutations.at(choices.consumeIndex(kMutations.size()))(event, choices);
  }
  return event;
}

}  // namespace quadrille::testing
