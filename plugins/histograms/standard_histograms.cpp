// A sink that writes the histogram file of pixeltrack-standalone.
#include <fmt/core.h>

#include <boost/histogram/axis/regular.hpp>
#include <boost/histogram/histogram.hpp>
#include <boost/histogram/make_histogram.hpp>
#include <cmath>
#include <filesystem>
#include <map>
#include <optional>
#include <sstream>

#include "quadrille/pending_file.h"
#include "quadrille/pixel/detector.h"
#include "quadrille/pixel/histogram_file.h"
#include "quadrille/pixel/products.h"

namespace quadrille::pixel {
namespace {

/// Single precision, so that an integer on a bin edge falls into the same bin as in pixeltrack-standalone.
using Axis = boost::histogram::axis::regular<float>;
using Histogram = decltype(boost::histogram::make_histogram_with(std::vector<std::int64_t>(), Axis()));

struct Binning {
  const char* name;
  unsigned binCount;
  float min, max;
};

// clang-format off
constexpr Binning kBinnings[] = {
    {"digi_n", 100, 0, 1e5}, {"digi_adc", 250, 0, 5e4}, {"module_n", 100, 1500, 2000},
    {"cluster_n", 200, 5000, 25000}, {"cluster_per_module_n", 110, 0, 110},
    {"hit_n", 200, 5000, 25000}, {"hit_charge", 400, 0, 4e6}, {"hit_sizex", 800, 0, 800}, {"hit_sizey", 800, 0, 800},
    {"hit_lx", 200, -1, 1}, {"hit_ly", 800, -4, 4}, {"hit_lex", 100, 0, 5e-5}, {"hit_ley", 100, 0, 1e-4},
    {"hit_gx", 200, -20, 20}, {"hit_gy", 200, -20, 20}, {"hit_gz", 600, -60, 60}, {"hit_gr", 200, 0, 20},
    {"track_n", 150, 0, 15000}, {"track_nhits", 3, 3, 6}, {"track_quality", 6, 0, 6}, {"track_chi2", 100, 0, 40},
    {"track_pt", 400, 0, 400}, {"track_eta", 100, -3, 3}, {"track_phi", 100, -3.15, 3.15},
    {"track_tip", 100, -1, 1}, {"track_tip_zoom", 100, -0.05, 0.05},
    {"track_zip", 100, -15, 15}, {"track_zip_zoom", 100, -0.1, 0.1},
    {"vertex_n", 60, 0, 60}, {"vertex_z", 100, -15, 15}, {"vertex_chi2", 100, 0, 40}, {"vertex_ndof", 170, 0, 170},
    {"vertex_pt2", 100, 0, 4000}};
// clang-format on

/// Hashes what all shards of one run share: the settings, except for the shard and the output paths, and the inputs.
std::uint64_t hashRun(const JobContext& job) {
  std::uint64_t hash = hashText(0, job.dataDirectory);
  std::istringstream config(job.config);
  for (std::string line; std::getline(config, line);) {
    if (!line.starts_with("shard = ") && !line.starts_with("file = ")) hash = hashText(hash, line);
  }
  for (const std::string& path : job.source->files(job)) {
    std::error_code error;
    hash = hashText(hash, fmt::format("{} {}", path, std::filesystem::file_size(path, error)));
  }
  return hash;
}

}  // namespace

class StandardHistograms : public Sink {
 public:
  void beginJob(const JobContext& job) override {
    for (const Binning& binning : kBinnings) {
      const Axis axis(binning.binCount, binning.min, binning.max);
      histograms_.emplace(binning.name, boost::histogram::make_histogram_with(std::vector<std::int64_t>(), axis));
    }
    const std::string infix = job.shardName.empty() ? "" : "." + job.shardName;
    const std::string path = path_->empty() ? fmt::format("histograms_{}{}.txt", job.backend, infix) : *path_;
    // pixeltrack-standalone's command line has no --force and must be repeatable, so an existing histogram file is
    // replaced. The exception is a shard with an explicit `file`, because that file may belong to another shard.
    JobContext fileContext = job;
    fileContext.replaceFiles = job.replaceFiles || (isHistogramFile(path) && (job.shardName.empty() || path_->empty()));
    file_.emplace(path, fileContext);
    if (!job.shardName.empty()) runHistogramName_ = fmt::format("{}{:016x}", kRunHistogramPrefix, hashRun(job));
  }

  void consume(const Event& event) override {
    ++eventCount_;
    if (event.status() != 0) return;
    fillDigis(event[digis_]);
    fillHits(event[hits_], *event[digis_]->modules);
    fillTracks(event[tracks_]);
    fillVertices(event[vertices_]);
  }

  std::string endJob() override {
    file_->publishText(formatText());
    return fmt::format("Wrote {}.\n", file_->name());
  }

  std::string endEarly(const std::string& /*cause*/) override {
    if (eventCount_ == 0) return {};
    file_->writeText([&](std::ostream& file) { file << formatText(); });
    return file_->publishIncomplete(eventCount_);
  }

 private:
  std::string formatText() const {
    TextHistograms texts;
    for (const auto& [name, histogram] : histograms_) {
      const Axis& axis = histogram.axis();
      texts[name] = {axis.value(0), axis.value(axis.size()), {histogram.begin(), histogram.end()}};
    }
    if (!runHistogramName_.empty()) texts[runHistogramName_] = {0, 1, {0, 0, 0}};
    return formatHistograms(texts);
  }
  template <class GetValue>
  void fill(const char* name, int entryCount, GetValue getValue) {
    Histogram& histogram = histograms_.at(name);
    for (int entry = 0; entry < entryCount; ++entry) histogram(float(getValue(entry)));
  }
  template <class Table, class Column>
  void fill(const char* name, const Rows<Table>& rows, const Column& column) {
    fill(name, rows.size(), [&](int row) { return column[row]; });
  }
  void fillCount(const char* name, int count) { histograms_.at(name)(float(count)); }

  void fillDigis(const Rows<const Digis>& digis) {
    fillCount("digi_n", *digis->words);
    fillCount("module_n", *digis->modules);
    fill("digi_adc", *digis->words, [&](int word) { return word < digis.size() ? digis->charge[word] : 0; });
  }

  /// There is one hit per cluster. `moduleCount` is the number of modules with a digi.
  void fillHits(const Rows<const Hits>& hits, int moduleCount) {
    fillCount("cluster_n", hits.size());
    fillCount("hit_n", hits.size());
    // Like pixeltrack-standalone, this fills modules [0, `moduleCount`), which need not be the modules with digis.
    std::vector<int> hitCountByModule(kModuleCount);
    for (int row = 0; row < hits.size(); ++row) ++hitCountByModule.at(hits->module[row]);
    fill("cluster_per_module_n", moduleCount, [&](int module) { return hitCountByModule[module]; });
    fill("hit_charge", hits, hits->charge);
    fill("hit_sizex", hits, hits->sizeX);
    fill("hit_sizey", hits, hits->sizeY);
    fill("hit_lx", hits, hits->localX);
    fill("hit_ly", hits, hits->localY);
    fill("hit_lex", hits, hits->varX);
    fill("hit_ley", hits, hits->varY);
    fill("hit_gx", hits, hits->x);
    fill("hit_gy", hits, hits->y);
    fill("hit_gz", hits, hits->z);
    fill("hit_gr", hits.size(), [&](int i) { return std::sqrt(hits->x[i] * hits->x[i] + hits->y[i] * hits->y[i]); });
  }

  void fillTracks(const Rows<const Tracks>& tracks) {
    constexpr int kAcceptedQuality = 2;
    fillCount("track_n", tracks.size());
    fill("track_nhits", tracks.size(), [&](int row) { return countHits(tracks->hits[row]); });
    fill("track_quality", tracks.size(), [](int) { return kAcceptedQuality; });
    fill("track_chi2", tracks, tracks->chi2);
    fill("track_pt", tracks, tracks->pt);
    fill("track_eta", tracks, tracks->eta);
    fill("track_phi", tracks, tracks->phi);
    for (const char* name : {"track_tip", "track_tip_zoom"}) fill(name, tracks, tracks->tip);
    for (const char* name : {"track_zip", "track_zip_zoom"}) fill(name, tracks, tracks->zip);
  }

  void fillVertices(const Rows<const Vertices>& vertices) {
    fillCount("vertex_n", vertices.size());
    fill("vertex_z", vertices, vertices->z);
    fill("vertex_chi2", vertices, vertices->chi2);
    fill("vertex_ndof", vertices, vertices->ndof);
    fill("vertex_pt2", vertices, vertices->sumPt2);
  }

  Input<Digis> digis_{this};
  Input<Hits> hits_{this};
  Input<Tracks> tracks_{this};
  Input<Vertices> vertices_{this};
  Path path_{this, "file", "",
             "the output path; if empty, histograms_BACKEND.txt, or histograms_BACKEND.shardKofN.txt for a shard"};
  std::int64_t eventCount_ = 0;
  std::string runHistogramName_;  // empty unless the job is a shard

  std::map<std::string, Histogram> histograms_;
  std::optional<PendingFile> file_;
};

QUADRILLE_MODULE(StandardHistograms, "Writes the 33 histograms of pixeltrack-standalone as text.");

}  // namespace quadrille::pixel
