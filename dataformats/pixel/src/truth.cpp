#include "quadrille/pixel/truth.h"

#include "quadrille/math.h"

namespace quadrille::pixel {

void setTrackParameters(const Rows<TrueParticles>& particles, int row, const ParticleState& state, float ptPerRadius) {
  constexpr float kMinPt = 1e-9F;  // GeV
  const auto [x, y, z] = state.position;
  const auto [px, py, pz] = state.momentum;
  const float pt = math::sqrt(px * px + py * py);
  if (pt < kMinPt) {
    for (float* column : {particles->phi.data, particles->tip.data, particles->qOverPt.data, particles->cotTheta.data,
                          particles->zip.data, particles->pt.data, particles->eta.data})
      column[row] = 0;
    return;
  }
  // In the frame of the direction at `state`, the beam is `behind` the particle and `toRight` of it.
  const float behind = (x * px + y * py) / pt, toRight = (y * px - x * py) / pt;
  const float curvature = -state.charge * ptPerRadius / pt;  // positive for an anticlockwise turn
  const float sine = -curvature * behind, cosine = 1 + curvature * toRight;
  const float arc = curvature == 0 ? -behind : math::atan2(sine, cosine) / curvature;
  particles->phi[row] = math::atan2(cosine * py + sine * px, cosine * px - sine * py);
  particles->tip[row] = -(2 * toRight + curvature * (x * x + y * y)) / (1 + math::sqrt(sine * sine + cosine * cosine));
  particles->qOverPt[row] = state.charge / pt;
  particles->cotTheta[row] = pz / pt;
  particles->zip[row] = z + arc * particles->cotTheta[row];
  particles->pt[row] = pt;
  particles->eta[row] = math::asinh(particles->cotTheta[row]);
}

}  // namespace quadrille::pixel
