#include "worker_rank.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <thread>

#include "batch_serialization.h"
#include "chunk_supplier.h"
#include "messages.h"
#include "quadrille/indexed_source.h"
#include "quadrille/module/input_identity.h"
#include "quadrille/table/table_layout.h"
#include "scheduler/usage_meter.h"
#include "throughput_report.h"

namespace quadrille {
namespace {

std::string describeTables(const Graph& graph, const ConditionsStore& conditions) {
  std::string lines;
  for (const Product& product : graph.products()) {
    const TableType& type = *product.port->type;
    // The padding bytes of an opaque struct are indeterminate, so its content cannot be compared.
    const bool isComparable = std::ranges::none_of(type.columns, [](auto& c) { return c.kind == ScalarKind::opaque; });
    const std::uint64_t contentDigest =
        product.isCondition && isComparable
            ? conditions.getHostTable(product.port->product).layout().computePartialDigest(0, 0, 1)
            : 0;
    lines += fmt::format("{} {:016x}\n", product.name, type.hash() + contentDigest);
  }
  return lines;
}

std::string describeInputFiles(const Source& source, const JobContext& job) {
  const std::vector<std::string> paths = source.files(job), fingerprints = fingerprintInputs(source, job);
  std::string lines;
  for (std::size_t index = 0; index < paths.size(); ++index)
    lines += fmt::format("{} with fingerprint {}\n", paths[index], fingerprints[index]);
  return lines;
}

Handshake makeHandshake(const Engine& engine) {
  const JobSetup& setup = engine.getSetup();
  const JobOptions& options = engine.getOptions();
  const JobContext job = makeJobContext(options, setup.getDevices().getPrimaryDevice());
  const auto formatOptional = [](const auto& value) { return value ? fmt::to_string(*value) : "none"; };
  return {engine.describeRank(),
          {{"JobOptions::dataDirectory", options.dataDirectory},
           {"JobOptions::inputs", fmt::to_string(fmt::join(options.inputs, "\n"))},
           {"JobOptions::output", options.output},
           {"JobOptions::skipEvents", fmt::to_string(options.skipEvents)},
           {"JobOptions::maxEvents", formatOptional(options.maxEvents)},
           {"time limit in seconds", formatOptional(options.maxSeconds)},
           {"JobOptions::digest", fmt::to_string(options.digest)},
           {"configuration", setup.getWorkflow().getFullConfig()},
           {"tables or conditions", describeTables(setup.getGraph(), setup.getConditions())},
           {"input files", describeInputFiles(*engine.getSourceAs<Source>(), job)}}};
}

/// Consumes its own batches: it sends them to the coordinator in a job with sinks, and otherwise commits them locally.
class WorkerRank : private BatchConsumer {
 public:
  explicit WorkerRank(Engine& engine)
      : engine_(engine),
        options_(engine.getOptions()),
        graph_(engine.getSetup().getGraph()),
        network_(*options_.network),
        indexedSource_(engine.getSourceAs<IndexedSource>()),
        committer_(engine.makeCommitter()),
        supplier_(engine.getSetup().getWorkflow(), *options_.batch, [this](const Chunk& chunk) { beginChunk(chunk); }) {
  }

  void run() {
    if (indexedSource_ == nullptr &&
        (engine_.getSourceAs<StreamedSource>() != nullptr || !engine_.getSourceAs<Source>()->size())) {
      engine_.runWithSourceContext(
          [] { throw ConfigurationError("the source can only be read in order, so ranks cannot share its events"); });
    }
    sendToCoordinator(network_, CoordinatorMessage::handshake, makeHandshake(engine_));
    indexInput();
    if (isStopped_) return;
    const EventRange range = engine_.prepareRange();
    if (engine_.getSourceAs<Source>()->size() == 0 && range.eventCount != 0) throw Error("the input has no events");
    engine_.warmUp([&](EventLoop& loop) { runLoopWithListener(loop, ProgressReporter()); });
    if (!isStopped_) processChunks(range);
  }

 private:
  void indexInput() {
    std::string scan;
    // Before the coordinator has all scans, the only possible message is `stop`.
    const auto isStopped = [&] { return network_.hasMessage(Network::Channel::worker); };
    if (indexedSource_ != nullptr) {
      engine_.runWithSourceContext(
          [&] { scan = indexedSource_->scan(engine_.getSourceUse(), network_.getRank(), network_.size(), isStopped); });
    }
    sendToCoordinator(network_, CoordinatorMessage::scan, scan);

    const std::string message = *waitForMessage({});
    wire::Reader in(message);
    isStopped_ = in.take<WorkerMessage>() == WorkerMessage::stop;
    if (isStopped_ || indexedSource_ == nullptr) return;
    engine_.runWithSourceContext([&] { indexedSource_->adopt(in.take<std::vector<std::string>>()); });
  }

  void processChunks(const EventRange& range) {
    EventLoop loop = engine_.makeLoop(supplier_, *this);
    sendToCoordinator(network_, CoordinatorMessage::ready, range);
    const UsageMeter usageMeter(engine_.getSetup().getDevices());
    runLoopWithListener(loop, ProgressReporter([this](const Progress& progress) { reportProgress(progress); }));
    supplier_.throwIfFailed();
    if (!isStopped_) sendToCoordinator(network_, CoordinatorMessage::done, makeResult(usageMeter));
  }

  /// Requests the next chunk now, so that it arrives before `chunk` ends.
  void beginChunk(const Chunk& chunk) {
    sendToCoordinator(network_, CoordinatorMessage::request, throughputMeter_.recordRequest());
    if (indexedSource_ != nullptr) indexedSource_->seek(chunk.firstInputIndex, chunk.eventCount);
  }

  void reportProgress(const Progress& progress) const {
    if (network_.getRank() == kCoordinatorRank) return;  // the coordinator reports for the whole job
    throwIfStopped(options_.stopToken);
    if (options_.onProgress) options_.onProgress(progress);
  }

  bool requiresInputOrder() const override { return committer_.requiresInputOrder(); }

  void consume(std::unique_ptr<BatchData> batch) override {
    const int eventCount = batch->getEventCount();
    if (committer_.hasSinks()) {
      wire::Writer out;
      out(CoordinatorMessage::batch);
      writeBatch(out, *batch, graph_);
      network_.send(kCoordinatorRank, Network::Channel::coordinator, std::move(out.bytes));
    } else {
      committer_.consume(std::move(batch));
    }
    throughputMeter_.recordCompletion(eventCount);
  }

  WorkerResult makeResult(const UsageMeter& usageMeter) {
    WorkerResult result{.summary = committer_.hasSinks() ? JobSummary{} : committer_.makeSummary(),
                        .eventCount = throughputMeter_.recordRequest().completedEventCount};
    usageMeter.writeUsage(result.summary);
    // The worker of rank 0 shares its modules, and so its totals, with the coordinator.
    if (committer_.hasSinks() || network_.getRank() == kCoordinatorRank) return result;
    for (const GraphModule& module : graph_.modules()) {
      std::vector<std::int64_t>& bins = result.bins.emplace_back();
      for (const TotalPort* port : module.module->declarations().totals) {
        bins.insert(bins.end(), port->total.counts.begin(), port->total.counts.end());
      }
    }
    return result;
  }

  /// Runs `loop` while a second thread handles the coordinator's messages. During the warm-up only `stop` can arrive.
  void runLoopWithListener(EventLoop& loop, ProgressReporter progress) {
    const std::jthread listener([&](const std::stop_token& stopToken) {
      while (const std::optional<std::string> message = waitForMessage(stopToken)) handleMessage(*message, loop);
    });
    engine_.runLoop(loop, std::move(progress));
  }

  void handleMessage(const std::string& message, EventLoop& loop) {
    wire::Reader in(message);
    const auto kind = in.take<WorkerMessage>();
    if (kind == WorkerMessage::chunk) {
      const auto chunk = in.take<Chunk>();
      throughputMeter_.recordChunk(chunk.eventCount);
      loop.addInput([&] { supplier_.addChunk(chunk); });
    } else if (kind == WorkerMessage::close) {
      loop.closeInput([&] { supplier_.close(); });
    } else if (kind == WorkerMessage::stop) {
      isStopped_ = true;
      loop.stop();
    }
  }

  /// Returns the next message, or nothing after a stop request on `stopToken`.
  std::optional<std::string> waitForMessage(const std::stop_token& stopToken) {
    while (!stopToken.stop_requested()) {
      if (auto message = network_.receive(Network::Channel::worker, std::chrono::hours(1), stopToken))
        return message->bytes;
    }
    return std::nullopt;
  }

  Engine& engine_;
  const JobOptions& options_;
  const Graph& graph_;
  Network& network_;
  IndexedSource* indexedSource_;
  BatchCommitter committer_;
  ChunkSupplier supplier_;
  ThroughputMeter throughputMeter_;
  bool isStopped_ = false;
};

}  // namespace

void runAsWorker(Engine& engine) { WorkerRank(engine).run(); }

}  // namespace quadrille
