// The module that finds track candidates of any length, in any detector of barrel layers and disks:
//
//   seed       a triplet on the innermost layers that fits a helix from the beam     seeding/triplet_search.h
//   following  outward to the best hit of each layer, and back for the other hits    candidate_builder.h
//   selection  best first, with a limit on shared hits                               selection/ambiguity_resolver.h
#include <optional>

#include "follower_parameters.h"

namespace quadrille::pixel {

using Resolver = AmbiguityResolver<kMaxListedHits>;

/// Three hits by their rows in the batch.
struct alignas(16) SeedHits {
  int inner, middle, outer;
  int event;
};

/// A candidate after following it outward, with the state at its last hit.
struct OutwardCandidate {
  FollowedCandidate candidate;
  TrackFilter filter;
};

/// Sorts the hits of `candidate` from the inside out.
QD_DEVICE void sortHits(FollowedCandidate& candidate, const CandidateBuilder& builder, float cotTheta) {
  const auto getPosition = [&](int row) {
    const FilterHit hit = builder.getHit(row);
    return math::sqrt(hit.x * hit.x + hit.y * hit.y) + cotTheta * hit.z;
  };
  // Following has appended the hits almost in reverse order, so this reverses them before an insertion sort.
  for (int i = 0, j = candidate.hitCount - 1; i < j; ++i, --j)
    candidate.hits[i] = std::exchange(candidate.hits[j], candidate.hits[i]);

  for (int i = 0; i < candidate.hitCount; ++i) {
    const int row = candidate.hits[i];

    int slot = i;
    for (const float position = getPosition(row); slot > 0 && getPosition(candidate.hits[slot - 1]) > position; --slot)
      candidate.hits[slot] = candidate.hits[slot - 1];
    candidate.hits[slot] = row;
  }
}

/// Calls `visit(i)` for each index i of the hits of `candidate` that is the first on its layer.
template <class Visit>
QD_DEVICE void forEachLayer(const FollowedCandidate& candidate, const std::uint8_t* hitLayers, Visit visit) {
  std::uint64_t layerBits = 0;
  for (int i = 0; i < candidate.hitCount; ++i) {
    const std::uint64_t layerBit = std::uint64_t{1} << hitLayers[candidate.hits[i]];
    if ((layerBits & layerBit) == 0) visit(i);
    layerBits |= layerBit;
  }
}

QD_DEVICE int countLayers(const FollowedCandidate& candidate, const std::uint8_t* hitLayers) {
  int count = 0;
  forEachLayer(candidate, hitLayers, [&](int /*i*/) { ++count; });
  return count;
}

/// Returns the hits to fit, as rows of the event that begins at `firstHit`: one for each layer, or for `kMaxTrackHits`
/// layers that are spread from the first to the last.
QD_DEVICE TrackHits selectFitHits(const FollowedCandidate& candidate, const std::uint8_t* hitLayers, int firstHit) {
  const int layerCount = countLayers(candidate, hitLayers), fitCount = math::min(layerCount, int(kMaxTrackHits));
  TrackHits selected{-1, -1, -1, -1, -1, -1};
  int layer = 0, slot = 0;
  forEachLayer(candidate, hitLayers, [&](int i) {
    if (layer++ == slot * (layerCount - 1) / (fitCount - 1)) selected[slot++] = candidate.hits[i] - firstHit;
  });
  return selected;
}

class TrackFollower : public Producer {
 public:
  TrackFollower() { limits_.declare(); }

  void beginJob(const JobContext& job) override {
    const Rows<const Geometry> geometry = job[geometry_];
    linkCuts_ = parameters_.getLinkCuts(geometry);
    cuts_ = parameters_.getFollowingCuts(geometry);
  }

  void produce(Batch& batch) const override {
    // Initial capacity estimates, from events at pile-up 200.
    constexpr double kSeedsPerHit = 1, kFollowedPerHit = 0.5, kCandidatesPerHit = 0.2;
    constexpr unsigned kRoundCount = 8;
    const SearchInput input{batch[hits_], batch[geometry_], linkCuts_};
    const int hitCapacity = input.hits.capacity;
    const List<SeedHits> seeds(batch, "seeds", kSeedsPerHit * hitCapacity);
    std::optional<CandidateBuilder> builder;
    findTriplets(batch, input, limits_, batch[failures_], [&](const HitIndex& index, const List<Triplet>& triplets) {
      if (!builder) builder.emplace(makeBuilder(batch, index));
      selectSeeds(batch, *builder, triplets, seeds);
    });

    const List<OutwardCandidate> followed(batch, "followed seeds", kFollowedPerHit * hitCapacity);
    const Resolver resolver(batch,
                            List<FollowedCandidate>(batch, "complete candidates", kCandidatesPerHit * hitCapacity),
                            hitCapacity, {.fraction = parameters_.maxSharedFraction});
    buildCandidates(batch, builder.value(), seeds, followed, resolver);
    resolveAmbiguities(batch, resolver, kRoundCount);
    writeCandidates(batch, resolver);
  }

  CandidateBuilder makeBuilder(Batch& batch, const HitIndex& index) const {
    const View<const Hits> hits = batch[hits_];
    const Rows<const Geometry> geometry = batch[geometry_];

    return {.hits = hits.slice(0, 0, hits.capacity),
            .hitLayers = getHitLayers(batch),
            .properties = computeHitProperties(batch, hits, geometry, linkCuts_.layerCount, parameters_.alignmentError),
            .geometry = geometry,
            .layers = geometry->layers.data,
            .index = index,
            .cuts = cuts_};
  }

  static void selectSeeds(Batch& batch, const CandidateBuilder& builder, const List<Triplet>& triplets,
                          const List<SeedHits>& seeds) {
    forEach(batch, "select seeds", triplets, [=] QD_KERNEL(int item) {
      const Triplet triplet = triplets[item];
      const auto getRow = [&](int position) { return builder.index.points[position].getRow(); };
      const SeedHits seed{getRow(triplet.inner), getRow(triplet.middle), getRow(triplet.outer), triplet.event};
      seeds.pushIf(builder.isGoodSeed(builder.filterSeed(seed.inner, seed.middle, seed.outer)), seed);
    });
  }

  /// Fills the candidates and the priorities of `resolver` from `seeds`. `followed` is an empty list.
  void buildCandidates(Batch& batch, const CandidateBuilder& builder, const List<SeedHits>& seeds,
                       const List<OutwardCandidate>& followed, const Resolver& resolver) const {
    const EventRanges hits = batch[hits_];
    auto* bestAtHit = batch.zeroed<std::uint64_t>(hits.capacity);
    forEach(batch, "follow seeds", seeds, [=] QD_KERNEL(int item) {
      const auto [inner, middle, outer, event] = seeds[item];
      if (hits.hides(event)) return;
      auto [filter, score] = builder.filterSeed(inner, middle, outer);
      FollowedCandidate candidate{.event = event, .score = score, .hitCount = 3, .hits = {inner, middle, outer}};
      builder.follow(filter, builder.hitLayers[outer], Direction::outward, candidate, [] {});
      if (!(candidate.score > builder.cuts.minFollowedScore)) return;
      followed.push({candidate, filter});
      const std::uint64_t priority = computePriority(candidate, hits.offsets[event]);
      for (int i = 0; i < candidate.hitCount; ++i) atomic::max(bestAtHit[candidate.hits[i]], priority);
    });

    // Most candidates repeat a better one. Only those that are the best at one of their hits are completed.
    const auto isBestAtAnyHit = [=] QD_KERNEL(int item) {
      const FollowedCandidate& candidate = followed[item].candidate;
      const std::uint64_t priority = computePriority(candidate, hits.offsets[candidate.event]);
      bool isBest = false;
      for (int i = 0; i < candidate.hitCount; ++i) isBest |= bestAtHit[candidate.hits[i]] == priority;
      return isBest;
    };
    const List<int> distinct(batch, "distinct seeds", resolver.candidates.capacity());
    forEach(batch, "drop repeated seeds", followed,
            [=] QD_KERNEL(int item) { distinct.pushIf(isBestAtAnyHit(item), item); });
    forEach(batch, "complete candidates", distinct, [=] QD_KERNEL(int item) {
      const OutwardCandidate& outward = followed[distinct[item]];
      FollowedCandidate candidate = builder.completeCandidate(outward.candidate, outward.filter);
      if (!(candidate.score > builder.cuts.minScore) ||
          countLayers(candidate, builder.hitLayers) < builder.cuts.minLayers)
        return;
      sortHits(candidate, builder, outward.filter.cotTheta);
      resolver.add(candidate, hits.offsets[candidate.event]);
    });
  }

  /// Makes the outputs from the accepted candidates of `resolver`. Each has a hit that no better one has. They are
  /// ordered by the first such hit, which also merges equal candidates.
  void writeCandidates(Batch& batch, const Resolver& resolver) const {
    constexpr double kAcceptedPerHit = 0.05;
    const EventRanges hits = batch[hits_];
    const std::uint8_t* hitLayers = getHitLayers(batch);
    const List<FollowedCandidate> candidates = resolver.candidates;
    int* candidateAtHit = batch.zeroed<int>(hits.capacity);  // an index plus 1
    forEach(batch, "order candidates", candidates, [=] QD_KERNEL(int index) {
      if (!resolver.isAccepted(index)) return;
      const int* hit = candidates[index].hits.data();
      while (resolver.acceptedPriorities[*hit] != resolver.priorities[index]) ++hit;
      atomic::max(candidateAtHit[*hit], index + 1);
    });
    const auto hasCandidate = [=]
        QD_KERNEL(int event, int hit) { return candidateAtHit[hits.offsets[event] + hit] != 0; };
    selectRows(batch, candidates_, kAcceptedPerHit * hits.capacity, hits, hasCandidate,
               [=] QD_KERNEL(int event, int hit, const Rows<Candidates>& rows, int row) {
                 const int firstHit = hits.offsets[event];
                 rows->hits[row] = selectFitHits(candidates[candidateAtHit[firstHit + hit] - 1], hitLayers, firstHit);
                 rows->duplicate[row] = 0;
               });
    selectRows(batch, candidateHits_, kAcceptedPerHit * hits.capacity, hits, hasCandidate,
               [=] QD_KERNEL(int event, int hit, const Rows<CandidateHits>& rows, int row) {
                 const int firstHit = hits.offsets[event];
                 const FollowedCandidate& candidate = candidates[candidateAtHit[firstHit + hit] - 1];
                 for (int i = 0; i < kMaxListedHits; ++i)
                   rows->allHits[row][i] = i < candidate.hitCount ? candidate.hits[i] - firstHit : -1;
                 rows->hitCount[row] = std::uint8_t(candidate.hitCount);
                 rows->layerCount[row] = std::uint8_t(countLayers(candidate, hitLayers));
                 rows->logLikelihoodRatio[row] = quantiseScore(candidate.score);
               });
  }

 private:
  const std::uint8_t* getHitLayers(const Batch& batch) const { return batch[hitLayers_].slice(0, 0, 0)->layer.data; }

  LinkCuts linkCuts_;
  FollowingCuts cuts_{};

  Input<Hits> hits_{this};
  Input<HitLayers> hitLayers_{this};
  Condition<Geometry> geometry_{this};
  Output<Candidates> candidates_{this};
  Output<CandidateHits> candidateHits_{this};
  Failures failures_{this};
  FollowerParameters parameters_{this};
  TripletLimits limits_{this};
};

QUADRILLE_MODULE(TrackFollower,
                 "Builds seeds of three hits, follows them through all layers, and selects the best candidates.");

}  // namespace quadrille::pixel
