// Matching of reconstructed tracks to particles, by the rules in docs/validation.md.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <vector>

#include "quadrille/module.h"
#include "quadrille/pixel/truth.h"

namespace quadrille::pixel {

class TrackMatcher : public HostProducer {
 public:
  bool acceptsAmbiguousInputs() const override { return true; }

  void produceEvent(Event& event) const override {
    const auto owners = event[hitParticles_];
    const int hitCount = event[hits_].size();
    std::vector<int> firstOwners(hitCount + 1), hitCountByParticle;
    for (int row = 0; row < owners.size(); ++row) {
      ++firstOwners.at(owners->hit[row] + 1);
      hitCountByParticle.resize(std::max<std::size_t>(hitCountByParticle.size(), owners->particle[row] + 1));
      ++hitCountByParticle.at(owners->particle[row]);
    }
    std::partial_sum(firstOwners.begin(), firstOwners.end(), firstOwners.begin());

    const std::vector<std::vector<int>> tracks = listHits(event, event[tracks_]);
    const auto matches = event.make(trackTruth_, int(tracks.size()));
    std::vector<bool> isMatched(hitCountByParticle.size());
    for (int track = 0; track < matches.size(); ++track) {
      std::map<int, int> sharedCountByParticle;
      for (const int hit : tracks[track]) {
        if (hit < 0 || hit >= hitCount)
          throw Error(fmt::format("track {} has the hit index {}, expected one in [0, {})", track, hit, hitCount));
        for (int row = firstOwners[hit]; row < firstOwners[hit + 1]; ++row)
          ++sharedCountByParticle[owners->particle[row]];
      }
      matches->particle[track] = kNoParticle;
      if (sharedCountByParticle.empty()) continue;
      const auto [particle, sharedCount] =
          *std::ranges::max_element(sharedCountByParticle, {}, &std::pair<const int, int>::second);
      const auto trackHitCount = int(tracks[track].size());
      const bool isMatch =
          rule_ == Rule::purity
              ? sharedCount > *minPurity_ * trackHitCount
              : 2 * sharedCount > std::max(trackHitCount, hitCountByParticle[particle]) && !isMatched[particle];
      if (!isMatch) continue;
      matches->particle[track] = particle;
      isMatched[particle] = true;
    }
  }

 private:
  enum class Rule { purity, doubleMajority };
  static constexpr int kNoParticle = -1;

  /// Returns the hits of each of `tracks`, which are those of `event`.
  virtual std::vector<std::vector<int>> listHits(const Event& /*event*/, const Rows<const Tracks>& tracks) const {
    std::vector<std::vector<int>> lists(tracks.size());
    for (int row = 0; row < tracks.size(); ++row)
      lists[row].assign(tracks->hits[row].begin(), tracks->hits[row].begin() + countHits(tracks->hits[row]));
    return lists;
  }

  HeaderInput<Hits> hits_{this};
  Input<Tracks> tracks_{this};
  Input<HitParticles> hitParticles_{this};
  Output<TrackTruth> trackTruth_{this};
  Choice<Rule> rule_{this,
                     "rule",
                     {"purity", "double_majority"},
                     "purity: see min_purity. double_majority: track and particle each have more than half of the "
                     "other's hits, and the particle matches no earlier track"};
  Parameter<double> minPurity_{this, "min_purity", 0.75,
                               "for the rule purity: a particle must own more than this fraction of a track's hits",
                               between(0, 1)};
};

class LongTrackMatcher : public TrackMatcher {
  std::vector<std::vector<int>> listHits(const Event& event, const Rows<const Tracks>& tracks) const override {
    const auto trackHits = event[trackHits_];
    std::vector<std::vector<int>> lists(tracks.size());
    for (int row = 0; row < trackHits.size(); ++row) lists.at(trackHits->track[row]).push_back(trackHits->hit[row]);
    return lists;
  }

  Input<TrackHitList> trackHits_{this};
};

QUADRILLE_MODULE(TrackMatcher, "Matches each track to a particle, by the hits of its fit.");
QUADRILLE_MODULE(LongTrackMatcher, "Matches each track to a particle, by all of its hits in track_hits.");

}  // namespace quadrille::pixel
