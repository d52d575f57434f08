// Child processes that never outlive their parent.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace quadrille::support {

/// The file descriptor on which a child finds the socket to its parent.
inline constexpr int kChannelDescriptor = 3;

/// Operating-system indices of CPUs and NUMA nodes. An empty list imposes no restriction.
struct Affinity {
  std::vector<int> cpus, memoryNodes;
};

struct ProcessOptions {
  std::vector<std::string> arguments;              ///< The first is the path of the executable.
  std::map<std::string, std::string> environment;  ///< Added to the environment of the parent.
  Affinity affinity;
  int parentDeathSignal = SIGKILL;  ///< Sent to the child if the parent dies.
};

/// Returns the path of the executable `name` on PATH, if there is one.
std::optional<std::string> findProgram(const std::string& name);
/// Returns the path of the running executable.
std::string getExecutablePath();

/// A child that leads a new process group and reads /dev/null as its standard input. The process group is killed when
/// the child exits or this object is destroyed.
class Process {
 public:
  /// Starts the child. Requires that `options.arguments` is not empty. Throws an `Error` if no process can be created;
  /// a child that cannot execute its program exits with status 127.
  explicit Process(const ProcessOptions& options);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Waits up to 25 ms for output from any of `processes`, then reads their output and reaps those that have exited.
  static void pollAll(std::deque<Process>& processes);
  /// Like `pollAll`, for this process only.
  void poll();
  /// Returns whether the child exited within `timeoutSeconds`. A signal does not end the wait.
  bool waitForExit(double timeoutSeconds);

  /// Returns the merged standard output and standard error. Only the last 256 KiB are guaranteed to be retained.
  const std::string& getOutput() const { return output_.text; }
  /// Returns the complete lines that have arrived on the channel since the last call.
  std::vector<std::string> takeMessages();
  /// Writes `line` and a newline to the channel. A failure is ignored: the child has then exited, which `poll` detects.
  void sendMessage(const std::string& line) const;

  bool hasExited() const { return waitStatus_.has_value(); }
  bool hasExitedWith(int status) const;
  /// Requires `hasExited()`.
  std::int64_t getPeakResidentBytes() const { return peakResidentBytes_; }
  /// Returns a phrase such as "exited with status 1", followed by the last lines of the output.
  std::string describeExit() const;

 private:
  /// Owns a file descriptor, and accumulates what is read from it.
  struct Endpoint {
    Endpoint() = default;
    Endpoint(const Endpoint&) = delete;
    Endpoint& operator=(const Endpoint&) = delete;
    ~Endpoint() { close(); }

    void read();
    void close();

    int descriptor = -1;
    std::string text;
  };

  static void pollEach(const std::vector<Process*>& processes);
  void updateState();
  void killGroup();

  Endpoint output_, channel_;
  pid_t pid_ = -1;
  std::optional<int> waitStatus_;
  std::int64_t peakResidentBytes_ = 0;
};

}  // namespace quadrille::support
