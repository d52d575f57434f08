// The readers and writers of fedIds.bin and cablingMap.bin.
#include <bitset>

#include "binary_file.h"
#include "conditions_files.h"

namespace quadrille::pixel {

namespace {

constexpr std::array kWordColumns{&CablingSlot::fed,   &CablingSlot::link, &CablingSlot::roc,
                                  &CablingSlot::rawId, &CablingSlot::chip, &CablingSlot::module};
constexpr std::size_t kPaddingBytes = 124;
constexpr std::size_t kCablingBytes = kSlotCount * (kWordColumns.size() * 4 + 2) + 4 + kPaddingBytes + 4;

template <class Stored, class Member>
void readColumn(BinaryReader& reader, std::vector<CablingSlot>& slots, Member CablingSlot::* member) {
  const auto values = reader.readArray<Stored>(slots.size());
  for (std::size_t slot = 0; slot < slots.size(); ++slot) slots[slot].*member = static_cast<Member>(values[slot]);
}

template <class Stored, class Member>
void writeColumn(BinaryWriter& writer, const std::vector<CablingSlot>& slots, Member CablingSlot::* member) {
  std::vector<Stored> values;
  values.reserve(slots.size());
  for (const auto& slot : slots) values.push_back(static_cast<Stored>(slot.*member));
  writer.writeArray(values);
}

bool isPixelFed(std::uint32_t id) { return id >= kFirstFed && id < kFirstFed + kFedCount; }

bool matchesSlotIndex(const CablingSlot& slot, int index) {
  return isPixelFed(slot.fed) && slot.link >= 1 && slot.link <= kLinksPerFed && slot.roc >= 1 &&
         slot.roc <= kRocsPerLink && slotOf(int(slot.fed), int(slot.link), int(slot.roc)) == index;
}

void checkSlot(const BinaryReader& reader, const StoredConditions& conditions, int index) {
  const auto& slot = conditions.cabling[index];
  reader.require(matchesSlotIndex(slot, index), "slot {} has the address of another slot: FED {}, link {}, ROC {}",
                 index, slot.fed, slot.link, slot.roc);
  reader.require(slot.chip < 2 * kChipsPerRow, "slot {} has chip {}, expected less than {}", index, slot.chip,
                 2 * kChipsPerRow);
  reader.require(slot.module < kModuleCount, "slot {} has module {}, expected less than {}", index, slot.module,
                 kModuleCount);
  const std::uint32_t rawId = conditions.modules[slot.module].rawId;
  reader.require(slot.rawId == rawId, "slot {} has raw id {} for module {}, expected {} as in cpefast.bin", index,
                 slot.rawId, slot.module, rawId);
}

}  // namespace

void readFedIds(const std::filesystem::path& file, StoredConditions& conditions) {
  BinaryReader reader(file, sizeof(std::uint32_t) * (1 + kFedCount));
  conditions.fedIds = reader.readArray<std::uint32_t>(reader.read<std::uint32_t>());
  reader.requireEnd();
  reader.require(!conditions.fedIds.empty(), "lists no FED, expected at least one");
  std::bitset<kFedCount> isListed;
  for (const std::uint32_t id : conditions.fedIds) {
    reader.require(isPixelFed(id), "FED {} is not a pixel FED: expected an id from {} to {}", id, kFirstFed,
                   kFirstFed + kFedCount - 1);
    reader.require(!isListed[id - kFirstFed], "lists FED {} twice", id);
    isListed.set(id - kFirstFed);
  }
}

void writeFedIds(const std::filesystem::path& file, const StoredConditions& conditions) {
  BinaryWriter writer(file);
  writer.writeCount(conditions.fedIds.size());
  writer.writeArray(conditions.fedIds);
  writer.close();
}

void readCabling(const std::filesystem::path& file, StoredConditions& conditions) {
  BinaryReader reader(file, kCablingBytes);
  reader.require(reader.size() == kCablingBytes, "is truncated: it has {} bytes, expected {}", reader.size(),
                 kCablingBytes);
  auto& slots = conditions.cabling;
  slots.resize(kSlotCount);
  for (const auto member : kWordColumns) readColumn<std::uint32_t>(reader, slots, member);
  readColumn<std::uint8_t>(reader, slots, &CablingSlot::bad);
  const auto lastSlot = reader.read<std::uint32_t>();
  reader.require(lastSlot <= kSlotCount, "the last used slot is {}, expected at most {}", lastSlot, kSlotCount);
  reader.skip(kPaddingBytes);
  const auto skipFlagCount = reader.read<std::uint32_t>();
  reader.require(skipFlagCount == kSlotCount, "has {} skip flags, expected {}", skipFlagCount, kSlotCount);
  readColumn<std::uint8_t>(reader, slots, &CablingSlot::skip);

  bool hasCabledSlot = false;
  for (int index = 0; index < kSlotCount; ++index) {
    if (!slots[index].isCabled()) continue;
    checkSlot(reader, conditions, index);
    hasCabledSlot = true;
  }
  reader.require(hasCabledSlot, "has no cabled slot, expected at least one");
}

void writeCabling(const std::filesystem::path& file, const StoredConditions& conditions) {
  const auto& slots = conditions.cabling;
  std::size_t lastSlot = slots.size() - 1;
  while (lastSlot > 0 && slots[lastSlot].rawId == 0) --lastSlot;

  BinaryWriter writer(file);
  for (const auto member : kWordColumns) writeColumn<std::uint32_t>(writer, slots, member);
  writeColumn<std::uint8_t>(writer, slots, &CablingSlot::bad);
  writer.writeCount(lastSlot);
  writer.writePadding(kPaddingBytes);
  writer.writeCount(slots.size());
  writeColumn<std::uint8_t>(writer, slots, &CablingSlot::skip);
  writer.close();
}

}  // namespace quadrille::pixel
