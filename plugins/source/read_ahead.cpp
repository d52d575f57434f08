#include "read_ahead.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "quadrille/core/error.h"
#include "quadrille/job/stop_request.h"

namespace quadrille::pixel {
namespace {

constexpr int kInputPool = -2;  // an allocator pool that no stream uses
constexpr std::size_t kBlocksPerThread = 2;

[[noreturn]] void throwSystemError(const std::string& action, const std::string& name) {
  const int cause = errno;
  throw Error("cannot " + action + " " + name + ": " + std::generic_category().message(cause));
}

SharedBytes shareBuffer(Buffer buffer, std::size_t size) {
  const auto* data = reinterpret_cast<const std::uint8_t*>(buffer.data());
  return {{data, size}, std::make_shared<Buffer>(std::move(buffer))};
}

}  // namespace

InputFile InputFile::fromPath(const std::string& path) {
  if (path == "-") return {path, "standard input", std::nullopt};
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || access(path.c_str(), R_OK) != 0) throwSystemError("open", path);
  if (S_ISDIR(status.st_mode)) throw Error(path + " is a directory, not a raw file");
  if (!S_ISREG(status.st_mode)) return {path, path, std::nullopt};
  return {path, path, status.st_size, FileVersion(path)};
}

SharedBytes SharedBytes::makeCopy(Bytes bytes, CachingAllocator& memory) {
  Buffer buffer = memory.allocate(bytes.size(), kInputPool);
  std::memcpy(buffer.data(), bytes.data(), bytes.size());
  return shareBuffer(std::move(buffer), bytes.size());
}

class ReadAhead::Descriptor {
 public:
  /// Without O_NONBLOCK, opening a named pipe without a writer would block, and the job could not end.
  explicit Descriptor(const InputFile& file)
      : file(file),
        number(file.path == "-" ? dup(STDIN_FILENO) : open(file.path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
    if (number < 0) throwSystemError("open", file.name);
    constexpr int kPipeBytes = 1 << 20;
    if (!file.size) fcntl(number, F_SETPIPE_SZ, kPipeBytes);  // only for speed, so it may fail
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number); }

  const InputFile& file;
  int number;
};

ReadAhead::ReadAhead(const ByteRange& range, const Settings& settings)
    : settings_(settings), files_(range.files), offset_(range.start), end_(range.end) {
  try {
    for (int thread = 0; thread < settings.threadCount; ++thread) threads_.emplace_back([this] { runReader(); });
  } catch (...) {
    stop_.request_stop();
    throw;
  }
}

ReadAhead::~ReadAhead() { stop_.request_stop(); }

SharedBytes ReadAhead::takeBlock() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !blocks_.empty(); });
  std::future<SharedBytes> block = std::move(blocks_.front());
  blocks_.pop_front();
  lock.unlock();
  changed_.notify_all();
  while (block.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout)
    throwIfStopped(settings_.stopToken);
  return block.get();
}

void ReadAhead::runReader() {
  while (true) {
    std::unique_lock positionLock(positionMutex_);
    std::promise<SharedBytes> block;
    {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, stop_.get_token(), [&] { return blocks_.size() < kBlocksPerThread * settings_.threadCount; });
      if (stop_.stop_requested() || files_.empty()) return;
      blocks_.push_back(block.get_future());
    }
    changed_.notify_all();
    try {
      block.set_value(readBlock(positionLock));
    } catch (...) {
      block.set_exception(std::current_exception());
    }
  }
}

SharedBytes ReadAhead::readBlock(std::unique_lock<std::mutex>& positionLock) {
  const InputFile& file = files_.front();
  if (!descriptor_) descriptor_ = std::make_shared<Descriptor>(file);
  if (!file.size) {
    if (SharedBytes block = readPipe(*descriptor_); !block.bytes.empty()) return block;
    throwIfStopped(settings_.stopToken);  // Ctrl-C also ends the writer, so end-of-file is then not the end of the data
  } else if (const std::size_t end = files_.size() == 1 && end_ ? *end_ : *file.size; offset_ < end) {
    const std::shared_ptr<const Descriptor> descriptor = descriptor_;
    const std::size_t offset = offset_, size = std::min(settings_.blockBytes, end - offset);
    offset_ += size;
    positionLock.unlock();
    return readFile(*descriptor, offset, size);
  } else {
    file.version->requireUnchanged(descriptor_->number);
  }
  files_ = files_.subspan(1);
  descriptor_.reset();
  offset_ = 0;
  return {};
}

SharedBytes ReadAhead::readFile(const Descriptor& descriptor, std::size_t offset, std::size_t size) const {
  Buffer buffer = settings_.memory->allocate(size, kInputPool);
  for (std::size_t filled = 0; filled < size;) {
    const ssize_t bytesRead = pread(descriptor.number, buffer.data() + filled, size - filled, off_t(offset + filled));
    if (bytesRead == 0)
      throw Error("cannot read all of " + descriptor.file.name + ": it has shrunk since the job began");
    if (bytesRead < 0 && errno != EINTR) throwSystemError("read", descriptor.file.name);
    filled += std::max<ssize_t>(bytesRead, 0);
  }
  descriptor.file.version->requireUnchanged(descriptor.number);
  return shareBuffer(std::move(buffer), size);
}

/// If the writer pauses, it returns a short block, so that the events in it are not delayed.
SharedBytes ReadAhead::readPipe(const Descriptor& descriptor) const {
  constexpr int kPauseMilliseconds = 50;
  const std::size_t size = settings_.blockBytes;
  Buffer buffer = settings_.memory->allocate(size, kInputPool);
  std::size_t filled = 0;
  while (filled < size && !stop_.stop_requested()) {
    pollfd readable{descriptor.number, POLLIN, 0};
    const int ready = poll(&readable, 1, kPauseMilliseconds);
    if (ready == 0 && filled > 0) break;
    if (ready == 0) continue;
    const ssize_t bytesRead = ready < 0 ? -1 : read(descriptor.number, buffer.data() + filled, size - filled);
    if (bytesRead == 0) break;
    if (bytesRead < 0 && errno != EINTR && errno != EAGAIN) throwSystemError("read", descriptor.file.name);
    filled += std::max<ssize_t>(bytesRead, 0);
  }
  const SharedBytes block = shareBuffer(std::move(buffer), filled);
  return filled > size / 2 ? block : SharedBytes::makeCopy(block.bytes, *settings_.memory);
}

}  // namespace quadrille::pixel
