/// @file
/// `search` and `searchInTeams` on a GPU. quadrille/host/search.h and team.h document the classes.
///
/// A thread tests the ranges of an item into bit masks, and its block claims the output entries with one atomic
/// operation.
#pragma once

#include "quadrille/cuda/block_sum.cuh"
#include "quadrille/cuda/launch.cuh"

namespace quadrille {

/// An array of structs, aligned so that each is read with one load.
template <class T>
class Records {
 public:
  Records(Batch& batch, int capacity) : data_(batch.scratch<Aligned>(capacity)) {}

  QD_DEVICE T operator[](long index) const {
    const Aligned record = data_[index];
    return record.value;
  }
  QD_DEVICE void store(long index, const T& value) const { data_[index] = {value}; }

 private:
  struct alignas(sizeof(T) % 16 == 0 ? 16 : sizeof(T) % 8 == 0 ? 8 : 4) Aligned {
    T value;
  };

  Aligned* data_;
};

namespace detail {

/// Returns a mask whose bit k is `test(range.begin + k)`, for the first 32 indices of `range`, which must not be empty.
template <class Test>
QD_DEVICE unsigned testUpTo32(Range range, const Test& test) {
  const int size = min(range.size(), 32);
  // Unrolled by four, so that the loads overlap. Indices past the end are clamped to the last one.
  unsigned bits = 0;
#pragma unroll 1
  for (int k = 0; k < size; k += 4) {
    unsigned nibble = 0;
    unrollLoop<4>([&](int j) {
      if (test(j == 0 ? range.begin + k : min(range.begin + k + j, range.end - 1))) nibble |= 1U << j;
    });
    bits |= nibble << k;
  }
  return bits & ~0U >> (32 - size);
}

}  // namespace detail

class Matches {
 public:
  /// Up to 32 matches: bit k of `bits` represents the index `first` + k.
  struct alignas(8) Group {
    int first;
    unsigned bits;
  };
  static constexpr int kMaxGroupCount = 24;

  /// The index of this thread among the 2^`log2ThreadCount` threads that search one item.
  struct ThreadRank {
    int index, log2ThreadCount;
  };

  /// Discards the first `skippedGroupCount` groups, and stores up to `kMaxGroupCount` further ones in `groups`.
  QD_DEVICE Matches(ThreadRank rank, Group* groups, int skippedGroupCount)
      : rank_(rank), groups_(groups), groupIndex_(-skippedGroupCount) {}

  template <class Test>
  QD_DEVICE void select(Range range, Test test) {
    const int chunkSize = ((range.size() - 1) >> rank_.log2ThreadCount) + 1;
    const int begin = range.begin + rank_.index * chunkSize, end = min(begin + chunkSize, range.end);
    for (int first = begin; first < end; first += 32) add({first, detail::testUpTo32({first, end}, test)});
  }

  QD_DEVICE void addIf(bool passes, int match) { add({match, unsigned(passes & (rank_.index == 0))}); }

  QD_DEVICE int getCount() const { return count_; }

 private:
  QD_DEVICE void add(Group group) {
    if (group.bits == 0) return;
    if (unsigned(groupIndex_) < kMaxGroupCount) groups_[groupIndex_] = group;
    ++groupIndex_;
    count_ += __popc(group.bits);
  }

  ThreadRank rank_;
  Group* groups_;
  int groupIndex_, count_ = 0;
};

class Team {
 public:
  QD_DEVICE explicit Team(Matches& matches) : matches_(matches) {}

  template <class GetValue>
  QD_DEVICE std::array<float, 2> getMinMax(GetValue getValue) const {
    return {getValue(0), getValue(0)};
  }

  template <class IsActive>
  QD_DEVICE bool activateMembers(IsActive isActive) {
    return isActive_ = isActive(0);
  }

  template <class IsEligible, class Test>
  QD_DEVICE void select(Range range, IsEligible isEligible, Test test) {
    if (isActive_) matches_.select(range, [&](long index) { return isEligible(index) & test(0, index); });
  }

 private:
  Matches& matches_;
  bool isActive_ = false;
};

namespace detail {

template <class Find>
struct SingleItemTeamFind {
  QD_DEVICE void operator()(int item, Matches& matches) const {
    Team team(matches);
    find(item, team);
  }

  Find find;
};

template <class Find>
__device__ __noinline__ void repeatSearch(const Find& find, int item, Matches::ThreadRank rank, Matches::Group* groups,
                                          int skippedGroupCount) {
  Matches remainingMatches(rank, groups, skippedGroupCount);
  find(item, remainingMatches);
}

/// The launch bound of `searchItems`. A search with more matches gets more registers.
constexpr int getSearchBlockCount(int expectedMatchCount, int threadCount) {
  return getResidentBlockCount(expectedMatchCount > 2 ? 1280 : 1536, threadCount);
}

template <int Threads, int ExpectedMatchCount, int Log2ThreadsPerItem, class Find, class Write, class AcceptMatches>
__global__ __launch_bounds__(Threads, getSearchBlockCount(ExpectedMatchCount, Threads)) void searchItems(
    const int* overflow, Extent items, Counter counter, Range* ranges, const __grid_constant__ Find find,
    const __grid_constant__ Write write, const __grid_constant__ AcceptMatches acceptMatches) {
  // Matches are staged in shared memory, so that the writes are coalesced.
  constexpr int kStagingCapacity = 2 * ExpectedMatchCount * Threads;
  __shared__ int stagedMatch[kStagingCapacity];
  __shared__ unsigned char stagedItem[kStagingCapacity];
  __shared__ int warpSums[Threads / kWarpSize];
  __shared__ long claimedOffset;
  if (__syncthreads_or(beginKernel(overflow)) != 0) return;

  const int size = items.size();
  constexpr int kItemsPerBlock = Threads >> Log2ThreadsPerItem, kThreadsPerItem = 1 << Log2ThreadsPerItem;
  const Matches::ThreadRank rank{int(threadIdx.x % kThreadsPerItem), Log2ThreadsPerItem};
  for (int firstItem = blockIdx.x * kItemsPerBlock; firstItem < size; firstItem += gridDim.x * kItemsPerBlock) {
    const int item = firstItem + threadIdx.x / kThreadsPerItem;
    Matches::Group groups[Matches::kMaxGroupCount];
    Matches matches(rank, groups, 0);
    if (item < size) find(item, matches);
    const int count = matches.getCount() > 0 && acceptMatches(item, matches.getCount()) ? matches.getCount() : 0;

    const PrefixSum sums = scanBlock(count, Threads, warpSums);
    if (threadIdx.x == 0)
      claimedOffset = sums.total == 0 ? 0 : long(atomic::add<unsigned long long>(*counter.count, sums.total));
    __syncthreads();
    if (claimedOffset + sums.total > counter.capacity) {
      atomic::setFlag(*counter.overflow);
      continue;
    }
    const int start = int(claimedOffset);
    int offset = sums.exclusive;
    const int end = offset + count;
    if (ranges != nullptr && item < size) {
      if (rank.index == 0) ranges[item].begin = start + offset;
      if (rank.index == kThreadsPerItem - 1) ranges[item].end = start + end;
    }

    Matches::Group group{0, 0};
    int completedGroupCount = 0, nextGroup = 0;
    for (int first = 0; first < sums.total; first += kStagingCapacity) {
      if (first > 0) __syncthreads();
      for (const int last = min(end, first + kStagingCapacity); offset < last; ++offset, group.bits &= group.bits - 1) {
        if (group.bits == 0) {
          // An item with more than `kMaxGroupCount` groups, which is rare, repeats its search for the remaining ones.
          if (nextGroup == Matches::kMaxGroupCount) {
            repeatSearch(find, item, rank, groups, completedGroupCount += nextGroup);
            nextGroup = 0;
          }
          group = groups[nextGroup++];
        }
        stagedMatch[offset - first] = group.first + __ffs(int(group.bits)) - 1;
        stagedItem[offset - first] = threadIdx.x / kThreadsPerItem;
      }
      __syncthreads();
      for (int i = threadIdx.x; i < min(sums.total - first, kStagingCapacity); i += Threads) {
        write(start + first + i, firstItem + stagedItem[i], stagedMatch[i]);
      }
    }
  }
}

}  // namespace detail

template <int ExpectedMatchCount = 4, class Find, class Write, class AcceptMatches = AcceptAllMatches>
void search(Batch& batch, const char* name, Extent items, Counter counter, Range* ranges, Find find, Write write,
            AcceptMatches acceptMatches = {}) {
  constexpr int kThreadCount = 128;
  const auto launch = [&]<int Log2ThreadsPerItem>() {
    detail::launch<
        detail::searchItems<kThreadCount, ExpectedMatchCount, Log2ThreadsPerItem, Find, Write, AcceptMatches>>(
        batch, name, detail::getGridSize(items.capacity, kThreadCount >> Log2ThreadsPerItem, 8192), kThreadCount, items,
        counter, ranges, find, write, acceptMatches);
  };
  // A small batch has too few items to fill the GPU, so eight threads share each long search.
  if constexpr (ExpectedMatchCount > 2) {
    if (detail::isSmallBatch(batch)) return launch.template operator()<3>();
  }
  launch.template operator()<0>();
}

template <int ExpectedMatchCount = 4, class GetTeam, class Find, class Write, class AcceptMatches = AcceptAllMatches>
void searchInTeams(Batch& batch, const char* name, Extent items, Counter counter, Range* ranges, GetTeam /*getTeam*/,
                   Find find, Write write, AcceptMatches acceptMatches = {}) {
  search<ExpectedMatchCount>(batch, name, items, counter, ranges, detail::SingleItemTeamFind<Find>{find}, write,
                             acceptMatches);
}

}  // namespace quadrille
