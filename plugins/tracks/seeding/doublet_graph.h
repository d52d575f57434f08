// The graph of doublets and links, the fishbone, and the depth-first search for chains.
#pragma once

#include "links.h"

namespace quadrille::pixel {

/// A directed graph whose nodes are the linked doublets. Each link is an edge from its inner to its outer doublet.
struct DoubletGraph {
  struct alignas(8) Node {
    int firstEdge;       // the index of an outgoing link plus 1, or 0 if there is none
    int maxChainLength;  // the hit count of the longest candidate through this doublet, or `kKilled`
  };
  static constexpr int kKilled = -1;

  struct alignas(16) Edge {
    int from;  // a doublet, as is `to`
    int next;  // the next edge with the same `from`, encoded as `Node::firstEdge`
    int to;
    int outerHit;
  };

  /// A candidate's first `Size` hits, and its doublets.
  template <int Size>
  struct Chain {
    std::array<int, Size> hits;
    std::array<int, Size - 1> doublets;
  };

  DoubletGraph(Batch& batch, const Links& input)
      : links(input.list),
        doublets(input.doublets),
        nodes(batch.zeroed<Node>(2 * std::size_t(links.capacity()) + 1)),
        edges(batch.scratch<Edge>(links.capacity())) {}

  /// Returns whether two doublets with a common outer hit start on different modules, and enclose an angle with
  /// sin² ≤ `maxSin2`. The sine follows from the chord between the unit vectors: unlike the cosine, it is accurate for
  /// a small angle.
  QD_DEVICE static bool areAligned(const Segment& first, const Segment& second, float maxSin2) {
    const auto &a = first.direction, &b = second.direction;
    const float x = a.x - b.x, y = a.y - b.y, z = a.z - b.z;
    const float chord2 = math::fma(x, x, math::fma(y, y, z * z)), sin2 = chord2 * math::fma(chord2, -0.25F, 1.0F);
    return (sin2 <= maxSin2) & (first.innerModule != second.innerModule);
  }

  /// Starts the lookup of the inner or outer doublet of `link`. A bucket contains the doublets that end at one hit.
  QD_DEVICE DoubletLookup beginLookup(int link, bool isOuter) const {
    return isOuter ? doublets.beginLookup(Links::getOuterReference(link), links[link].outer)
                   : doublets.beginLookup(Links::getInnerReference(link), links[link].middle);
  }

  /// Advances `lookup`, and applies the *fishbone*. A particle that crosses two overlapping modules of a layer leaves
  /// two hits, and so two aligned doublets to its next hit. The longer one is killed, even by a killed doublet.
  ///
  /// The result does not depend on the order of the lookups. All doublets of a bucket are compared with each other, and
  /// only the node of a doublet's first reference is ever read. A later reference has the same bits, so it kills no
  /// further doublet.
  QD_DEVICE void advanceLookup(DoubletLookup& lookup, float maxSin2, bool mayBranch) const {
    const Segment segment = doublets[lookup.reference];
    doublets.advanceLookup(lookup, mayBranch, [&](int other, const Segment& otherSegment) {
      const bool isAligned = areAligned(segment, otherSegment, maxSin2);
      if (mayBranch && !isAligned) return;
      const int longer = segment.length > otherSegment.length ? lookup.reference : other;
      atomic::storeIf(isAligned & (math::bitCast<int>(segment.length) != math::bitCast<int>(otherSegment.length)),
                      nodes[longer].maxChainLength, kKilled);
    });
  }

  /// Sets the end of an edge that `reference` stands for to `doublet`, the result of its lookup.
  QD_DEVICE void connect(int reference, int doublet) const {
    const int link = Links::getLinkIndex(reference);
    if (reference == Links::getOuterReference(link)) {
      edges[link].to = doublet;
      edges[link].outerHit = links[link].outer;
    } else {
      edges[link].from = doublet;
      edges[link].next = atomic::exchange(nodes[doublet].firstEdge, link + 1);
    }
  }

  QD_DEVICE bool isKilled(int doublet) const { return nodes[doublet].maxChainLength == kKilled; }

  QD_DEVICE bool isAlive(int link) const { return !isKilled(edges[link].from) & !isKilled(edges[link].to); }

  /// Calls `visit(chain)` for each chain of doublets that starts with link `linkIndex`, contains no killed doublet and
  /// cannot be extended outward. Stops when `visit` returns false. Requires `isAlive(linkIndex)`.
  template <class Visit>
  QD_DEVICE void forEachChain(int linkIndex, Visit visit) const {
    const Link link = links[linkIndex];
    const Edge edge = edges[linkIndex];
    extendChain(Chain<3>{{link.inner, link.middle, link.outer}, {edge.from, edge.to}}, visit);
  }

  /// The recursion of the search. Returns false if `visit` did. `checkCandidateSettings` ensures that no chain has more
  /// than `kMaxTrackHits` hits.
  template <int Size, class Visit>
  QD_DEVICE bool extendChain(const Chain<Size>& chain, Visit& visit) const {
    bool isExtended = false;
    if constexpr (Size < kMaxTrackHits) {
      for (int id = nodes[chain.doublets.back()].firstEdge; id != 0; id = edges[id - 1].next) {
        const Edge edge = edges[id - 1];
        if (isKilled(edge.to)) continue;
        isExtended = true;
        if (!extendChain(
                Chain<Size + 1>{appendElement(chain.hits, edge.outerHit), appendElement(chain.doublets, edge.to)},
                visit))
          return false;
      }
    }
    return isExtended || visit(chain);
  }

  template <std::size_t Size>
  QD_DEVICE static std::array<int, Size + 1> appendElement(const std::array<int, Size>& list, int last) {
    std::array<int, Size + 1> longer{};
    for (std::size_t i = 0; i < Size; ++i) longer[i] = list[i];
    longer[Size] = last;
    return longer;
  }

  List<Link> links;
  DoubletSet<Segment> doublets;
  Node* nodes;  // by doublet
  Edge* edges;  // by link
};

}  // namespace quadrille::pixel
