#pragma once

#include <algorithm>
#include <deque>
#include <functional>

#include "scheduler/event_range.h"
#include "scheduler/source_supplier.h"

namespace quadrille {

/// Supplies the batches of the chunks that a rank receives. It ignores the stop token, because only the coordinator
/// knows how many events all ranks have completed.
class ChunkSupplier : public SourceSupplier {
 public:
  /// Supplies batches of at most `batchSize` events, and calls `beginChunk` before the first batch of each chunk.
  ChunkSupplier(const CompiledWorkflow& workflow, int batchSize, std::function<void(const Chunk&)> beginChunk)
      : SourceSupplier(workflow), batchSize_(batchSize), beginChunk_(std::move(beginChunk)) {}

  /// Appends `chunk`, which must not be empty. Call it through `EventLoop::addInput`.
  void addChunk(const Chunk& chunk) { chunks_.push_back(chunk); }
  /// Declares that no more chunks will be added. Call it through `EventLoop::closeInput`.
  void close() { isOpen_ = false; }
  bool isOpen() const override { return isOpen_; }

  std::unique_ptr<BatchData> reserveBatch() override {
    if (chunks_.empty()) return nullptr;
    const Chunk chunk = chunks_.front();
    const std::int64_t inputIndex = chunk.firstInputIndex + offsetInChunk_;
    auto batch = makeBatch(inputIndex, [&](Source& source) {
      if (offsetInChunk_ == 0) beginChunk_(chunk);
      return source.reserve(inputIndex, int(std::min<std::int64_t>(batchSize_, chunk.eventCount - offsetInChunk_)));
    });
    if (batch) offsetInChunk_ += batch->getEventCount();
    if (offsetInChunk_ == chunk.eventCount) {
      chunks_.pop_front();
      offsetInChunk_ = 0;
    }
    return batch;
  }

 private:
  int batchSize_;
  std::function<void(const Chunk&)> beginChunk_;
  std::deque<Chunk> chunks_;
  std::int64_t offsetInChunk_ = 0;  // of the next event, in the first of `chunks_`
  bool isOpen_ = true;
};

}  // namespace quadrille
