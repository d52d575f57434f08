// Merging the parts of a run. One input file is open at a time, and about 1 MiB of it is in memory.
#include <fmt/core.h>

#include "checksums.h"
#include "quadrille/core/error.h"
#include "quadrille/core/first_difference.h"
#include "quadrille/hdf5/column_writer.h"
#include "quadrille/hdf5/results_file.h"
#include "quadrille/hdf5/shard.h"
#include "quadrille/hdf5/totals.h"
#include "quadrille/job/run_digest.h"
#include "quadrille/job/stop_request.h"
#include "run_parts.h"

namespace quadrille::hdf5 {
namespace {

/// Calls `consume(values, rowCount)` for consecutive blocks of `column` from `firstRow`. A row is one or more
/// `Number`s.
template <class Number, class Consume>
void readInBlocks(const std::stop_token& stopToken, const Dataset& column, std::int64_t firstRow, Consume consume) {
  const std::int64_t maxRowCount = 2 * getRowsPerBlock(column.type().bytes);
  for (std::vector<Number> values; firstRow < column.getRowCount(); firstRow += maxRowCount) {
    throwIfStopped(stopToken);
    const std::int64_t rowCount = std::min(maxRowCount, column.getRowCount() - firstRow);
    values.resize(rowCount * column.type().bytes / sizeof(Number));
    column.read(firstRow, rowCount, values.data());
    consume(values, rowCount);
  }
}

std::string describeSchema(const ResultsFile& results) {
  std::string schema;
  for (const StoredGroup& group : results.groups) {
    for (const StoredColumn& column : group.columns) {
      schema += fmt::format("{}/{}: kind {}, {} bytes, unit '{}'\n", group.name, column.type.name,
                            int(column.type.kind), column.type.bytes, column.type.unit);
    }
  }
  return schema;
}

class Merger {
 public:
  Merger(File file, int deflate, std::stop_token stopToken)
      : file_(std::move(file)), deflate_(deflate), stopToken_(std::move(stopToken)) {}

  void append(const std::string& path, std::int64_t firstInputIndex) {
    std::unique_ptr<ResultsFile> results;
    quadrilleOpenResults(path, results);
    if (schema_.empty()) schema_ = describeSchema(*results);
    if (const std::string schema = describeSchema(*results); schema != schema_) {
      const auto [expected, actual] = findFirstDifferentLines(schema_, schema);
      throw Error(fmt::format("{} has other tables than the preceding files: '{}', but '{}' is expected", path, actual,
                              expected));
    }
    for (const auto& [name, cause] : results->skipped) skipped_.push_back(fmt::format("{}: {} {}", path, name, cause));

    const File shard = File::open(path);
    for (const StoredGroup& group : results->groups) {
      if (group.name != kEventsGroup) appendOffsets(shard, group);
      for (const StoredColumn& column : group.columns) appendColumn(shard, group.name, column.type.name);
    }
    for (const Total& total : results->readTotals()) {
      if (!addTotal(totals_, total))
        throw Error(fmt::format("{}: '{}' has other bins than in the preceding files", path, total.name));
    }
    readInBlocks<std::uint64_t>(stopToken_, shard.openDataset(kEventsGroup, makeColumnType<std::uint64_t>("digest")), 0,
                                [&](const auto& digests, std::int64_t) {
                                  for (const std::uint64_t digest : digests)
                                    digest_ += computeRunDigestTerm(firstInputIndex++, digest);
                                });
    readInBlocks<std::uint32_t>(stopToken_, shard.openDataset(kEventsGroup, makeColumnType<std::uint32_t>("status")), 0,
                                [&](const auto& statuses, std::int64_t rowCount) {
                                  failedEventCount_ += rowCount - std::ranges::count(statuses, 0U);
                                });
    eventCount_ += results->eventCount;
  }

  MergeResult finish(const RunParts& run) {
    for (const auto& [name, text] : run.attributes) {
      if (name != "format_version") file_.setAttribute(name, text);
    }
    file_.setAttribute("format_version", kResultsFormat);
    for (const Total& total : totals_) writeTotal(file_, total);
    for (auto& [key, writer] : writers_) writer.finish();
    file_.flush();
    return {.eventCount = eventCount_,
            .failedEventCount = failedEventCount_,
            .digest = eventCount_ == run.range.count ? std::optional(digest_) : std::nullopt,
            .firstEvent = run.range.first,
            .skipped = skipped_};
  }

 private:
  using Key = std::pair<std::string, std::string>;  // group and dataset

  ColumnWriter& getWriter(const Key& key, const Dataset& prototype) {
    Attributes attributes = prototype.readAttributes();
    attributes.erase("unit");  // written from the column type
    return writers_.try_emplace(key, file_, key.first, prototype.type(), deflate_, attributes).first->second;
  }

  void appendColumn(const File& shard, const std::string& group, const std::string& name) {
    const Dataset column = shard.openDataset(group, name);
    ColumnWriter& writer = getWriter({group, name}, column);
    readInBlocks<std::byte>(stopToken_, column, 0,
                            [&](const auto& values, std::int64_t rowCount) { writer.append(values.data(), rowCount); });
  }

  void appendOffsets(const File& shard, const StoredGroup& group) {
    const Dataset offsets = shard.openDataset(group.name, makeColumnType<std::int64_t>(kOffsets));
    ColumnWriter& writer = getWriter({group.name, kOffsets}, offsets);
    const bool isFirst = !rowCounts_.contains(group.name);
    std::int64_t& precedingRowCount = rowCounts_[group.name];
    if (isFirst) writer.append(&precedingRowCount, 1);
    std::int64_t previousEnd = 0;
    readInBlocks<std::int64_t>(stopToken_, offsets, 1, [&](std::vector<std::int64_t>& ends, std::int64_t rowCount) {
      for (std::int64_t& end : ends) {
        if (end < previousEnd || end > group.rowCount) {
          throw Error(fmt::format("{}: {}/offsets is damaged: it has the entry {}, but a value in [{}, {}] is expected",
                                  shard.path(), group.name, end, previousEnd, group.rowCount));
        }
        previousEnd = std::exchange(end, end + precedingRowCount);
      }
      writer.append(ends.data(), rowCount);
    });
    precedingRowCount += group.rowCount;
  }

  File file_;
  int deflate_;
  std::string schema_;
  std::map<Key, ColumnWriter> writers_;
  std::vector<Total> totals_;
  std::vector<std::string> skipped_;
  std::map<std::string, std::int64_t> rowCounts_;  // merged so far, by group
  std::int64_t eventCount_ = 0, failedEventCount_ = 0;
  std::uint64_t digest_ = 0;
  std::stop_token stopToken_;
};

}  // namespace
}  // namespace quadrille::hdf5

void quadrilleMergeShards(const std::stop_token& stopToken, const std::vector<std::string>& inputPaths,
                          const std::string& outputPath, const std::string& displayName, int deflate,
                          quadrille::hdf5::MergeResult& result) {
  using namespace quadrille::hdf5;
  const RunParts run(inputPaths);
  Merger merger(File::overwrite(outputPath, displayName), deflate, stopToken);
  for (const RunParts::Part& part : run.parts) merger.append(part.path, part.range.first);
  result = merger.finish(run);
}
