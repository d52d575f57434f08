// The event display: the hits, tracks and vertices of one event as SVG.
#pragma once

#include <array>
#include <string>
#include <vector>

namespace quadrille::inspection {

/// The objects to draw. Positions are in cm, relative to the beam spot.
struct Scene {
  using Point = std::array<double, 3>;
  struct Track {
    double phi, tip, zip, pt;
    int vertex;             ///< An index into `vertices`, or −1.
    std::vector<int> hits;  ///< Indices into `Scene::hits`, innermost first.
    bool isFake = false;
  };

  std::string title;
  std::vector<Point> hits;
  std::vector<Track> tracks;
  std::vector<double> vertices;  ///< The z of each vertex. Index 0 is the leading vertex.
};

struct DisplayOptions {
  double minPt = 0;  ///< In GeV. Tracks below it are not drawn.
  bool coloursFakes = false;
};

/// Returns an SVG document with the x–y and r–z views of `scene`, and an enlarged view of the beam line. Throws an
/// `Error` if a track has no hits or a hit index that is out of range.
std::string drawScene(Scene scene, const DisplayOptions& options = {});

}  // namespace quadrille::inspection
