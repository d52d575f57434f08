// Test modules with plain CUDA kernels.
#include <cuda/std/chrono>

#include "quadrille/cuda/producer.h"
#include "tables.h"

namespace quadrille::testing {

__global__ void sumSquares(const int* overflow, View<const Numbers> numbers, std::int64_t* sums) {
  if (*overflow != 0) return;
  const auto event = numbers[int(blockIdx.x)];
  std::int64_t sum = 0;
  for (int row = 0; row < event.size(); ++row) sum += std::int64_t(event->value[row]) * event->value[row];
  sums[blockIdx.x] = sum;
}

/// Passes its result through the host, to exercise cached buffers and copies in both directions.
class PlainSquares : public CudaProducer {
 public:
  void produce(Batch& batch) const override {
    auto* sums = batch.scratch<std::int64_t>(batch.events());
    auto* onHost = batch.hostScratch<std::int64_t>(batch.events());
    sumSquares<<<batch.events(), 1, 0, streamOf(batch)>>>(batch.overflow(), batch[numbers_], sums);
    checkCuda(cudaGetLastError(), "sumSquares");
    batch.copy(onHost, sums, batch.events());
    batch.then([this, onHost](Batch& later) {
      for (int event = 0; event < later.events(); ++event) onHost[event] += 1;
      later.copy(later.make(totals_).slice(0, 0, 0)->total.data, onHost, later.events());
    });
  }

 private:
  Input<Numbers> numbers_{this};
  Output<Totals> totals_{this};
};
QUADRILLE_MODULE(PlainSquares, "Computes 1 plus the sum of the squares of each event's numbers.");

__global__ void sleepFor(int milliseconds) {
  namespace chrono = ::cuda::std::chrono;
  const auto end = chrono::system_clock::now() + chrono::milliseconds(milliseconds);
  while (chrono::system_clock::now() < end) __nanosleep(10000);
}

class Sleep : public CudaProducer {
  void produce(Batch& batch) const override {
    sleepFor<<<1, 1, 0, streamOf(batch)>>>(milliseconds_);
    checkCuda(cudaGetLastError(), "sleepFor");
  }

  Parameter<int> milliseconds_{this, "milliseconds", 1000, "duration of the kernel"};
};
QUADRILLE_MODULE(Sleep, "Keeps the GPU busy.");

__global__ void trap() { __trap(); }

class Trap : public CudaProducer {
  void produce(Batch& batch) const override {
    trap<<<1, 1, 0, streamOf(batch)>>>();
    checkCuda(cudaGetLastError(), "trap");
  }
};
QUADRILLE_MODULE(Trap, "Runs a kernel that faults.");

}  // namespace quadrille::testing
