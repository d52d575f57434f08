// The source that reads raw files.
#include <algorithm>
#include <numeric>

#include "header_prefetch.h"
#include "quadrille/pixel/products.h"
#include "quadrille/pixel/status_codes.h"
#include "raw_input.h"

namespace quadrille::pixel {

class RawFiles : public IndexedSource {
 public:
  RawFiles() { declareLimit(this, getEventLimit(kTooManyBytes)); }

  /// It launches no kernel: `produce` queues copies from pinned memory to the device.
  bool usesDeviceCode() const override { return false; }

  std::vector<std::string> files(const JobContext& job) const override {
    return job.inputs.empty() ? std::vector{job.dataDirectory + "/raw.bin"} : job.inputs;
  }

  bool readsFile(const JobContext& job, std::size_t fileIndex) const override {
    if (fileIndex >= fileEventCounts_->size()) return true;
    const std::int64_t first =
        std::reduce(fileEventCounts_->begin(), fileEventCounts_->begin() + std::ptrdiff_t(fileIndex), std::int64_t(0));
    return first + fileEventCounts_[int(fileIndex)] > job.firstEvent &&
           (!job.maxEvents || first < job.firstEvent + *job.maxEvents);
  }

  void beginJob(const JobContext& job) override {
    if (job.inputs.empty() && job.dataDirectory.empty()) throw ConfigurationError("it needs --data or --input");
    RawFileList list{.eventCounts = *fileEventCounts_,
                     .readSettings = {.memory = job.hostMemory,
                                      .blockBytes = std::size_t(*blockBytes_),
                                      .threadCount = *readerCount_,
                                      .stopToken = job.stopToken},
                     .maxEventBytes = std::size_t(*maxEventBytes_),
                     .maxEmptyEvents = std::size_t(*maxEmptyEvents_)};
    for (const std::string& path : files(job)) list.files.push_back(InputFile::fromPath(path));
    input_ = std::make_unique<RawInput>(std::move(list), std::size_t(*maxPreloadMib_) << 20U);
  }

  void prepare(const Use& use) override { input_->prepare(use); }
  void endWarmup() override { input_->endWarmup(); }
  std::int64_t count() override { return input_->countEvents(); }
  std::optional<std::int64_t> size() const override { return input_->size(); }

  std::string scan(const Use& use, int part, int partCount, const std::function<bool()>& isStopped) override {
    return RawIndex::scan(input_->getFileList(), use, part, partCount, isStopped);
  }
  void adopt(const std::vector<std::string>& scans) override { input_->buildIndex(scans); }
  void seek(std::int64_t firstEvent, std::int64_t eventCount) override { input_->seek(firstEvent, eventCount); }

  Reservation reserve(std::int64_t inputIndex, int maxEventCount) override {
    const auto events = std::make_shared<std::vector<RawEvent>>();
    for (std::size_t bytes = 0; std::ssize(*events) < maxEventCount;) {
      const RawEvent* event = input_->getEvent(inputIndex + std::ssize(*events));
      if (event == nullptr) break;
      bytes += event->bytes.size();
      if (bytes > getMaxBatchBytes(maxEventCount) && !events->empty()) break;
      events->push_back(*event);
    }
    if (events->empty() && input_->getError()) std::rethrow_exception(input_->getError());
    return {int(events->size()), {events, events->data()}, sizeof(RawEvent), makeStatuses(*events)};
  }

  void produce(Batch& batch) const override {
    const Events events(static_cast<const RawEvent*>(batch.reserved()), batch.events());
    copyBytes(batch, events);
    listFragments(batch, events);
  }

 private:
  using Events = std::span<const RawEvent>;

  static std::vector<std::uint32_t> makeStatuses(Events events) {
    std::vector<std::uint32_t> statuses;
    for (std::size_t eventIndex = 0; eventIndex < events.size(); ++eventIndex) {
      if (!events[eventIndex].isSkipped()) continue;
      statuses.resize(events.size());
      statuses[eventIndex] = kTooManyBytes;
    }
    return statuses;
  }

  /// The memory use of a batch grows faster than its size in bytes, so a batch of large events has fewer events.
  std::size_t getMaxBatchBytes(int batchSize) const {
    constexpr int kEventsPerMib = 4, kMinMib = 16, kMaxMib = 1024;
    return std::size_t(batchMib_ > 0 ? *batchMib_ : std::clamp(batchSize / kEventsPerMib, kMinMib, kMaxMib)) << 20U;
  }

  /// Returns the bytes of the events from `first` that are contiguous in one buffer, and the index of the next event.
  static std::pair<Bytes, int> findContiguousEvents(const Events& events, int first) {
    Bytes range = events[first].bytes;
    int end = first + 1;
    for (; end < std::ssize(events) && events[end].owner == events[first].owner &&
           events[end].bytes.data() == range.data() + range.size();
         ++end) {
      range = {range.data(), range.size() + events[end].bytes.size()};
    }
    return {range, end};
  }

  void copyBytes(Batch& batch, const Events& events) const {
    const int count = batch.events();
    int* offsets = batch.hostScratch<int>(count + 1);
    offsets[0] = 0;
    for (int eventIndex = 0; eventIndex < count; ++eventIndex)
      offsets[eventIndex + 1] = offsets[eventIndex] + int(events[eventIndex].bytes.size());

    const View<RawBytes> table = batch.make(bytes_, offsets[count]);
    batch.copy(table.offsets, offsets, count + 1);
    for (int first = 0; first < count;) {
      const auto [range, end] = findContiguousEvents(events, first);
      batch.copy(table.slice(0, offsets[first], 0)->bytes.data, range.data(), range.size());
      first = end;
    }
  }

  void listFragments(Batch& batch, const Events& events) const {
    int count = 0;
    for (const RawEvent& event : events) count += event.isSkipped() ? 0 : int(readWord(event.bytes, 0));

    const View<Fragments> table = batch.makeOnHost(fragments_, count);
    for (int eventIndex = 0, prefetchedEnd = 0; eventIndex < batch.events(); ++eventIndex) {
      if (eventIndex == prefetchedEnd) {
        const auto [range, end] = findContiguousEvents(events, eventIndex);
        prefetchHeaders(range);
        prefetchedEnd = end;
      }
      const Rows<Fragments> rows =
          table.slice(eventIndex, table.offsets[eventIndex], count - table.offsets[eventIndex]);
      int row = 0;
      *rows->index = events[eventIndex].index;
      forEachFragment(events[eventIndex].bytes, [&](std::uint32_t fed, std::size_t start, std::size_t size) {
        rows->fed[row] = fed;
        rows->start[row] = int(start);
        rows->size[row++] = int(size);
      });
      table.offsets[eventIndex + 1] = table.offsets[eventIndex] + row;
    }
  }

  Output<RawBytes> bytes_{this};
  Output<Fragments> fragments_{this};
  Parameter<int> maxEventBytes_{this, "max_event_bytes", 1 << 24,
                                "maximum size of an event; a larger one is skipped and fails with status 100",
                                between(4, RawEvent::kMaxBytes)};
  Parameter<int> maxEmptyEvents_{
      this, "max_empty_events", 64,
      "maximum number of consecutive events without fragments; more indicate a zero-filled file, and fail the run",
      atLeast(0)};
  Parameter<int> batchMib_{this, "batch_mib", 0,
                           "maximum size of a batch in MiB; 0 for 256 KiB times --batch, and at least 16 MiB",
                           between(0, 1024)};
  Parameter<int> maxPreloadMib_{this, "hold_mib", 4096, "maximum size in MiB of an input that is preloaded into memory",
                                atLeast(0)};
  Parameter<int> blockBytes_{this, "block_bytes", 1 << 22, "size of one read", between(1, 1 << 30)};
  Parameter<int> readerCount_{this, "readers", 4, "number of threads that read ahead, by two blocks each",
                              between(1, 64)};
  Parameter<std::vector<int>> fileEventCounts_{
      this,
      "file_events",
      {},
      "number of events in each input file, if known; skipped files are then not read",
      atLeast(0)};

  std::unique_ptr<RawInput> input_;
};

QUADRILLE_MODULE(RawFiles, "Reads events from the --input files, or from raw.bin in the --data directory.");

}  // namespace quadrille::pixel
