#include "quadrille/pending_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <mutex>
#include <set>
#include <utility>

namespace quadrille {
namespace {

namespace fs = std::filesystem;

std::string describeWriteError(const std::string& name, int errorNumber) {
  return fmt::format("cannot write {}: {}", name, std::generic_category().message(errorNumber));
}

bool isInput(const fs::path& path, const JobContext& job) {
  std::vector<fs::path> inputs(job.configFiles.begin(), job.configFiles.end());
  for (const std::string& input : job.inputs) inputs.emplace_back(input == "-" ? "/dev/stdin" : input);
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(job.dataDirectory, error)) {
    const std::string name = entry.path().filename();
    const bool isCsv = (name.starts_with("event") || name.starts_with("detectors")) &&
                       (name.ends_with(".csv") || name.ends_with(".csv.gz"));
    if (isCsv || name.ends_with(".bin") || name == "truth.h5") inputs.push_back(entry);
  }
  return std::ranges::any_of(inputs, [&](const auto& input) { return fs::equivalent(path, input, error); });
}

/// Returns whether `path` is a pipe or a device such as /dev/stdout, which is written to and not replaced.
bool isStream(const fs::path& path) {
  std::error_code error;
  const auto resolvesTo = [&](const char* stream) { return fs::equivalent(path, stream, error); };
  return fs::is_other(path, error) ||
         (fs::is_symlink(path, error) && (resolvesTo("/dev/stdout") || resolvesTo("/dev/stderr")));
}

/// Only root can preserve the owner, and only a group member the group. The group permissions are dropped if the group
/// cannot be preserved.
void copyPermissions(const struct stat& original, int descriptor) {
  const bool hasGroup =
      fchown(descriptor, original.st_uid, original.st_gid) == 0 || fchown(descriptor, uid_t(-1), original.st_gid) == 0;
  fchmod(descriptor, original.st_mode & (S_IRWXU | S_IRWXO | (hasGroup ? S_IRWXG : 0)));
}

/// Makes a rename in `directory` durable, if the file system supports that and the directory is readable.
void syncDirectory(const fs::path& directory, const std::string& name) {
  const int descriptor = open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  const int errorNumber = fsync(descriptor) == 0 ? 0 : errno;
  close(descriptor);
  if (errorNumber != 0 && errorNumber != EINVAL) throw Error(describeWriteError(name, errorNumber));
}

/// The target paths of this process's pending files. Thread-safe.
class OutputPathRegistry {
 public:
  /// Returns false if `target` is already registered.
  bool add(const fs::path& target) {
    const std::scoped_lock lock(mutex_);
    return targets_.insert(target).second;
  }
  void remove(const fs::path& target) {
    const std::scoped_lock lock(mutex_);
    targets_.erase(target);
  }

 private:
  std::mutex mutex_;
  std::set<fs::path> targets_;
};

OutputPathRegistry& getOutputPaths() {
  static OutputPathRegistry registry;
  return registry;
}

}  // namespace

PendingFile::PendingFile(std::string name, const JobContext& job, Kind kind)
    : name_(std::move(name)), target_(name_), mayReplace_(job.replaceFiles) {
  std::error_code error;
  if (fs::exists(fs::symlink_status(target_, error))) {
    if (isInput(target_, job)) throw ConfigurationError(fmt::format("{} is an input, and is never replaced", name_));
    isStream_ = kind == Kind::report && isStream(target_);
    if (!isStream_) {
      if (!fs::is_regular_file(target_, error))
        throw ConfigurationError(fmt::format("{} is not a regular file", name_));
      mayReplace_ = mayReplace_ || (kind == Kind::report && fs::is_empty(target_, error));
      if (!mayReplace_) throw ConfigurationError(fmt::format("{} exists: JobOptions::replaceFiles replaces it", name_));
    }
    if (access(target_.c_str(), W_OK) != 0) throw ConfigurationError(describeWriteError(name_, errno));
    if (isStream_) return;
  }
  if (!target_.has_filename()) throw ConfigurationError(fmt::format("'{}' is not a file name", name_));
  target_ = fs::weakly_canonical(fs::absolute(target_), error);  // replaces the target of a symlink, not the link
  if (error) throw ConfigurationError(describeWriteError(name_, error.value()));

  if (!getOutputPaths().add(target_)) {
    throw ConfigurationError(fmt::format("{} is being written already: another output has the same path", name_));
  }
  try {
    openPartial();
  } catch (const Error&) {
    getOutputPaths().remove(target_);
    throw;
  }
  // A report was opened only to check that it is writable, and an interrupted run must leave no file.
  if (kind == Kind::report) removePartial();
}

PendingFile::~PendingFile() {
  removePartial();
  if (!isStream_) getOutputPaths().remove(target_);
}

void PendingFile::openPartial() {
  struct stat targetStatus{};
  const bool targetExists = stat(target_.c_str(), &targetStatus) == 0;
  // In containers, a killed job and a running job may both have had this process id.
  for (int attempt = 0; descriptor_ < 0; ++attempt) {
    partial_ =
        fmt::format("{}.{}{}.partial", target_.string(), getpid(), attempt == 0 ? "" : fmt::format("-{}", attempt));
    descriptor_ = open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, targetExists ? 0600 : 0666);
    if (descriptor_ < 0 && errno != EEXIST) throw ConfigurationError(describeWriteError(name_, errno));
  }
  if (targetExists) copyPermissions(targetStatus, descriptor_);
  // ext4 spends a third of a write's time on reserving blocks and updating the size. On an in-memory file system,
  // preallocation only costs time.
  struct statfs fileSystem{};
  shouldPreallocate_ = fstatfs(descriptor_, &fileSystem) == 0 && fileSystem.f_type == EXT4_SUPER_MAGIC;
}

void PendingFile::removePartial() {
  if (descriptor_ < 0) return;
  close(std::exchange(descriptor_, -1));
  if (!isKept_) unlink(partial_.c_str());
}

std::int64_t PendingFile::preallocateBeyond(std::int64_t writtenBytes) {
  constexpr std::int64_t kStepBytes = 64 << 20;
  // Preallocation must not take the last free space from other writers.
  constexpr std::uint64_t kMinFreeBytes = 16 * kStepBytes;
  if (shouldPreallocate_ && writtenBytes + kStepBytes >= preallocatedBytes_) {
    struct statfs fileSystem{};
    rlimit limit{};  // exceeding it would raise SIGXFSZ
    const std::int64_t offset = std::exchange(preallocatedBytes_, writtenBytes + 2 * kStepBytes);
    shouldPreallocate_ = fstatfs(descriptor_, &fileSystem) == 0 &&
                         fileSystem.f_bavail * fileSystem.f_bsize >= kMinFreeBytes &&
                         getrlimit(RLIMIT_FSIZE, &limit) == 0 && rlim_t(preallocatedBytes_) <= limit.rlim_cur &&
                         fallocate(descriptor_, 0, offset, preallocatedBytes_ - offset) == 0;
    if (!shouldPreallocate_) truncateTo(writtenBytes);
  }
  return shouldPreallocate_ ? preallocatedBytes_ : 0;
}

void PendingFile::truncateTo(std::int64_t writtenBytes) {
  if (std::exchange(preallocatedBytes_, 0) > 0 && ftruncate(descriptor_, writtenBytes) != 0)
    throw Error(describeWriteError(name_, errno));
}

bool PendingFile::renamePartial(const fs::path& target, bool mayReplace) {
  // Without the sync, a power failure could leave the renamed file without its data.
  if (fsync(descriptor_) != 0) throw Error(describeWriteError(name_, errno));

  isKept_ = true;
  if (mayReplace || renameat2(AT_FDCWD, partial_.c_str(), AT_FDCWD, target.c_str(), RENAME_NOREPLACE) != 0) {
    // Network file systems do not support RENAME_NOREPLACE.
    if (std::error_code error; !mayReplace && fs::exists(fs::symlink_status(target, error))) return false;
    if (std::rename(partial_.c_str(), target.c_str()) != 0) {
      throw Error(fmt::format("{}; the results are in {}", describeWriteError(name_, errno), partial_.string()));
    }
  }
  syncDirectory(target.parent_path(), name_);
  return true;
}

void PendingFile::publish() {
  if (renamePartial(target_, mayReplace_)) return;
  throw Error(fmt::format("{} was created during the run, so the results are in {}", name_, partial_.string()));
}

std::string PendingFile::publishTruncated() {
  const std::string target = target_.string() + kIncompleteSuffix;
  if (!renamePartial(target, mayReplace_))
    throw Error(fmt::format("{} exists, so the results are in {}", target, partial_.string()));
  if (mayReplace_) fs::remove(target_);
  return target;
}

std::string PendingFile::publishIncomplete(std::int64_t eventCount, bool isMarkedIncomplete) {
  const std::string target = isMarkedIncomplete ? target_.string() : target_.string() + kIncompleteSuffix;
  const std::string& shownName = isMarkedIncomplete ? name_ : target;
  return fmt::format("The results so far are kept in {} ({} event{}).",
                     renamePartial(target, false) ? shownName : partial_.string(), eventCount,
                     eventCount == 1 ? "" : "s");
}

void PendingFile::publishText(const std::string& text) {
  publishText([&](std::ostream& file) { file << text; });
}

void PendingFile::publishText(const std::function<void(std::ostream&)>& write) {
  writeText(write);
  if (!isStream_) publish();
}

void PendingFile::writeText(const std::function<void(std::ostream&)>& write) {
  if (isStream_) (void)std::fflush(stdout);  // the target may be standard output
  if (!isStream_ && descriptor_ < 0) openPartial();
  std::ofstream file(isStream_ ? target_ : partial_, std::ios::binary | std::ios::app);
  write(file);
  file.close();
  if (!file) throw Error(describeWriteError(name_, errno));
}

}  // namespace quadrille
