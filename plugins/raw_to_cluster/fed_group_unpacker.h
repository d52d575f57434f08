// The kernels that unpack a batch of raw events into digis and errors.
//
// A *FED group* is a row of `Cabling`: one FED, or several that share a module. Groups are independent, so one block
// decodes and sorts the words of one group and event. The steps, each of which is a kernel, are:
//
//   1. `registerFragment` validates each fragment, and links its payload into the list of its group.
//   2. `checkEventNumber` determines each event's number.
//   3. `unpackGroup` decodes a group's words, and writes its digis to `sorted` by module, column and row.
//   4. `recordModuleOffset`, in a prefix sum, assigns each module its first row of the output.
//   5. `copyModules` copies the digis to those rows.
#pragma once

#include "event_number.h"
#include "quadrille/key_order.h"
#include "quadrille/pixel/products.h"
#include "quadrille/sorted_list.h"
#include "word_rules.h"

namespace quadrille::pixel {

/// A fragment's payload, as a node of the linked list of its FED group and event.
struct Payload {
  int start;  // byte offset in the batch
  int wordCount, fed;
  int next;  // the next fragment's row in the batch plus 1, or 0 at the end of the list
};

/// The payloads of one FED group in one event.
struct FedGroupPayloads {
  int firstPayload;  // encoded as `Payload::next`
  int wordCount;
};

/// A digi's charge, column and row in one word.
using PackedDigi = std::uint64_t;

QD_DEVICE PackedDigi packDigi(std::uint32_t charge, unsigned column, unsigned row) {
  return PackedDigi(charge) << 32U | (column << 16U | row);
}

QD_DEVICE void unpackDigi(PackedDigi digi, const Rows<Digis>& rows, long row) {
  rows->column[row] = std::uint32_t(digi) >> 16U;
  rows->row[row] = digi & 0xffffU;
  rows->charge[row] = digi >> 32U;
}

struct FedGroupUnpacker {
  /// Returns a key whose order is that of `Errors`: by `fed`, `code` and `word`.
  QD_DEVICE static std::uint64_t makeErrorKey(int fed, int code, std::uint32_t word) {
    return std::uint64_t(fed) << 48U | std::uint64_t(code) << 32U | word;
  }

  QD_DEVICE static void writeError(const Rows<Errors>& rows, int row, std::uint64_t key) {
    rows->fed[row] = key >> 48U;
    rows->code[row] = key >> 32U & 0xffffU;
    rows->word[row] = key & 0xffffffffU;
  }

  QD_DEVICE int getModule(int group, int moduleInGroup) const {
    return (*cabling->modules)[cabling->firstModule[group] + moduleInGroup];
  }

  /// Validates fragment `row` of `event`, and adds its payload to its FED group. Ignores the FEDs of other detectors.
  QD_DEVICE void registerFragment(int event, int row) const {
    const auto eventFragments = fragments[event];
    const std::uint32_t fed = eventFragments->fed[row], fedIndex = fed - kFirstFed;
    const int group = fedIndex < kFedCount ? (*cabling->boardOfFed)[fedIndex] : -1;
    eventNumbers[eventFragments.first() + row] = kNoEventNumber;
    if (group < 0) return;

    const auto bytes = raw[event];
    const CheckedFragment checked =
        checkFragment(fed, bytes->bytes.data + eventFragments->start[row], eventFragments->size[row]);
    if (checked.error != kNoError) errors.push(event, makeErrorKey(int(fed), checked.error, 0));
    eventNumbers[eventFragments.first() + row] = checked.eventNumber;
    if (checked.payloadWordCount == 0) return;

    FedGroupPayloads& groupPayloads = groups[event * cabling.size() + group];
    const int next = atomic::exchange(groupPayloads.firstPayload, eventFragments.first() + row + 1);
    payloads[eventFragments.first() + row] = {bytes.first() + eventFragments->start[row] + checked.payloadStart,
                                              checked.payloadWordCount, int(fed), next};
    atomic::add(groupPayloads.wordCount, checked.payloadWordCount);
    atomic::add(*digis.slice(event, 0, 0)->words, checked.payloadWordCount);
  }

  /// Sets the number of `event`, and reports each fragment with a different one. Requires `registerFragment` for all
  /// its rows.
  QD_DEVICE void checkEventNumber(Block& block, int event) const {
    const auto eventFragments = fragments[event];
    const std::uint32_t* fragmentNumbers = eventNumbers + eventFragments.first();
    const std::uint32_t number = findEventNumber(block, fragmentNumbers, eventFragments.size());
    block.once([&] { *digis.slice(event, 0, 0)->number = number; });
    block.each(eventFragments.size(), [&](int row) {
      if (fragmentNumbers[row] == kNoEventNumber || fragmentNumbers[row] == number) return;
      errors.push(event, makeErrorKey(int(eventFragments->fed[row]), kWrongEventNumber, 0));
    });
  }

  struct WorkspaceSize {
    int wordCount, moduleCount;
  };

  /// The scratch arrays of one FED group. The first three are indexed by word.
  struct Workspace {
    Arena& arena;
    WorkspaceSize size;
    int* pixelIndices = arena.take<int>(size.wordCount);
    std::uint32_t* charges = arena.take<std::uint32_t>(size.wordCount);
    int* ranks = arena.take<int>(size.wordCount);
    int* moduleStarts = arena.take<int>(size.moduleCount + 1);
    KeyOrder pixels{arena, pixelIndices, ranks, size.wordCount, size.moduleCount * kPixelsPerModule};
  };

  /// Calls `visit(payload, bytes, wordOffset)` for each payload of `groupPayloads`, where `wordOffset` counts the words
  /// of earlier calls.
  template <class Visit>
  QD_DEVICE void forEachPayload(const FedGroupPayloads& groupPayloads, Visit visit) const {
    int wordOffset = 0;
    for (int node = groupPayloads.firstPayload; node != 0;) {
      const Payload payload = payloads[node - 1];
      visit(payload, raw.slice(0, 0, 0)->bytes.data + payload.start, wordOffset);
      wordOffset += payload.wordCount;
      node = payload.next;
    }
  }

  /// Fills `workspace.pixelIndices` and `workspace.charges`. Between the two passes, `charges` stores the raw words and
  /// `ranks` the gain blocks.
  QD_DEVICE void decodeWords(const Block& block, const FedGroupPayloads& groupPayloads,
                             const Workspace& workspace) const {
    forEachPayload(groupPayloads, [&](const Payload& payload, const std::uint8_t* bytes, int wordOffset) {
      block.prefetch(bytes, 4 * payload.wordCount);
      const WordDecoder decoder(payload.fed, cabling, gains, calibration);
      block.prefetchEach(kLinksPerFed / 2 + 1, [&](long i) { return decoder.getWiring() + 2 * kRocsPerLink * i; });
      int *pixelIndices = workspace.pixelIndices + wordOffset, *gainBlocks = workspace.ranks + wordOffset;
      std::uint32_t* charges = workspace.charges + wordOffset;
      block.eachPrefetching(
          payload.wordCount,
          [&](long i) {
            const auto word = charges[i] = loadWord<std::uint32_t>(bytes, i);
            const auto [pixelIndex, gainBlock] = decoder.locate({word});
            pixelIndices[i] = pixelIndex;
            gainBlocks[i] = gainBlock;
          },
          [&](long i) { return decoder.getCodeAddress(gainBlocks[i]); });
      block.eachVectorised(payload.wordCount, [&](long i) {
        const auto [pixelIndex, charge] = decoder.calibrate({charges[i]}, {pixelIndices[i], gainBlocks[i]});
        pixelIndices[i] = pixelIndex;
        charges[i] = charge;
      });
    });
  }

  /// Sets the pixel index of every copy of a repeated pixel to `-kRepeatedPixel`. Requires `workspace.pixels.sort`.
  QD_DEVICE static void dropRepeatedPixels(const Block& block, const Workspace& workspace) {
    // A pixel's copies have equal ranks, and are counted in two unused bits of the charge at that index.
    constexpr std::uint32_t kSeen = 1U << 31U, kSeenAgain = 1U << 30U;
    block.each(workspace.size.wordCount, [&](int i) {
      if (workspace.pixelIndices[i] < 0) return;
      std::uint32_t& flags = workspace.charges[workspace.ranks[i]];
      if ((atomic::setBits(flags, kSeen) & kSeen) != 0) atomic::setBits(flags, kSeenAgain);
    });
    block.each(workspace.size.wordCount, [&](int i) {
      if (workspace.pixelIndices[i] >= 0 && (workspace.charges[workspace.ranks[i]] & kSeenAgain) != 0)
        workspace.pixelIndices[i] = -kRepeatedPixel;
    });
    block.each(workspace.size.wordCount, [&](int i) { workspace.charges[i] &= ~(kSeen | kSeenAgain); });
  }

  /// Appends the errors of the words that gave no digi.
  QD_DEVICE void reportErrors(const Block& block, int event, const FedGroupPayloads& groupPayloads,
                              const Workspace& workspace) const {
    forEachPayload(groupPayloads, [&](const Payload& payload, const std::uint8_t* bytes, int wordOffset) {
      const int* pixelIndices = workspace.pixelIndices + wordOffset;
      block.eachWhere(
          payload.wordCount, [&](long i) { return pixelIndices[i] < 0; },
          [&](int i) {
            const auto word = loadWord<std::uint32_t>(bytes, i);
            const int error = pixelIndices[i] == -kRepeatedPixel
                                  ? kRepeatedPixel
                                  : WordDecoder(payload.fed, cabling, gains, calibration).classifyError({word});
            if (error != kNoError) errors.push(event, makeErrorKey(payload.fed, error, word));
          });
    });
  }

  /// Decodes and sorts the digis of one FED group. `item` is event × group count + group.
  QD_DEVICE void unpackGroup(Block& block, int item) const {
    const int event = item / cabling.size(), group = item % cabling.size();
    const FedGroupPayloads groupPayloads = groups[item];
    if (groupPayloads.wordCount == 0 || block.passesOn(groupPayloads.wordCount)) return;
    block.with<Workspace>(
        WorkspaceSize{groupPayloads.wordCount, cabling->moduleCount[group]}, [&](const Workspace& workspace) {
          decodeWords(block, groupPayloads, workspace);
          while (workspace.pixels.sort(block)) dropRepeatedPixels(block, workspace);

          block.each(workspace.size.moduleCount + 1, [&](int moduleInGroup) {
            workspace.moduleStarts[moduleInGroup] = workspace.pixels.countBelow(moduleInGroup * kPixelsPerModule);
          });
          const int count = workspace.moduleStarts[workspace.size.moduleCount];
          const long start = block.claim(sorted.counter, count);
          if (start + count > sorted.capacity()) return;
          const int first = int(start);

          workspace.pixels.each(block, [&](long rank, unsigned pixel, int word) {
            sorted[first + rank] =
                packDigi(workspace.charges[word], pixel / kRowsPerModule % kColumnsPerModule, pixel % kRowsPerModule);
          });
          if (count < groupPayloads.wordCount) reportErrors(block, event, groupPayloads, workspace);

          block.each(workspace.size.moduleCount, [&](int moduleInGroup) {
            const int begin = workspace.moduleStarts[moduleInGroup], end = workspace.moduleStarts[moduleInGroup + 1];
            moduleRanges[event * kModuleCount + getModule(group, moduleInGroup)] = {first + begin, first + end};
            atomic::addIf(end > begin, *digis.slice(event, 0, 0)->modules, 1);
          });
        });
  }

  /// Records that the `count` digis of a module begin at row `start` of the batch. `item` is event × `kModuleCount` +
  /// module.
  QD_DEVICE void recordModuleOffset(int item, int start, int count) const {
    firstRows[item] = start;
    if (item % kModuleCount == kModuleCount - 1) digis.offsets[item / kModuleCount + 1] = start + count;
  }

  static constexpr int kModulesPerCopy = 16;

  /// Copies the digis of `kModulesPerCopy` modules to the output. `item` counts such sets of modules over all events.
  QD_DEVICE void copyModules(const Block& block, int item) const {
    block.eachSegment(kModulesPerCopy, [&](int moduleOffset) {
      const int index = item * kModulesPerCopy + moduleOffset, module = index % kModuleCount;
      const Range range = moduleRanges[index];
      const Rows<Digis> rows = digis.slice(0, firstRows[index], range.size());
      return std::pair(range.size(), [=, source = &sorted[range.begin]](long i) {
        const PackedDigi digi = source[i];
        rows->module[i] = module;
        unpackDigi(digi, rows, i);
      });
    });
  }

  View<const RawBytes> raw;
  View<const Fragments> fragments;
  Rows<const Cabling> cabling;
  Rows<const Gains> gains;
  Calibration calibration;
  View<Digis> digis;
  SortedList errors;
  List<PackedDigi> sorted;
  Payload* payloads;            // by fragment
  FedGroupPayloads* groups;     // by event and FED group
  Range* moduleRanges;          // by event and module: its digis in `sorted`
  int* firstRows;               // by event and module: its first row of `digis`
  std::uint32_t* eventNumbers;  // by fragment: its event number, or `kNoEventNumber`
};

}  // namespace quadrille::pixel
