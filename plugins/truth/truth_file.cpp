// The writer and the reader of truth.h5, which docs/simulation.md describes. They are separate from the simulation
// plugin, so that it does not depend on HDF5.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "quadrille/hdf5/origin.h"
#include "quadrille/hdf5/table_group.h"
#include "quadrille/module.h"
#include "quadrille/pending_file.h"
#include "quadrille/pixel/data_directory.h"
#include "quadrille/pixel/products.h"
#include "quadrille/pixel/truth.h"

namespace quadrille::pixel {

namespace {

using hdf5::TableGroup;

constexpr auto kVersionAttribute = "format_version";
constexpr int kFormatVersion = 1;

struct TruthFile {
  template <class GetGroup>
  TruthFile(hdf5::File openedFile, GetGroup getGroup)
      : file(std::move(openedFile)),
        vertices(getGroup(file, tableType<TrueVertices>())),
        particles(getGroup(file, tableType<TrueParticles>())),
        hits(getGroup(file, tableType<TrueHits>())) {}

  hdf5::File file;
  TableGroup vertices, particles, hits;
  std::optional<TableGroup> origins;  // a file may lack it
};

bool areIndicesBelow(const int* rows, int count, int limit) {
  return std::all_of(rows, rows + count, [=](int row) { return row >= 0 && row < limit; });
}

}  // namespace

class Writer : public Sink {
 public:
  void beginJob(const JobContext& job) override {
    if (path_->empty()) throw ConfigurationError("the parameter 'file' is empty, expected the path to write");
    pendingFile_.emplace(path_, job);
    truth_.emplace(hdf5::File::overwrite(pendingFile_->path(), pendingFile_->name()), TableGroup::create);
    truth_->origins = TableGroup::create(truth_->file, tableType<TrueOrigins>());
    truth_->file.setAttribute(kVersionAttribute, kFormatVersion);
    truth_->file.setAttribute(hdf5::kDescriptionAttribute, *description_);
  }

  void consume(const Event& event) override {
    const auto lock = hdf5::lockLibrary();
    const auto appendTable = [](TableGroup& group, const auto& rows) {
      group.append(TableGroup::getColumnPointers(rows), rows.size());
    };
    appendTable(truth_->vertices, event[vertices_]);
    appendTable(truth_->particles, event[particles_]);
    appendTable(truth_->hits, event[hits_]);
    appendTable(*truth_->origins, event[origins_]);
  }

  std::string endJob() override {
    truth_->file.flush();
    truth_.reset();
    pendingFile_->publish();
    return {};
  }

 private:
  Input<TrueVertices> vertices_{this};
  Input<TrueParticles> particles_{this};
  Input<TrueOrigins> origins_{this};
  Input<TrueHits> hits_{this};
  Path path_{this, "file", "", "the file to write, which must not exist"};
  Parameter<std::string> description_{this, "description", "",
                                      "a description of the simulation, stored as an attribute"};
  std::optional<PendingFile> pendingFile_;

  std::optional<TruthFile> truth_;
};

class Reader : public HostProducer {
 public:
  void beginJob(const JobContext& job) override {
    if (job.dataDirectory.empty())
      throw ConfigurationError("--data is not set, expected the directory that contains truth.h5");
    hdf5::File file = hdf5::File::open(job.dataDirectory + "/truth.h5");
    if (const auto version = file.readIntegerAttribute(kVersionAttribute); version != kFormatVersion) {
      throw Error(fmt::format("{}: has format_version {}, expected {}", file.path(), version, kFormatVersion));
    }
    truth_.emplace(std::move(file), TableGroup::open);
    if (std::ranges::contains(truth_->file.listGroups(), TrueOrigins::kName))
      truth_->origins = TableGroup::open(truth_->file, tableType<TrueOrigins>());
    if (!job.inputs.empty() && std::filesystem::exists(job.dataDirectory + "/digicluster.bin"))
      expectedCounts_ = readExpectedCounts(job.dataDirectory);
  }

  void produceEvent(Event& event) const override {
    const std::int64_t index = findIndex(event[identities_]);
    const auto readTable = [&](const TableGroup& group, const auto& output) {
      if (index >= group.getEventCount())
        throw Error(fmt::format("{}: has {} events, but event {} is requested", truth_->file.path(),
                                group.getEventCount(), index));
      const auto rows = event.make(output, group.getRowCount(index));
      const auto lock = hdf5::lockLibrary();
      group.read(index, TableGroup::getColumnPointers(rows));
      return rows;
    };
    const auto vertices = readTable(truth_->vertices, vertices_);
    const auto particles = readTable(truth_->particles, particles_);
    const auto hits = readTable(truth_->hits, hits_);
    if (const int originCount = truth_->origins ? readTable(*truth_->origins, origins_).size() : 0;
        originCount != 0 && originCount != particles.size()) {
      throw Error(fmt::format("{}: event {} has {} rows of true_origins, expected the {} of true_particles",
                              truth_->file.path(), index, originCount, particles.size()));
    }
    if (!areIndicesBelow(particles->vertex.data, particles.size(), vertices.size()) ||
        !areIndicesBelow(hits->particle.data, hits.size(), particles.size())) {
      throw Error(
          fmt::format("{}: event {} has a vertex or particle index that is out of range", truth_->file.path(), index));
    }
  }

 private:
  /// The simulation numbers its events from 1, and an event keeps that number in a skim or an output file.
  std::int64_t findIndex(const Rows<const EventIdentity>& identity) const {
    const std::int64_t index = std::int64_t(*identity->number) - 1;
    if (index < 0)
      throw Error(fmt::format("{}: cannot look up an event with number 0, expected at least 1", truth_->file.path()));
    if (index < std::ssize(expectedCounts_) && std::int64_t(expectedCounts_[index].wordCount) != *identity->words) {
      throw Error(fmt::format(
          "{}: is of another simulation than the input: its event number {} has {} words, but the input has {}",
          truth_->file.path(), index + 1, expectedCounts_[index].wordCount, *identity->words));
    }
    return index;
  }

  HeaderInput<EventIdentity> identities_{this};
  Output<TrueVertices> vertices_{this};
  Output<TrueParticles> particles_{this};
  Output<TrueOrigins> origins_{this};  // empty if the file lacks it
  Output<TrueHits> hits_{this};

  std::optional<TruthFile> truth_;
  std::vector<ExpectedCounts> expectedCounts_;  // of the simulated events, if the input is not their raw.bin
};

QUADRILLE_MODULE(Writer, "Writes the truth of simulated events to an HDF5 file.");
QUADRILLE_MODULE(Reader, "Reads each event's truth from truth.h5 in the --data directory, by its event number.");

}  // namespace quadrille::pixel
