// The sources that read the hits or the cells of a directory in the TrackML layout.
#include <algorithm>
#include <optional>
#include <tuple>

#include "format/directory.h"
#include "format/event_files.h"
#include "quadrille/any_table.h"
#include "quadrille/host_source.h"
#include "quadrille/pixel/products.h"

namespace quadrille::csv {

class DirectorySource : public HostSource {
 public:
  void beginJob(const JobContext& job) override {
    if (job.dataDirectory.empty())
      throw ConfigurationError("--data is not set: expected a directory in the TrackML layout");
    eventNumbers_ = listEventNumbers(job.dataDirectory);
    // A missing file is reported before the first event.
    paths_ = files(job);
    decoder_.emplace(pixel::DetectorDescription(job[geometry_]));
  }

  std::int64_t events() const override { return std::ssize(eventNumbers_); }

  std::vector<std::string> files(const JobContext& job) const override {
    if (!paths_.empty() || job.dataDirectory.empty()) return paths_;
    std::vector<std::string> paths;
    for (const std::uint32_t number : listEventNumbers(job.dataDirectory)) {
      for (const std::string& kind : kinds_)
        paths.push_back(findFile(job.dataDirectory, getEventFileName(number, kind)));
    }
    return paths;
  }

 protected:
  /// `kinds` are the files of an event that the source reads, such as "hits".
  explicit DirectorySource(std::vector<std::string> kinds) : kinds_(std::move(kinds)) {}

  const EventDecoder& getDecoder() const { return decoder_.value(); }
  /// Reads the file `kindIndex` of the event `index`.
  CsvTable readFile(std::int64_t index, int kindIndex, std::span<const ColumnSpec> columns) const {
    return {std::filesystem::path(paths_[index * kinds_.size() + kindIndex]), columns};
  }
  /// Makes the identity of the event `index` in `event`, and returns its number.
  std::uint32_t makeIdentity(std::int64_t index, Event& event) const {
    return *event.make(identities_)->number = eventNumbers_[index];
  }

 private:
  std::vector<std::string> kinds_, paths_;
  std::vector<std::uint32_t> eventNumbers_;
  std::optional<EventDecoder> decoder_;

  Condition<pixel::Geometry> geometry_{this};
  Output<pixel::EventIdentity> identities_{this};
};

class HitsReader : public DirectorySource {
 public:
  HitsReader() : DirectorySource({"hits"}) {}

  void chooseOutputs(const JobContext& /*job*/, OutputChoice& choice) override {
    choice.missingTables = {pixel::Digis::kName};
  }

  void read(std::int64_t index, Event& event) const override {
    std::vector<HitRow> rows = getDecoder().readHits(readFile(index, 0, getHitColumns()));
    std::erase_if(rows, [](const HitRow& row) { return row.module == HitRow::kSkipped; });
    std::ranges::sort(rows, {},
                      [](const HitRow& row) { return std::tuple(row.module, row.local[1], row.local[0], row.id); });
    makeIdentity(index, event);
    const auto hits = event.make(hits_, int(rows.size()));
    const auto ids = event.make(ids_, hits.size());
    for (int i = 0; const HitRow& row : rows) {
      const auto& sigma = getDecoder().getDetector().modules[row.module].geometry.sigma;
      hits->module[i] = std::uint16_t(row.module);
      hits->charge[i] = hits->sizeX[i] = hits->sizeY[i] = 0;
      hits->localX[i] = row.local[0];
      hits->localY[i] = row.local[1];
      hits->varX[i] = sigma[0][1] * sigma[0][1];
      hits->varY[i] = sigma[1][1] * sigma[1][1];
      hits->x[i] = row.global[0];
      hits->y[i] = row.global[1];
      hits->z[i] = row.global[2];
      ids->hitId[i++] = row.id;
    }
  }

 private:
  Output<pixel::Hits> hits_{this};
  Output<pixel::HitIds> ids_{this};
};

class CellsReader : public DirectorySource {
 public:
  CellsReader() : DirectorySource({"hits", "cells"}) {}

  void read(std::int64_t index, Event& event) const override {
    const std::vector<HitRow> hits = getDecoder().readHits(readFile(index, 0, getHitColumns()));
    const std::vector<CellRow> cells = getDecoder().readCells(readFile(index, 1, getCellColumns()), hits);
    const auto digis = event.make(digis_, int(cells.size()));
    const auto ids = event.make(ids_, digis.size());
    *digis->number = makeIdentity(index, event);
    for (int i = 0; const CellRow& cell : cells) {
      *digis->modules += int(i == 0 || cell.module != digis->module[i - 1]);
      digis->module[i] = cell.module;
      digis->column[i] = cell.column;
      digis->row[i] = cell.row;
      digis->charge[i] = cell.charge;
      ids->hitId[i++] = cell.hitId;
    }
  }

 private:
  Output<pixel::Digis> digis_{this};
  Output<pixel::DigiIds> ids_{this};
  Parameter<bool> prefersHits_{
      this, "prefer_hits", false,
      "if true, the command replaces this source with csv/HitsReader unless it has --start-from digis"};
};

QUADRILLE_MODULE(HitsReader, "Reads the hits files of the --data directory, which is in the TrackML layout.");
QUADRILLE_MODULE(CellsReader,
                 "Reads the cells files of the --data directory, which is in the TrackML layout, as digis.");

}  // namespace quadrille::csv
