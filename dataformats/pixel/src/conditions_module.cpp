#include "quadrille/pixel/conditions_module.h"

#include <algorithm>
#include <set>

namespace quadrille::pixel {
namespace {

/// Returns the cabling slots of the FED with the id `kFirstFed + fedIndex`.
std::span<const CablingSlot> getFedSlots(const StoredConditions& stored, int fedIndex) {
  const int first = slotOf(kFirstFed + fedIndex, 1, 1);
  return std::span(stored.cabling).subspan(first, std::min(kLinksPerFed * kRocsPerLink, kSlotCount - first));
}

bool isRead(const CablingSlot& slot) { return slot.isCabled() && !slot.bad && !slot.skip; }

struct FedGroup {
  std::set<int> feds, modules;
};

/// Merges the FEDs that share a module.
std::vector<FedGroup> findFedGroups(const StoredConditions& stored) {
  std::vector<FedGroup> groups;
  for (const std::uint32_t id : std::set(stored.fedIds.begin(), stored.fedIds.end())) {
    FedGroup group{{int(id) - kFirstFed}, {}};
    for (const CablingSlot& slot : getFedSlots(stored, int(id) - kFirstFed)) {
      if (isRead(slot)) group.modules.insert(int(slot.module));
    }
    const auto firstOverlapping = std::stable_partition(groups.begin(), groups.end(), [&](const FedGroup& other) {
      return std::ranges::none_of(other.modules, [&](int module) { return group.modules.contains(module); });
    });
    for (auto other = firstOverlapping; other != groups.end(); ++other) {
      group.feds.merge(other->feds);
      group.modules.merge(other->modules);
    }
    groups.erase(firstOverlapping, groups.end());
    groups.push_back(group);
  }
  return groups;
}

ChipWiring packWiring(const CablingSlot& slot, const FedGroup& group) {
  using State = ChipWiring::State;
  if (!isRead(slot)) return ChipWiring::pack(slot.isCabled() ? State::masked : State::notCabled, 0, 0, 0, false);
  const int indexInGroup = int(std::distance(group.modules.begin(), group.modules.find(int(slot.module))));
  return ChipWiring::pack(State::read, int(slot.module), indexInGroup, int(slot.chip),
                          isUpperChip(slot.rawId, int(slot.chip)));
}

void fillCabling(const StoredConditions& stored, const std::vector<FedGroup>& groups, const Rows<Cabling>& cabling) {
  cabling->boardOfFed->fill(-1);
  int moduleCount = 0;
  for (int row = 0; row < cabling.size(); ++row) {
    cabling->firstModule[row] = moduleCount;
    cabling->moduleCount[row] = int(groups[row].modules.size());
    for (const int module : groups[row].modules) (*cabling->modules)[moduleCount++] = module;
    for (const int fed : groups[row].feds) {
      (*cabling->boardOfFed)[fed] = row;
      for (const CablingSlot& slot : getFedSlots(stored, fed)) {
        (*cabling->wiring)[&slot - stored.cabling.data()] = packWiring(slot, groups[row]).bits;
      }
    }
  }
}

void fillGains(const StoredConditions& stored, int blocksPerColumn, const Rows<Gains>& gains) {
  *gains->scale = {stored.gainScale, blocksPerColumn, int(0xffffU / stored.gainScale.rowsPerBlock + 1)};
  auto* destination = reinterpret_cast<std::uint8_t*>(gains->codes.data);
  for (const GainRange& range : stored.gainRanges) {
    const std::size_t stride = (range.end - range.begin) / range.columns;
    for (int column = 0; column < kColumnsPerModule; ++column) {
      destination = std::copy_n(&stored.gainCodes[range.begin + column * stride], 2 * blocksPerColumn, destination);
    }
  }
}

}  // namespace

void ConditionsModule::load(const JobContext& job, Event& conditions) const {
  const StoredConditions stored = loadStoredConditions(job);

  const std::vector<FedGroup> groups = findFedGroups(stored);
  fillCabling(stored, groups, conditions.make(cabling_, int(groups.size())));

  const int blocksPerColumn = int((kRowsPerModule - 1) / stored.gainScale.rowsPerBlock + 1);
  fillGains(stored, blocksPerColumn, conditions.make(gains_, kModuleCount * kColumnsPerModule / 2 * blocksPerColumn));

  describeDetector(stored).fill(conditions.make(geometry_, kModuleCount));
}

}  // namespace quadrille::pixel
