// Event filters, and a sink that writes events in the raw format.
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <optional>

#include "quadrille/any_table.h"
#include "quadrille/core/file_signatures.h"
#include "quadrille/pending_file.h"
#include "quadrille/pixel/products.h"

namespace quadrille::pixel {

class ListedEvents : public HostFilter {
 public:
  void beginJob(const JobContext& /*job*/) override {
    sortedIndices_.assign(inputIndices_->begin(), inputIndices_->end());
    std::ranges::sort(sortedIndices_);
  }
  bool passes(const Event& event) const override {
    return std::binary_search(sortedIndices_.begin(), sortedIndices_.end(), event.inputIndex());
  }

 private:
  Parameter<std::vector<int>> inputIndices_{
      this, "events", {}, "input indices of the events to pass, counted from 0", atLeast(0)};
  std::vector<std::int64_t> sortedIndices_;
};

class BusyEvents : public HostFilter {
 public:
  bool passes(const Event& event) const override {
    return event[tracks_].size() >= minTracks_ && event[vertices_].size() >= minVertices_;
  }

 private:
  HeaderInput<Tracks> tracks_{this};
  HeaderInput<Vertices> vertices_{this};
  Parameter<int> minTracks_{this, "min_tracks", 0, "minimum number of tracks", atLeast(0)};
  Parameter<int> minVertices_{this, "min_vertices", 0, "minimum number of vertices", atLeast(0)};
};

class RawWriter : public BatchSink {
 public:
  /// Chooses the table at run time: with an `Input`, a filter in `when` would hide the bytes of a failed event.
  void chooseInputs(const JobContext& /*job*/, InputChoice& choice) override {
    const InputChoice::Product* raw = choice.find(RawBytes::kName);
    if (raw == nullptr || raw->type->hash() != tableType<RawBytes>().hash())
      throw ConfigurationError("it needs raw input, but no module produces the table 'raw_bytes'");
    choice.whole = {product_ = raw->id};
    choice.forbidsRepeats = true;
  }

  void beginJob(const JobContext& job) override {
    requireMatchingExtension(path_, FileFormat::raw);
    runState_ = job.runState;
    pending_.emplace(path_, job);
    file_.open(pending_->path(), std::ios::binary);
    checkStream();
  }

  void consumeBatch(FinishedBatch& batch) override {
    const TableLayout raw = batch.table(product_);
    for (const Event::Identity& event : batch.events()) {
      if (onlyFailed_ && event.status == 0) continue;
      const int start = raw.offsets[event.index], end = raw.offsets[event.index + 1];
      if (start == end) {  // the source has skipped the event
        ++skippedEventCount_;
        continue;
      }
      file_.write(reinterpret_cast<const char*>(raw.columns[0].data) + start, end - start);
      checkStream();
      ++writtenEventCount_;
    }
  }

  std::string endJob() override {
    close();
    if (runState_->hasReachedTimeLimit) {
      return fmt::format("Wrote {} raw events to {}.\n", writtenEventCount_, pending_->publishTruncated());
    }
    pending_->publish();
    const std::string skippedSuffix =
        skippedEventCount_ == 0 ? "" : fmt::format(", without {} that were too large to read", skippedEventCount_);
    return fmt::format("Wrote {} raw events to {}{}.\n", writtenEventCount_, *path_, skippedSuffix);
  }

  std::string endEarly(const std::string& /*cause*/) override {
    if (writtenEventCount_ == 0 || !file_) return {};
    close();
    return pending_->publishIncomplete(writtenEventCount_);
  }

 private:
  void close() {
    file_.close();
    checkStream();
  }

  void checkStream() const {
    if (!file_) throw Error(fmt::format("cannot write {}: {}", *path_, std::generic_category().message(errno)));
  }

  Path path_{this, "file", "", "the file to write"};
  Parameter<bool> onlyFailed_{this, "only_failed", false, "whether to write only events with a status other than 0"};

  int product_ = -1;
  const RunState* runState_ = nullptr;
  std::optional<PendingFile> pending_;
  std::ofstream file_;
  std::int64_t writtenEventCount_ = 0, skippedEventCount_ = 0;
};

QUADRILLE_MODULE(ListedEvents, "Passes the events with the listed input indices.");
QUADRILLE_MODULE(BusyEvents, "Passes the events that have at least min_tracks tracks and min_vertices vertices.");
QUADRILLE_MODULE(RawWriter, "Writes events as a raw file, byte for byte.");

}  // namespace quadrille::pixel
