/// @file
/// `searchInTeams` on the host, which tests a vector of items against one index at a time.
#pragma once

#include <bit>

#include "quadrille/host/matches.h"

namespace quadrille {

/// Collects the matches of consecutive items, the *members* of the team, which are indexed from 0. Its callbacks may be
/// called for up to 15 indices past the last member, so they must read only arrays at that index.
class Team {
 public:
  /// Returns the minimum and the maximum of `getValue(member)`.
  template <class GetValue>
  QD_DEVICE std::array<float, 2> getMinMax(GetValue getValue) const {
    namespace hn = detail::hn;
    const hn::ScalableTag<float> lanes;
    alignas(64) float values[kLaneCount];
#pragma omp simd
    for (long member = 0; member < kLaneCount; ++member) values[member] = getValue(member);
    const auto validValues =
        hn::IfThenElse(hn::FirstN(lanes, memberCount_), hn::Load(lanes, values), hn::Set(lanes, getValue(0)));
    return {hn::GetLane(hn::MinOfLanes(lanes, validValues)), hn::GetLane(hn::MaxOfLanes(lanes, validValues))};
  }

  /// Restricts the following calls of `select` to the members for which `isActive(member)` is true, and returns whether
  /// there are any.
  template <class IsActive>
  QD_DEVICE bool activateMembers(IsActive isActive) {
    activeMask_ = detail::computeLaneMask<kLaneCount>(isActive) & detail::getFirstLanesMask(memberCount_);
    return activeMask_ != 0;
  }

  /// Adds to each active member the indices in `range` for which `isEligible(index)` and `test(member, index)` are
  /// true. Both may be called for up to 15 indices past `range.end`.
  template <class IsEligible, class Test>
  QD_DEVICE void select(Range range, IsEligible isEligible, Test test) {
    groups_.reserve(groupCount_ + unsigned(range.size()) / kLaneCount + 1);
    const bool areFewActive = std::popcount(activeMask_) <= kLaneCount / 2;
    for (long first = range.begin; first < range.end; first += kLaneCount) {
      const unsigned eligible =
          detail::computeLaneMask<kLaneCount>([&](long lane) { return isEligible(first + lane); }) &
          detail::getFirstLanesMask(range.end - first);
      Group& group = groups_[groupCount_];
      group.first = int(first);
      const unsigned matched = areFewActive
                                   ? testByMember(group, eligible, test)
                                   : testByIndex(group, std::min<long>(range.end - first, kLaneCount), eligible, test);
      groupCount_ += int(matched != 0);
      matchedMask_ |= matched;
    }
  }

  /// The kernel of `searchInTeams`, for the items in [0, `itemCount`).
  template <class GetTeam, class Find, class AcceptMatches, class Write>
  QD_DEVICE static void run(int itemCount, const Counter& counter, Range* ranges, const GetTeam& getTeam,
                            const Find& find, const AcceptMatches& acceptMatches, const Write& write) {
    detail::MatchBuffer buffer(counter);
    if (ranges != nullptr) std::fill_n(ranges, itemCount, Range{});
    Team team;
    for (int first = 0; first < itemCount; first += team.memberCount_) {
      const auto teamKey = getTeam(first);
      team.memberCount_ = std::min(itemCount - first, kLaneCount);
      while (getTeam(first + team.memberCount_ - 1) != teamKey) --team.memberCount_;
      team.groupCount_ = 0;
      team.matchedMask_ = 0;
      find(first, team);

      const int start = buffer.getNextIndex();
      buffer.reserve(team.groupCount_ * kLaneCount * kLaneCount);
      for (unsigned remainingMask = team.matchedMask_; remainingMask != 0; remainingMask &= remainingMask - 1) {
        const int member = std::countr_zero(remainingMask), begin = buffer.getNextIndex();
        buffer.addAll(first + member, team.groupCount_,
                      [&](int g) { return std::pair(team.groups_[g].first, team.groups_[g].bits[member]); });
        if (ranges != nullptr) ranges[first + member] = {begin, buffer.getNextIndex()};
      }
      if (!acceptMatches(first, buffer.getNextIndex() - start)) {
        buffer.truncate(start);
        if (ranges != nullptr) std::fill_n(ranges + first, team.memberCount_, Range{});
      }
      if (buffer.needsFlush()) buffer.flush<true>(write);
    }
    buffer.flush<true>(write);
    buffer.finish();
  }

 private:
  static constexpr int kLaneCount = detail::kIntLaneCount;

  struct Group {
    std::array<int, kLaneCount> bits;  // by member
    int first;
  };

  /// This function and `testByIndex` fill `group.bits`, and return a mask of the members that have a match.
  template <class Test>
  QD_DEVICE unsigned testByMember(Group& group, unsigned eligible, Test test) const {
    const long first = group.first;
    group.bits = {};
    unsigned matched = 0;
    for (unsigned remainingMask = activeMask_; remainingMask != 0; remainingMask &= remainingMask - 1) {
      const long member = std::countr_zero(remainingMask);
      group.bits[member] =
          int(detail::computeLaneMask<kLaneCount>([&](long lane) { return test(member, first + lane); }) & eligible);
      matched |= unsigned(group.bits[member] != 0) << member;
    }
    return matched;
  }

  template <class Test>
  QD_DEVICE unsigned testByIndex(Group& group, long size, unsigned eligible, Test test) const {
    namespace hn = detail::hn;
    const detail::IntLanes lanes;
    const detail::Ints bits = detail::computeMaskPerLane(group.first, size, test);
    const detail::Ints matchBits =
        hn::IfThenElseZero(detail::fromBitMask(activeMask_), hn::And(bits, hn::Set(lanes, int(eligible))));
    hn::StoreU(matchBits, lanes, group.bits.data());
    return detail::toBitMask(hn::Ne(matchBits, hn::Zero(lanes)));
  }

  detail::ThreadArray<Group, 0> groups_;
  int groupCount_ = 0, memberCount_ = 0;
  unsigned activeMask_ = 0, matchedMask_ = 0;
};

/// Finds the matches of `items` with `find(firstItem, team)`. quadrille/search.h describes the parameters.
template <int ExpectedMatchCount = 4, class GetTeam, class Find, class Write, class AcceptMatches = AcceptAllMatches>
void searchInTeams(Batch& batch, const char* name, Extent items, Counter counter, Range* ranges, GetTeam getTeam,
                   const Find& find, Write write, AcceptMatches acceptMatches = {}) {
  detail::launch(batch, name, [=] { Team::run(items.size(), counter, ranges, getTeam, find, acceptMatches, write); });
}

}  // namespace quadrille
