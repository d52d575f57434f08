// The last step of the link search: the cuts in x–y, on the triplets that are aligned in r–z.
#pragma once

#include "links.h"
#include "quadrille/pack.h"
#include "triplet_search.h"

namespace quadrille::pixel {

/// A pack of `CartesianHit`s.
struct CartesianHitPack : Point<Floats> {
  QD_DEVICE explicit CartesianHitPack(const std::array<Floats, 4>& members)
      : Point<Floats>{members[0], members[1], members[2]}, rowBits(members[3]) {}

  QD_DEVICE int getRow(Lane lane) const { return math::bitCast<int>(lane.get(rowBits)); }

  Floats rowBits;
};

/// The direction and distance from the inner to the outer hit, for a pack of doublets.
struct SegmentPack {
  QD_DEVICE SegmentPack(const Point<Floats>& from, const Point<Floats>& to) {
    const Floats x = to.x - from.x, y = to.y - from.y, z = to.z - from.z;
    length = math::sqrt(x * x + y * y + z * z);
    const Floats scale = Floats(1.0F) / length;
    direction = {x * scale, y * scale, z * scale};
  }

  QD_DEVICE Segment getSegment(Lane lane, int innerModule) const {
    return {{lane.get(direction.x), lane.get(direction.y), lane.get(direction.z)}, innerModule, lane.get(length)};
  }

  Point<Floats> direction;
  Floats length;
};

struct CircleCuts {
  float maxCurvature;
  std::array<float, 2> maxTip;  // from layer 0, from other layers
  int layer0ModuleCount;
};

/// Appends to `output` each of `triplets` that passes `passesCircleCuts`, with the references to its two doublets.
inline void applyCircleCuts(Batch& batch, const View<const Hits>& hits, const CircleCuts& cuts,
                            const List<CartesianHit>& points, const List<Triplet>& triplets, const Links& output) {
  const List<Link> links = output.list;
  const DoubletSet<Segment> doublets = output.doublets;
  const std::uint16_t* hitModules = hits.slice(0, 0, 0)->module.data;
  const float maxCurvature = cuts.maxCurvature;
  const int layer0ModuleCount = cuts.layer0ModuleCount;
  const std::array<float, 2> maxTip = cuts.maxTip;
  forEachPack(batch, "links", triplets, [=] QD_KERNEL(const Pack& pack) {
    const auto load = [&](int Triplet::* hitMember) {
      return CartesianHitPack(pack.loadFour([&](int entry) { return &points[triplets[entry].*hitMember]; }));
    };
    const CartesianHitPack inner = load(&Triplet::inner), middle = load(&Triplet::middle),
                           outer = load(&Triplet::outer);
    Floats laneMaxTip;
    pack.fill([&](int /*entry*/, Lane lane) {
      lane.set(laneMaxTip, maxTip[int(hitModules[inner.getRow(lane)] >= layer0ModuleCount)]);
    });

    const SegmentPack first(inner, middle), second(middle, outer);
    const auto isLink = passesCircleCuts<Floats>(inner, middle, outer, maxCurvature, laneMaxTip);
    pack.append(links.counter, isLink, [&](int linkIndex, int entry, Lane lane) {
      const Link link{inner.getRow(lane), middle.getRow(lane), outer.getRow(lane), triplets[entry].event};
      links[linkIndex] = link;
      doublets.addReference(Links::getInnerReference(linkIndex), link.inner,
                            first.getSegment(lane, hitModules[link.inner]));
      doublets.addReference(Links::getOuterReference(linkIndex), link.middle,
                            second.getSegment(lane, hitModules[link.middle]));
    });
  });
}

}  // namespace quadrille::pixel
