#include "progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "signal_stop_token.h"

namespace quadrille::tools {
namespace {

constexpr const char* kClearLine = "\r\033[K";

}  // namespace

ProgressBar::ProgressBar(std::optional<double> totalSeconds)
    : totalSeconds_(totalSeconds), isTerminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::show(const Progress& progress) {
  std::optional<double> fraction;
  if (totalSeconds_) fraction = progress.seconds / *totalSeconds_;
  if (progress.totalEventCount) fraction = double(progress.completedEventCount) / double(*progress.totalEventCount);
  show(fraction, fmt::format("{} events, {:.0f} events/s", progress.completedEventCount,
                             double(progress.completedEventCount) / progress.seconds));
}

void ProgressBar::show(std::optional<double> fraction, const std::string& text) {
  if (!isTerminal_) return;
  constexpr int kWidth = 30;
  const double shown = std::min(1.0, fraction.value_or(0));
  const std::string bar =
      fmt::format("[{:<{}}] {:3.0f}%  ", std::string(int(shown * kWidth), '#'), kWidth, 100 * shown);
  fmt::print(stderr, "{}{}{}", kClearLine, fraction ? bar : "", text);
  isShown_ = true;
}

void ProgressBar::clear() noexcept {
  if (std::exchange(isShown_, false)) (void)std::fputs(kClearLine, stderr);
}

JobSummary runWithProgress(const Workflow& workflow, JobOptions options) {
  ProgressBar bar(options.maxSeconds);
  options.stopToken = getSignalStopToken();
  options.onProgress = [&](const Progress& progress) { bar.show(progress); };
  return Job(workflow, std::move(options)).run();
}

}  // namespace quadrille::tools
