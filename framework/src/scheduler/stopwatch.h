#pragma once

#include <chrono>

namespace quadrille {

/// Measures the wall-clock time since its construction.
class Stopwatch {
 public:
  double getSeconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace quadrille
