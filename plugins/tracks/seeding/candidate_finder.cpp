// The module that finds track candidates with a cellular automaton (Bocci et al., arXiv:2008.13461):
//
//   doublet    two hits on a pair of layers, compatible with a track from the beam region    link_rules.h
//   link       two doublets that share their middle hit, compatible with one helix           link_rules.h
//   fishbone   removes doublets that repeat a shorter one on an overlapping module           doublet_graph.h
//   candidate  a chain of linked doublets that cannot be extended outward                    chain_search.cpp
#include "chain_search.h"
#include "circle_cuts.h"
#include "setting_checks.h"

namespace quadrille::pixel {

class CandidateFinder : public Producer {
 public:
  CandidateFinder() {
    tripletLimits_.declare();
    chainLimits_.declare();
  }

  void beginJob(const JobContext& job) override {
    const Layers& layers = *job[geometry_]->layers;
    const std::vector<LayerPair> allPairs = linkParameters_.layerPairs.getPairs(layers);
    const std::vector<LayerPair> builtPairs = selectPairs(allPairs, linkParameters_.pairs, "pairs");
    chainCuts_ = {.minHits = chainParameters_.minHits, .maxSin2 = float(1 - chainParameters_.alignedCos2)};
    for (const LayerPair& pair : selectPairs(allPairs, chainParameters_.startingPairs, "starting_pairs"))
      chainCuts_.startingPairs.insert(pair);
    checkCandidateSettings(linkParameters_, allPairs, chainParameters_);
    linkCuts_ = LinkCuts(linkParameters_.getCommonCuts(layers), layers, builtPairs);
    circleCuts_ = {linkParameters_.maxCurvature, linkParameters_.maxTip, layers[0].endModule};
  }

  void produce(Batch& batch) const override {
    constexpr double kLinksPerHit = 0.6;  // at pile-up 50
    const SearchInput input{batch[hits_], batch[geometry_], linkCuts_};
    const Links links(batch, input.hits.capacity, kLinksPerHit * input.hits.capacity);
    findTriplets(batch, input, tripletLimits_, batch[failures_],
                 [&](const HitIndex& index, const List<Triplet>& triplets) {
                   applyCircleCuts(batch, input.hits, circleCuts_, index.points, triplets, links);
                 });
    findCandidates(batch, input.hits, input.geometry, links, chainCuts_, chainLimits_, batch[failures_], candidates_);
    if (batch.wants(doublets_)) findDoublets(batch, input, doublets_);
  }

 private:
  LinkCuts linkCuts_;
  CircleCuts circleCuts_{};
  ChainCuts chainCuts_{};

  Input<Hits> hits_{this};
  Condition<Geometry> geometry_{this};
  OptionalOutput<Doublets> doublets_{this};
  Output<Candidates> candidates_{this};
  Failures failures_{this};
  LinkParameters linkParameters_{this};
  ChainParameters chainParameters_{this};
  TripletLimits tripletLimits_{this};
  ChainLimits chainLimits_{this};
};

QUADRILLE_MODULE(CandidateFinder,
                 "Pairs hits into doublets, links the doublets, and builds track candidates from chains of links.");

}  // namespace quadrille::pixel
