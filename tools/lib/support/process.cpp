#include "process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/mempolicy.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <utility>

#include "clock.h"
#include "quadrille/core/error.h"

namespace quadrille::support {
namespace {

constexpr int kPollMilliseconds = 25;
constexpr std::size_t kRetainedOutputBytes = std::size_t(1) << 18U;
constexpr int kExecFailureStatus = 127;  // the shell's convention

void checkSystemCall(bool succeeded) {
  if (!succeeded) throw Error(fmt::format("cannot start a process: {}", std::strerror(errno)));
}

std::vector<std::string> makeEnvironment(const std::map<std::string, std::string>& overrides) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!overrides.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : overrides) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> makePointerArray(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (std::size_t i = 0; i < strings.size(); ++i) pointers[i] = const_cast<char*>(strings[i].c_str());
  return pointers;
}

/// A set of CPUs or NUMA nodes in the format of the Linux system calls.
struct BitMask {
  static constexpr int kWordBits = 64;

  explicit BitMask(const std::vector<int>& indices) {
    for (const int index : indices) {
      words.resize(std::max<std::size_t>(words.size(), index / kWordBits + 1));
      words[index / kWordBits] |= std::uint64_t(1) << unsigned(index % kWordBits);
    }
  }

  std::vector<std::uint64_t> words;
};

/// Everything that the child needs, prepared before `fork`: the child of a multithreaded process must not allocate.
struct ChildSetup {
  explicit ChildSetup(const ProcessOptions& options)
      : environment(makeEnvironment(options.environment)),
        arguments(makePointerArray(options.arguments)),
        environmentPointers(makePointerArray(environment)),
        cpus(options.affinity.cpus),
        nodes(options.affinity.memoryNodes),
        parentDeathSignal(options.parentDeathSignal) {}

  [[noreturn]] void execute(int output, int channel) const {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, parentDeathSignal);
    if (getppid() != parent) _exit(kExecFailureStatus);
    // Move both descriptors above the targets of `dup2`, which could otherwise overwrite them.
    output = fcntl(output, F_DUPFD_CLOEXEC, kChannelDescriptor + 1);
    channel = fcntl(channel, F_DUPFD_CLOEXEC, kChannelDescriptor + 1);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    dup2(channel, kChannelDescriptor);
    if (!cpus.words.empty() && syscall(SYS_sched_setaffinity, 0, 8 * cpus.words.size(), cpus.words.data()) != 0) {
      exitWithError("cannot set the CPU affinity of the process\n");
    }
    // Containers often forbid this call. The default first-touch policy then allocates on the same nodes.
    if (!nodes.words.empty()) {
      syscall(SYS_set_mempolicy, MPOL_BIND, nodes.words.data(), BitMask::kWordBits * nodes.words.size() + 1);
    }
    execve(arguments[0], arguments.data(), environmentPointers.data());
    exitWithError("cannot execute the program\n");
  }

  [[noreturn]] static void exitWithError(std::string_view reason) {
    [[maybe_unused]] const auto written = write(STDERR_FILENO, reason.data(), reason.size());
    _exit(kExecFailureStatus);
  }

  std::vector<std::string> environment;
  std::vector<char*> arguments, environmentPointers;
  BitMask cpus, nodes;
  int parentDeathSignal;
  pid_t parent = getpid();
};

}  // namespace

std::optional<std::string> findProgram(const std::string& name) {
  const char* variable = std::getenv("PATH");
  std::istringstream path(variable != nullptr ? variable : "");
  for (std::string directory; std::getline(path, directory, ':');) {
    std::filesystem::path file = std::filesystem::path(directory) / name;
    if (access(file.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(file)) return file;
  }
  return std::nullopt;
}

std::string getExecutablePath() { return std::filesystem::read_symlink("/proc/self/exe"); }

void Process::Endpoint::read() {
  std::array<char, 1U << 16U> buffer;
  // Bounded, so that a child that writes continuously cannot block the parent.
  for (std::size_t totalBytes = 0; descriptor >= 0 && totalBytes < kRetainedOutputBytes;) {
    const ssize_t bytes = ::read(descriptor, buffer.data(), buffer.size());
    if (bytes < 0 && errno == EAGAIN) return;
    if (bytes <= 0) return close();
    text.append(buffer.data(), bytes);
    totalBytes += bytes;
  }
}

void Process::Endpoint::close() {
  if (descriptor >= 0) ::close(std::exchange(descriptor, -1));
}

Process::Process(const ProcessOptions& options) {
  const ChildSetup setup(options);
  Endpoint childOutput, childChannel;
  const auto connect = [](Endpoint& parentEnd, Endpoint& childEnd, const std::array<int, 2>& descriptors) {
    parentEnd.descriptor = descriptors[0];
    childEnd.descriptor = descriptors[1];
    checkSystemCall(fcntl(parentEnd.descriptor, F_SETFL, O_NONBLOCK) == 0);
  };
  std::array<int, 2> descriptors{};
  checkSystemCall(pipe2(descriptors.data(), O_CLOEXEC) == 0);
  connect(output_, childOutput, descriptors);
  checkSystemCall(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, descriptors.data()) == 0);
  connect(channel_, childChannel, descriptors);

  prctl(PR_SET_CHILD_SUBREAPER, 1);  // makes orphaned grandchildren waitable
  pid_ = fork();
  checkSystemCall(pid_ >= 0);
  if (pid_ == 0) setup.execute(childOutput.descriptor, childChannel.descriptor);
  setpgid(pid_, pid_);  // the child does the same, because either process may run first
}

Process::~Process() {
  if (!hasExited()) killGroup();
}

/// Requires that the group leader has not been reaped, so that its PID cannot have been reused.
void Process::killGroup() {
  kill(-pid_, SIGKILL);
  int status = 0;
  rusage usage{};
  while (wait4(pid_, &status, 0, &usage) < 0 && errno == EINTR) continue;
  waitStatus_ = status;
  peakResidentBytes_ = std::int64_t(usage.ru_maxrss) * 1024;
  while (waitpid(-pid_, nullptr, 0) > 0) continue;
}

void Process::updateState() {
  siginfo_t info{};
  if (!hasExited() && waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0) killGroup();
  output_.read();
  channel_.read();
  if (output_.text.size() > 2 * kRetainedOutputBytes) output_.text.erase(0, output_.text.size() - kRetainedOutputBytes);
}

void Process::pollEach(const std::vector<Process*>& processes) {
  std::vector<pollfd> descriptors;
  for (const Process* process : processes) {
    descriptors.push_back({process->output_.descriptor, POLLIN, 0});
    descriptors.push_back({process->channel_.descriptor, POLLIN, 0});
  }
  ::poll(descriptors.data(), descriptors.size(), kPollMilliseconds);
  for (Process* process : processes) process->updateState();
}

void Process::pollAll(std::deque<Process>& processes) {
  std::vector<Process*> pointers;
  pointers.reserve(processes.size());
  for (Process& process : processes) pointers.push_back(&process);
  pollEach(pointers);
}

void Process::poll() { pollEach({this}); }

bool Process::waitForExit(double timeoutSeconds) {
  for (const double deadline = getTimeInSeconds() + timeoutSeconds; !hasExited() && getTimeInSeconds() < deadline;)
    poll();
  return hasExited();
}

std::vector<std::string> Process::takeMessages() {
  const std::size_t completeLength = channel_.text.rfind('\n') + 1;
  std::istringstream text(channel_.text.substr(0, completeLength));
  channel_.text.erase(0, completeLength);
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

void Process::sendMessage(const std::string& line) const {
  ::send(channel_.descriptor, (line + "\n").c_str(), line.size() + 1, MSG_NOSIGNAL);
}

bool Process::hasExitedWith(int status) const {
  return waitStatus_ && WIFEXITED(*waitStatus_) && WEXITSTATUS(*waitStatus_) == status;
}

std::string Process::describeExit() const {
  constexpr std::size_t kMaxLineCount = 8;
  std::string text = !waitStatus_ ? "was stopped"
                     : WIFEXITED(*waitStatus_)
                         ? fmt::format("exited with status {}", WEXITSTATUS(*waitStatus_))
                         : fmt::format("was terminated by a signal ({})", strsignal(WTERMSIG(*waitStatus_)));
  std::deque<std::string> lastLines;
  std::istringstream lines(getOutput());
  for (std::string line; std::getline(lines, line);) {
    lastLines.push_back(line);
    if (lastLines.size() > kMaxLineCount) lastLines.pop_front();
  }
  for (const std::string& line : lastLines) text += "\n    " + line;
  return text;
}

}  // namespace quadrille::support
