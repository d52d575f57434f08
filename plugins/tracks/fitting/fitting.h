// The kernel that fits the candidates of one hit count with either method, and applies the quality cuts.
#pragma once

#include "quadrille/pixel/geometry.h"
#include "selection/duplicate_rounds.h"
#include "track_state.h"

namespace quadrille::pixel {

struct alignas(8) QueuedCandidate {
  int row;       // of `Candidates`, within the batch
  int firstHit;  // the row in the batch of its event's first hit
};

/// The inputs and outputs of the fit kernels of one batch.
struct FitContext {
  /// Gathers one hit for each item of `pack`. `getHitRow(item)` is its row within the batch.
  template <class GetHitRow>
  QD_DEVICE FitHit<Floats> loadHit(const Pack& pack, GetHitRow getHitRow) const {
    const auto& hits = rounds.hits;
    const auto loadColumn = [&](const auto& column) {
      return pack.load([&](int item) { return column[getHitRow(item)]; });
    };
    const auto getModule = [&](int item) { return &geometry->modules[hits->module[getHitRow(item)]]; };
    static_assert(std::max(offsetof(ModuleGeometry, u), offsetof(ModuleGeometry, v)) + 4 * sizeof(float) <=
                  sizeof(ModuleGeometry));
    const std::array<Floats, 4> u = pack.loadFour([&](int item) { return &getModule(item)->u; }),
                                v = pack.loadFour([&](int item) { return &getModule(item)->v; });
    return {{loadColumn(hits->x), loadColumn(hits->y), loadColumn(hits->z)},
            {u[0], u[1], u[2]},
            {v[0], v[1], v[2]},
            loadColumn(hits->varX) * Floats(settings.hitVarianceScales[0]),
            loadColumn(hits->varY) * Floats(settings.hitVarianceScales[1])};
  }

  /// Fits the first `N` hits of the entries `pack` of `queue`, and adds the tracks that pass `cuts` to `rounds`.
  template <class Fit, int N>
  QD_DEVICE void fitPack(const Pack& pack, const List<QueuedCandidate>& queue) const {
    std::array<FitHit<Floats>, N> hits;
    for (int i = 0; i < N; ++i)
      hits[i] = loadHit(pack, [&](int item) { return queue[item].firstHit + candidates->hits[queue[item].row][i]; });

    const TrackState<Floats> state = Fit::template fit<Floats, N>(hits, settings);
    const CircleState<Floats>& circle = state.circle;
    const LineState<Floats>& line = state.line;
    const Floats inverseField(fieldSign / settings.field), qOverPt = circle.curvature * inverseField;
    const Floats pt = Floats(settings.field) / math::abs(circle.curvature), eta = math::asinh(line.cotTheta);
    const Floats chi2 = (circle.chi2 + line.chi2) / Floats(2.0F * N - 5);
    const std::array<Floats, 6> circleCovariance{circle.covariance(0, 0),
                                                 circle.covariance(0, 1),
                                                 circle.covariance(0, 2) * inverseField,
                                                 circle.covariance(1, 1),
                                                 circle.covariance(1, 2) * inverseField,
                                                 circle.covariance(2, 2) * inverseField * inverseField};
    const std::array<Floats, 3> lineCovariance{line.covariance(0, 0), line.covariance(0, 1), line.covariance(1, 1)};
    // The sum is finite only if all its terms are.
    Floats sumOfAll = circle.phi + qOverPt + pt + eta + chi2;
    for (const Floats& term : circleCovariance) sumOfAll += term;
    for (const Floats& term : lineCovariance) sumOfAll += term;

    // Rounding can make a variance negative if the hits' errors are orders of magnitude apart.
    const auto hasPositiveVariances = (circleCovariance[0] > 0.0F) & (circleCovariance[3] > 0.0F) &
                                      (circleCovariance[5] > 0.0F) & (lineCovariance[0] > 0.0F) &
                                      (lineCovariance[2] > 0.0F);
    const auto passes =
        cuts.passes(N, pt, circle.tip, line.zip, chi2) & math::isFinite(sumOfAll) & hasPositiveVariances;

    pack.eachWhere(passes, [&](int item, Lane lane) {
      const int track = claim(rounds.tracks.counter);
      if (track < 0) return;
      const QueuedCandidate queued = queue[item];
      rounds.addTrack(track, candidates->hits[queued.row], queued.firstHit, queued.row, lane.get(circle.tip));
      FitResult& fit = rounds.fits[track];
      fit.phi = lane.get(circle.phi);
      fit.tip = lane.get(circle.tip);
      fit.qOverPt = lane.get(qOverPt);
      fit.cotTheta = lane.get(line.cotTheta);
      fit.zip = lane.get(line.zip);
      fit.pt = lane.get(pt);
      fit.eta = lane.get(eta);
      fit.chi2 = lane.get(chi2);
      unrollLoop<6>([&](int i) { fit.circleCovariance[i] = lane.get(circleCovariance[i]); });
      unrollLoop<3>([&](int i) { fit.lineCovariance[i] = lane.get(lineCovariance[i]); });
    });
  }

  Rows<const Candidates> candidates;  // of the entire batch
  Rows<const Geometry> geometry;
  FitSettings settings;
  float fieldSign;  // −1 if the field points to −z, which reverses the charges
  TrackCuts cuts;
  DuplicateRounds rounds;
};

/// Launches `FitContext::fitPack` for all of `queue`, under the kernel name `name`.
template <class Fit, int N>
void fitQueue(Batch& batch, const char* name, const FitContext& context, const List<QueuedCandidate>& queue) {
  forEachPack(batch, name, queue, [=] QD_KERNEL(const Pack& pack) { context.fitPack<Fit, N>(pack, queue); });
}

/// Fits the first `hitCount` hits, from 3 to 6, of each candidate in `queue` with the method `Fit`.
template <class Fit>
void dispatchFit(Batch& batch, int hitCount, const FitContext& context, const List<QueuedCandidate>& queue) {
  if (hitCount == 3) fitQueue<Fit, 3>(batch, "fit 3 hits", context, queue);
  if (hitCount == 4) fitQueue<Fit, 4>(batch, "fit 4 hits", context, queue);
  if (hitCount == 5) fitQueue<Fit, 5>(batch, "fit 5 hits", context, queue);
  if (hitCount == 6) fitQueue<Fit, 6>(batch, "fit 6 hits", context, queue);
}

}  // namespace quadrille::pixel
