// Matching of reconstructed hits to simulated particles, by the rule in docs/validation.md.
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "quadrille/math.h"
#include "quadrille/module.h"
#include "quadrille/pixel/geometry.h"
#include "quadrille/pixel/truth.h"

namespace quadrille::pixel {
namespace {

/// An axis-aligned rectangle in the local x and y of a module, in cm.
struct Rectangle {
  bool overlaps(const Rectangle& other) const {
    const auto overlapsOnAxis = [&](int axis) {
      return std::abs(centre[axis] - other.centre[axis]) <= halfSize[axis] + other.halfSize[axis];
    };
    return overlapsOnAxis(1) && overlapsOnAxis(0);
  }

  std::array<float, 2> centre, halfSize;
};

/// Returns the extent of the cluster of the hit at `row`, enlarged by half a pixel on each side.
Rectangle getHitBounds(const Rows<const Hits>& hits, int row, const std::array<float, 2>& pitch) {
  const auto getHalfSize = [&](int eighths, int axis) { return (float(std::abs(eighths)) / 8 + 1) / 2 * pitch[axis]; };
  return {.centre = {hits->localX[row], hits->localY[row]},
          .halfSize = {getHalfSize(hits->sizeX[row], 0), getHalfSize(hits->sizeY[row], 1)}};
}

/// The true hits of one event, in one linked list for each module.
class TrueHitIndex {
 public:
  explicit TrueHitIndex(const Rows<const TrueHits>& trueHits)
      : trueHits_(trueHits), firstRows_(kMaxModuleCount + 1, kEnd), nextRows_(trueHits.size()) {
    for (int row = 0; row < trueHits.size(); ++row)
      nextRows_[row] = std::exchange(firstRows_[trueHits->module[row]], row);
  }

  /// Sets `matches` to the squared distance and the particle of each path through `module` that overlaps `bounds`, in
  /// ascending order.
  void findPaths(std::uint16_t module, const Rectangle& bounds, std::vector<std::pair<float, int>>& matches) const {
    matches.clear();
    for (int row = firstRows_[module]; row != kEnd; row = nextRows_[row]) {
      const Rectangle path{.centre = {trueHits_->localX[row], trueHits_->localY[row]},
                           .halfSize = {std::abs(trueHits_->pathX[row]) / 2, std::abs(trueHits_->pathY[row]) / 2}};
      if (!bounds.overlaps(path)) continue;
      matches.emplace_back(
          math::square(path.centre[0] - bounds.centre[0]) + math::square(path.centre[1] - bounds.centre[1]),
          trueHits_->particle[row]);
    }
    std::ranges::sort(matches);
  }

 private:
  static constexpr int kEnd = -1;

  Rows<const TrueHits> trueHits_;
  std::vector<int> firstRows_;  // by module
  std::vector<int> nextRows_;   // by row
};

}  // namespace

class HitMatcher : public HostProducer {
 public:
  bool acceptsAmbiguousInputs() const override { return true; }

  void produceEvent(Event& event) const override {
    const auto geometry = event[geometry_];
    const auto hits = event[hits_];
    const TrueHitIndex index(event[trueHits_]);
    std::vector<int> hitRows, particles;
    std::vector<std::pair<float, int>> paths;
    for (int hit = 0; hit < hits.size(); ++hit) {
      index.findPaths(hits->module[hit], getHitBounds(hits, hit, geometry->sensors[hits->module[hit]].pitch), paths);
      const auto first = std::ssize(particles);
      for (const auto& [distance2, particle] : paths) {
        // A looper can cross one module twice.
        if (std::find(particles.begin() + first, particles.end(), particle) == particles.end())
          particles.push_back(particle);
      }
      hitRows.resize(particles.size(), hit);
    }
    const auto owners = event.make(hitParticles_, int(particles.size()));
    std::ranges::copy(hitRows, owners->hit.data);
    std::ranges::copy(particles, owners->particle.data);
  }

 private:
  Condition<Geometry> geometry_{this};
  Input<Hits> hits_{this};
  Input<TrueHits> trueHits_{this};
  Output<HitParticles> hitParticles_{this};
};

QUADRILLE_MODULE(HitMatcher, "Assigns each hit to the simulated particles whose paths overlap its cluster.");

}  // namespace quadrille::pixel
