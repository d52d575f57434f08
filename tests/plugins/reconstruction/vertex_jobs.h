// Runs the vertex finder on constructed tracks. Lengths are in µm.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "quadrille/module_test.h"
#include "quadrille/pixel/products.h"

namespace quadrille::testing {

inline constexpr double kCmPerMicron = 1e-4;

struct InputTrack {
  double z, sigma = 50;
  float pt = 1;
  bool isTriplet = false;
  double tip = 0;  // its error is `sigma`
};

struct OutputVertex {
  double z, zError, chi2;
  int ndof;
  double sumPt2;

  bool operator==(const OutputVertex&) const = default;
};

/// Each track's vertex, or −1. Vertices are ordered by descending Σ pT², and on a tie by their lowest track.
using Assignments = std::vector<int>;

struct VertexResult {
  Assignments assignments;
  std::vector<OutputVertex> vertices;
};

inline VertexResult runVertexFinder(const std::vector<InputTrack>& tracks, const std::vector<std::string>& settings) {
  using namespace pixel;
  constexpr int kTipVariance = 5;
  ModuleTest test("vertices/VertexFinder", settings);
  const Rows<Tracks> rows = test.give<Tracks>({int(tracks.size())})[0];
  for (int row = 0; row < rows.size(); ++row) {
    const InputTrack& track = tracks[row];
    rows->hits[row] = {0, 1, 2, track.isTriplet ? -1 : 3, -1, -1};
    rows->zip[row] = float(track.z * kCmPerMicron);
    rows->covariance[row][kZipVariance] = float(std::pow(track.sigma * kCmPerMicron, 2));
    rows->pt[row] = track.pt;
    rows->cotTheta[row] = 0;
    rows->tip[row] = float(track.tip * kCmPerMicron);
    rows->covariance[row][kTipVariance] = rows->covariance[row][kZipVariance];
  }
  test.run();

  VertexResult result;
  const auto assignments = test.output<TrackVertices>()[0];
  result.assignments.assign(assignments->vertex.data, assignments->vertex.data + assignments.size());
  const auto vertices = test.output<Vertices>()[0];
  for (int row = 0; row < vertices.size(); ++row) {
    result.vertices.push_back({.z = vertices->z[row] / kCmPerMicron,
                               .zError = vertices->zError[row] / kCmPerMicron,
                               .chi2 = vertices->chi2[row],
                               .ndof = vertices->ndof[row],
                               .sumPt2 = vertices->sumPt2[row]});
  }
  return result;
}

}  // namespace quadrille::testing
