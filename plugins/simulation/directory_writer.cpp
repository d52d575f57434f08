#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "detector_choice.h"
#include "quadrille/any_table.h"
#include "quadrille/pending_file.h"
#include "quadrille/pixel/products.h"

namespace quadrille::simulation {

namespace {

void requireNoDataFiles(const std::string& directory) {
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(directory, error)) {
    if (entry.path().extension() == ".bin")
      throw ConfigurationError(entry.path().string() + " already exists: expected a directory without .bin files");
  }
  if (error) throw ConfigurationError("cannot write into the directory '" + directory + "': " + error.message());
}

/// Returns the value of the per-event column `name` of `digis` for the batch's event with the index `event`.
std::uint32_t readDigiCount(const TableLayout& digis, const std::string& name, int event) {
  const std::vector<ColumnType>& columns = tableType<pixel::Digis>().columns;
  const auto column = std::ranges::find(columns, name, &ColumnType::name) - columns.begin();
  return reinterpret_cast<const int*>(digis.columns[column].data)[event];
}

}  // namespace

class DirectoryWriter : public BatchSink {
 public:
  /// The tables are not `Input` members, because those are hidden for an event that exceeds a limit of a later stage.
  void chooseInputs(const JobContext& /*job*/, InputChoice& choice) override {
    const auto findProduct = [&](const TableType& type) {
      const InputChoice::Product* product = choice.find(type.name);
      if (product == nullptr || product->type->hash() != type.hash())
        throw ConfigurationError("the workflow must produce the pixel table '" + type.name + "'");
      return product->id;
    };
    choice.whole = {bytes_ = findProduct(tableType<pixel::RawBytes>())};
    choice.headers = {digis_ = findProduct(tableType<pixel::Digis>()),
                      clusters_ = findProduct(tableType<pixel::Clusters>()),
                      candidates_ = findProduct(tableType<pixel::Candidates>()),
                      vertices_ = findProduct(tableType<pixel::Vertices>())};
  }

  void beginJob(const JobContext& job) override {
    requireNoDataFiles(outputDirectory_);
    pixel::writeConditions(*outputDirectory_, loadDetector(job));
    // A data directory without raw.bin is rejected, so publishing that file last makes the directory appear atomically.
    pendingRawFile_.emplace(getRawPath(), job);
    rawStream_.open(pendingRawFile_->path(), std::ios::binary);
    requireGoodStream();
  }

  void consumeBatch(FinishedBatch& batch) override {
    const TableLayout bytes = batch.table(bytes_), digis = batch.table(digis_);
    for (const Event::Identity& event : batch.events()) {
      rawStream_.write(reinterpret_cast<const char*>(bytes.columns[0].data) + bytes.offsets[event.index],
                       bytes.getRowCount(event.index));
      requireGoodStream();
      const auto countRows = [&](int product) { return std::uint32_t(batch.table(product).getRowCount(event.index)); };
      counts_.push_back({.moduleCount = readDigiCount(digis, "modules", event.index),
                         .wordCount = readDigiCount(digis, "words", event.index),
                         .clusterCount = countRows(clusters_),
                         .candidateCount = countRows(candidates_),
                         .vertexCount = countRows(vertices_)});
    }
  }

  std::string endJob() override {
    rawStream_.close();
    requireGoodStream();
    pixel::writeExpectedCounts(*outputDirectory_, counts_);
    pendingRawFile_->publish();
    return {};
  }

 private:
  std::string getRawPath() const { return *outputDirectory_ + "/raw.bin"; }

  void requireGoodStream() const {
    if (!rawStream_) throw Error(getRawPath() + ": cannot be written: " + std::generic_category().message(errno));
  }

  int bytes_ = -1, digis_ = -1, clusters_ = -1, candidates_ = -1, vertices_ = -1;  // product ids
  Path outputDirectory_{this, "folder", "", "the output directory; it must exist and contain no .bin file"};

  std::optional<PendingFile> pendingRawFile_;
  std::ofstream rawStream_;
  std::vector<pixel::ExpectedCounts> counts_;
};

QUADRILLE_MODULE(DirectoryWriter,
                 "Writes a data directory: conditions, raw events, and this job's counts as the expected counts.");

}  // namespace quadrille::simulation
