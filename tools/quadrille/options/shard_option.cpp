#include "shard_option.h"

#include <fmt/core.h>

#include "quadrille/hdf5/shard.h"
#include "quadrille/module/input_size.h"
#include "quadrille/streamed_source.h"

namespace quadrille::tools {

void restrictToShard(const std::string& text, RunOptions& options, Workflow& workflow) {
  const std::size_t slash = text.find('/');
  if (slash == std::string::npos) throw ConfigurationError("--shard takes K/N, such as 0/10, not '" + text + "'");
  hdf5::Shard shard;
  shard.count = std::int64_t(parseNumber("shard N", text.substr(slash + 1), 1, hdf5::Shard::kMaxCount, true));
  shard.index = std::int64_t(parseNumber("shard K", text.substr(0, slash), 0, double(shard.count - 1), true));
  if (options.maxMinutes >= 0) throw ConfigurationError("specify --shard or --runForMinutes, not both");
  if (options.printConfig || options.printGraph) return;

  const std::int64_t inputEventCount = countEvents(workflow, options.buildJobOptions());
  if (inputEventCount == 0) throw Error("the input has no events");
  shard.firstEvent = options.job.skipEvents;
  if (shard.firstEvent >= inputEventCount) throw makeSkippedAllError(shard.firstEvent, inputEventCount);
  shard.eventCount =
      std::min(inputEventCount - shard.firstEvent, options.maxEvents < 0 ? inputEventCount : options.maxEvents);
  options.job.skipEvents = shard.begin();
  options.job.mayRepeat = false;
  options.job.shardName = fmt::format("shard{}of{}", shard.index, shard.count);
  const std::int64_t eventCount = shard.end() - shard.begin();
  // The last shard has no limit, so that its modules can detect the end of the input.
  options.maxEvents = shard.end() == inputEventCount ? -1 : eventCount;
  if (!options.job.output.empty())
    workflow.set(fmt::format("output.{}=\"{}\"", hdf5::kShardAttribute, shard.toString()));
  fmt::print(stderr, "Shard {}/{} has {} of the {} events, starting at event {}.\n", shard.index, shard.count,
             eventCount, shard.eventCount, shard.begin());
}

}  // namespace quadrille::tools
