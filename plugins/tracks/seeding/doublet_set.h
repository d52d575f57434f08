// A concurrent hash set of doublets, which gives one index to all references to the same pair of hits.
#pragma once

#include "quadrille/kernels.h"

namespace quadrille::pixel {

/// The state of the lookup of one reference, for `forEachWalk`.
struct DoubletLookup {
  QD_DEVICE bool goesOn() const { return next != 0; }

  int reference;
  int doublet;        // the result, once `next` is 0
  int next;           // the doublet to compare with next
  int mismatchCount;  // the number of other doublets in the bucket so far
};

/// Several links or tracks can contain the same doublet. Each occurrence is a *reference*, with an index above 0. The
/// first reference that is looked up inserts the doublet, and its index becomes the doublet's index. A bucket is a
/// lock-free linked list, in which the inner hit identifies a doublet. Each doublet has a value of type `Data`.
template <class Data>
class DoubletSet {
 public:
  DoubletSet(Batch& batch, int bucketCount, std::size_t referenceCount)
      : bucketHeads_(batch.zeroed<int>(bucketCount)), entries_(batch.scratch<Entry>(referenceCount + 1)) {}

  /// Requires `reference` in [1, `referenceCount`]. `inner` is the row of its inner hit in the batch.
  QD_DEVICE void addReference(int reference, int inner, const Data& data) const {
    entries_[reference] = {inner, 0, data};
  }

  /// Starts the lookup of `reference` in `bucket`, and inserts it if the bucket is empty. Requires that the kernel that
  /// added the reference has finished, and that doublets with equal inner and different outer hits use different
  /// buckets.
  QD_DEVICE DoubletLookup beginLookup(int reference, int bucket) const {
    return {reference, reference, atomic::storeIfZero(bucketHeads_[bucket], reference), 0};
  }

  /// Compares the reference with the doublet `lookup.next` and, if `mayBranch`, with those that follow. It inserts the
  /// reference at the end of the bucket if none matches. It calls `visit(doublet, data)` for each comparison, so every
  /// two doublets of a bucket are compared at least once.
  template <class Visit>
  QD_DEVICE void advanceLookup(DoubletLookup& lookup, bool mayBranch, Visit visit) const {
    const int inner = entries_[lookup.reference].inner;
    int mismatchMask = 0;
    for (;;) {
      const Entry& other = entries_[lookup.next];
      const int successor = other.next;
      mismatchMask = math::maskIf(other.inner != inner);
      lookup.mismatchCount -= mismatchMask;
      visit(lookup.next, other.data);
      if (!mayBranch || mismatchMask == 0 || successor == 0) break;
      lookup.next = successor;
    }
    lookup.doublet = math::blend(mismatchMask, lookup.reference, lookup.next);
    lookup.next = atomic::storeIfZero(entries_[lookup.next].next, lookup.reference & mismatchMask) & mismatchMask;
  }

  QD_DEVICE Data& operator[](int doublet) const { return entries_[doublet].data; }

 private:
  struct alignas(16) Entry {
    int inner, next;
    Data data;
  };

  int* bucketHeads_;
  Entry* entries_;
};

}  // namespace quadrille::pixel
