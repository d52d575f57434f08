// Reading files and pipes in blocks on background threads.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "quadrille/backend/allocator.h"
#include "quadrille/module/input_identity.h"

namespace quadrille::pixel {

using Bytes = std::span<const std::uint8_t>;

struct InputFile {
  /// `path` is a file, a pipe, or "-" for standard input. Throws an `Error` if it is not readable.
  static InputFile fromPath(const std::string& path);

  std::string path, name;
  std::optional<std::size_t> size;     // empty for a pipe
  std::optional<FileVersion> version;  // empty for a pipe
};

/// A range of host memory that the device can copy from, with shared ownership of its buffer.
struct SharedBytes {
  static SharedBytes makeCopy(Bytes bytes, CachingAllocator& memory);

  Bytes bytes;
  std::shared_ptr<const Buffer> owner;
};

/// Reads files in order on its own threads, a few blocks ahead of the consumer.
class ReadAhead {
 public:
  struct Settings {
    CachingAllocator* memory;
    std::size_t blockBytes;
    int threadCount;
    std::stop_token stopToken;  // the job's
  };

  struct ByteRange {
    std::span<const InputFile> files;
    std::size_t start;               // an offset in the first file
    std::optional<std::size_t> end;  // an offset in the last file, which must then not be a pipe
  };

  ReadAhead(const ByteRange& range, const Settings& settings);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead();

  /// Waits for the next block. An empty block marks the end of each file. Throws an `Error` if the read has failed.
  SharedBytes takeBlock();

 private:
  class Descriptor;

  void runReader();
  SharedBytes readBlock(std::unique_lock<std::mutex>& positionLock);
  SharedBytes readFile(const Descriptor& descriptor, std::size_t offset, std::size_t size) const;
  SharedBytes readPipe(const Descriptor& descriptor) const;

  Settings settings_;
  std::stop_source stop_;

  /// Guards the next four members. A thread holds it while it selects its block, and for a pipe also while it reads.
  std::mutex positionMutex_;
  std::span<const InputFile> files_;  // the remaining ones
  std::shared_ptr<const Descriptor> descriptor_;
  std::size_t offset_;
  std::optional<std::size_t> end_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::future<SharedBytes>> blocks_;
  std::vector<std::jthread> threads_;
};

}  // namespace quadrille::pixel
