// The reconstructed and the true objects of one event, as the analysis reads them. Units are cm and GeV.
#pragma once

#include <array>
#include <optional>
#include <vector>

namespace quadrille::report {

inline constexpr int kTrackParameterCount = 5;
/// φ, tip, q/pT, cot θ and zip.
using TrackState = std::array<float, kTrackParameterCount>;

struct EventRecord {
  static constexpr int kNone = -1;

  struct Track {
    TrackState state, variance;
    float pt, eta;
    int hitCount;
    int vertex;    ///< An index into `vertices`, or `kNone`.
    int particle;  ///< The matched particle: an index into `particles`, or `kNone` for a fake.
    float score;   ///< Meaningful if `hasScores`.
  };
  struct Particle {
    TrackState state;
    float pt, eta;
    int collision;   ///< An index into `collisionZ`, or `kNone`.
    int layerCount;  ///< The number of layers that it crosses.
    bool isPrimary;
    bool isFromBottomHadron;
    std::optional<float> productionRadius;
  };
  struct Vertex {
    float z, zError;
    int collision;  ///< The matched collision: an index into `collisionZ`, or `kNone` for a fake.
  };

  /// If false, only the momenta of the particles are known.
  bool hasTrueOrigins() const { return !collisionZ.empty(); }
  /// Returns the number of collisions besides the hard scatter, or −1 if that is unknown.
  int getPileup() const { return int(collisionZ.size()) - 1; }

  std::vector<Track> tracks;
  bool hasScores = false;
  std::optional<std::vector<Vertex>> vertices;  ///< In the order of the reconstruction, if the tracks have any.

  std::vector<Particle> particles;
  std::vector<float> collisionZ;  ///< Index 0 is the hard scatter.
};

}  // namespace quadrille::report
