/// @file
/// The tables of the pixel reconstruction.
///
/// The row order depends only on the event's content. Where a table's comment states the order, the next stage relies
/// on it. Row indices are relative to the event.
#pragma once

#include <array>
#include <cstdint>

#include "quadrille/pixel/storage_rules.h"
#include "quadrille/table.h"

namespace quadrille::pixel {

/// The bytes of each event, as a raw file stores them.
struct RawBytes {
  static constexpr auto kName = "raw_bytes";
  static constexpr auto kStorageRules = getStorageRules;
  Column<std::uint8_t, "bytes"> bytes;
};

/// The byte range of each FED's data in `RawBytes`.
struct Fragments {
  static constexpr auto kName = "fragments";
  using RefersTo = RawBytes;
  /// The event's index in the input, which is the same in every repetition of the input.
  EventColumn<std::int64_t, "index"> index;
  Column<std::uint32_t, "fed"> fed;
  Column<int, "start", "bytes"> start;
  Column<int, "size", "bytes"> size;
};

/// Unpacking errors, sorted by FED, code and word.
struct Errors {
  static constexpr auto kName = "errors";
  Column<std::uint16_t, "fed"> fed;
  Column<std::uint16_t, "code"> code;
  Column<std::uint32_t, "word"> word;
};

/// Pixels with a charge, sorted by module, column and row. No pixel occurs twice.
struct Digis {
  static constexpr auto kName = "digis";
  static constexpr auto kStorageRules = getStorageRules;
  /// The most frequent event number in the headers of the error-free fragments, or 0 if there is no such fragment.
  EventColumn<std::uint32_t, "number"> number;
  /// The number of payload words, including filler words.
  EventColumn<int, "words"> words;
  /// The number of modules with at least one digi.
  EventColumn<int, "modules"> modules;
  Column<std::uint16_t, "module"> module;
  Column<std::uint16_t, "column"> column;
  Column<std::uint16_t, "row"> row;
  Column<std::uint32_t, "charge", "electrons"> charge;
};

/// The id of the hit that the input assigns each digi to, or −1 if it assigns none.
struct DigiIds {
  static constexpr auto kName = "digi_ids";
  using Extends = Digis;
  Column<std::int64_t, "hit_id"> hitId;
};

/// What identifies an event independently of its file, as in `Digis`. An output file stores them in `events`.
struct EventIdentity {
  static constexpr auto kName = "event_identity";
  EventColumn<std::uint32_t, "number"> number;
  EventColumn<int, "words"> words;
};

/// Connected pixels, in the order of each cluster's first digi. Pairs are (row, column), which is (local x, local y).
struct Clusters {
  static constexpr auto kName = "clusters";
  Column<std::uint16_t, "module"> module;
  Column<std::int64_t, "charge", "electrons"> charge;
  Column<std::array<std::uint16_t, 2>, "low"> low;
  Column<std::array<std::uint16_t, 2>, "high"> high;
  Column<std::array<std::uint32_t, 2>, "charge_at_low", "electrons"> chargeAtLow;
  Column<std::array<std::uint32_t, 2>, "charge_at_high", "electrons"> chargeAtHigh;
};

/// One row per digi: its row of `Clusters`, or −1 if its cluster was rejected.
struct DigiClusters {
  static constexpr auto kName = "digi_clusters";
  using RefersTo = Clusters;
  Column<int, "cluster"> cluster;
};

/// Sorted by module. Hits that are made from `Clusters` have the same rows. Global positions are relative to the beam
/// spot.
struct Hits {
  static constexpr auto kName = "hits";
  static constexpr auto kStorageRules = getStorageRules;
  Column<std::uint16_t, "module"> module;
  Column<std::int64_t, "charge", "electrons"> charge;
  /// Negative for a cluster at the module's edge, and 0 if the cluster is unknown.
  Column<std::int16_t, "size_x", "pixels/8"> sizeX;
  Column<std::int16_t, "size_y", "pixels/8"> sizeY;
  Column<float, "local_x", "cm"> localX;
  Column<float, "local_y", "cm"> localY;
  Column<float, "var_x", "cm^2"> varX;
  Column<float, "var_y", "cm^2"> varY;
  Column<float, "x", "cm"> x;
  Column<float, "y", "cm"> y;
  Column<float, "z", "cm"> z;
};

/// The index of each hit's layer in `Geometry::layers`.
struct HitLayers {
  static constexpr auto kName = "hit_layers";
  using Extends = Hits;
  Column<std::uint8_t, "layer"> layer;
};

/// The id of each hit in the input.
struct HitIds {
  static constexpr auto kName = "hit_ids";
  using Extends = Hits;
  Column<std::int64_t, "hit_id"> hitId;
};

/// Pairs of row indices of `Hits`, sorted by `inner` and then by `outer`.
struct Doublets {
  static constexpr auto kName = "doublets";
  using RefersTo = Hits;
  Column<int, "inner"> inner;
  Column<int, "outer"> outer;
};

/// The range of the hit count of a fit. A longer track is fitted with `kMaxTrackHits` of its hits.
inline constexpr int kMinTrackHits = 3, kMaxTrackHits = 6;
/// The maximum hit count of a track in `TrackHitList`.
inline constexpr int kMaxListedHits = 32;

/// Row indices of `Hits`, from the innermost to the outermost, padded with −1.
using TrackHits = std::array<int, kMaxTrackHits>;

/// Returns the number of entries of `hits` that are not padding. Requires at least `kMinTrackHits` such entries.
QD_PORTABLE int countHits(const TrackHits& hits) {
  return kMinTrackHits + int(hits[3] >= 0) + int(hits[4] >= 0) + int(hits[5] >= 0);
}

/// Track candidates, with the hits to fit.
struct Candidates {
  static constexpr auto kName = "candidates";
  static constexpr auto kStorageRules = getStorageRules;
  using RefersTo = Hits;
  Column<TrackHits, "hits"> hits;
  /// 1 if the candidate shares a doublet with a longer candidate.
  Column<std::uint8_t, "duplicate"> duplicate;
};

/// All hits of each candidate that was found by following.
struct CandidateHits {
  static constexpr auto kName = "candidate_hits";
  using Extends = Candidates;
  /// `hitCount` row indices of `Hits`, from the innermost to the outermost, padded with −1.
  Column<std::array<int, kMaxListedHits>, "all_hits"> allHits;
  Column<std::uint8_t, "hit_count"> hitCount;
  Column<std::uint8_t, "layer_count"> layerCount;
  /// The logarithm of the likelihood ratio of a track to a random combination of hits.
  Column<float, "log_likelihood_ratio"> logLikelihoodRatio;
};

/// The covariance matrix of (phi, tip, q/pT, cot θ, zip): its upper triangle in row-major order.
using TrackCovariance = std::array<float, 15>;
/// The index of the variance of zip in a `TrackCovariance`.
inline constexpr int kZipVariance = 14;
/// The indices of all five variances.
inline constexpr std::array kVarianceIndices{0, 5, 9, 12, kZipVariance};

/// The accepted tracks, in the order of their candidates.
struct Tracks {
  static constexpr auto kName = "tracks";
  static constexpr auto kStorageRules = getStorageRules;
  using RefersTo = Hits;
  Column<TrackHits, "hits"> hits;
  Column<float, "phi", "rad"> phi;
  Column<float, "tip", "cm"> tip;
  Column<float, "q_over_pt", "1/GeV"> qOverPt;
  Column<float, "cot_theta"> cotTheta;
  Column<float, "zip", "cm"> zip;
  Column<TrackCovariance, "covariance"> covariance;
  Column<float, "pt", "GeV"> pt;
  Column<float, "eta"> eta;
  Column<float, "chi2"> chi2;  // per degree of freedom
};

/// Every hit of every track, sorted by track and then from the innermost to the outermost.
struct TrackHitList {
  static constexpr auto kName = "track_hits";
  static constexpr auto kStorageRules = getStorageRules;
  using RefersTo = Hits;
  Column<int, "track"> track;  // a row of `Tracks`
  Column<int, "hit"> hit;
};

/// The number of rows of each track in `TrackHitList`, and the number of layers that they are on.
struct TrackLengths {
  static constexpr auto kName = "track_lengths";
  using Extends = Tracks;
  Column<std::uint8_t, "hit_count"> hitCount;
  Column<std::uint8_t, "layer_count"> layerCount;
};

/// The estimated probability that each track is real, from 0 to 1.
struct TrackScores {
  static constexpr auto kName = "track_scores";
  using Extends = Tracks;
  Column<float, "score"> score;
};

/// For each track, the row index of its vertex in `Vertices`, or −1 if it has none.
struct TrackVertices {
  static constexpr auto kName = "track_vertices";
  using Extends = Tracks;
  Column<int, "vertex"> vertex;
};

/// Primary vertices, sorted by descending `sumPt2`.
struct Vertices {
  static constexpr auto kName = "vertices";
  Column<float, "z", "cm"> z;
  Column<float, "z_error", "cm"> zError;
  Column<float, "chi2"> chi2;
  Column<int, "ndof"> ndof;
  Column<float, "sum_pt2", "GeV^2"> sumPt2;
};

}  // namespace quadrille::pixel
