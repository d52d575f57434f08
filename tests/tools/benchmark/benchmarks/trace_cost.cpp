// Measures the time of one trace range while no listener is installed.
#include <cstdio>

#include "quadrille/backend/gpu_recorder.h"
#include "quadrille/trace.h"

int main() {
  using namespace quadrille::trace;
  constexpr int kRangeCount = 100'000'000;
  const std::int64_t start = getTimeInNanoseconds();
  for (int i = 0; i < kRangeCount; ++i) const Range range("benchmark", i);
  std::printf("%.2f ns for each range\n", double(getTimeInNanoseconds() - start) / kRangeCount);
}
