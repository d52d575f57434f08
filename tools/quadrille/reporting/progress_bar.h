// The progress display of a running job.
#pragma once

#include <optional>

#include "quadrille/job.h"

namespace quadrille::tools {

/// One line on standard error, shown only if that is a terminal. The destructor clears it.
class ProgressBar {
 public:
  /// `totalSeconds` is the job's time limit, which gives the completed fraction if the event count is unknown.
  explicit ProgressBar(std::optional<double> totalSeconds);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  /// Redraws the line for `progress`.
  void show(const Progress& progress);
  /// Redraws the line with a bar for `fraction`, if there is one, followed by `text`.
  void show(std::optional<double> fraction, const std::string& text);
  /// Erases the line, if it is shown.
  void clear() noexcept;

 private:
  std::optional<double> totalSeconds_;
  bool isTerminal_, isShown_ = false;
};

/// Runs a job of `workflow` and `options` with a progress bar. On return its modules are destroyed and their files
/// closed.
JobSummary runWithProgress(const Workflow& workflow, JobOptions options);

}  // namespace quadrille::tools
