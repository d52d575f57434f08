// Two kernels with the same loop. Its iteration count is uniform within a warp in one, and divergent in the other.
#include "quadrille/cuda/producer.h"

namespace quadrille::testing {

constexpr int kBlockCount = 1024, kThreadsPerBlock = 128;

__device__ void iterate(float* results, unsigned selector) {
  float value = float(threadIdx.x);
#pragma unroll 1
  for (unsigned step = 0; step <= selector % 32; ++step) value = value * 0.5F + 1;
  results[blockIdx.x * kThreadsPerBlock + threadIdx.x] = value;
}

__global__ void uniform(float* results) { iterate(results, blockIdx.x); }

__global__ void divergent(float* results) { iterate(results, threadIdx.x); }

class KernelPair : public CudaProducer {
  void produce(Batch& batch) const override {
    auto* results = batch.scratch<float>(kBlockCount * kThreadsPerBlock);
    uniform<<<kBlockCount, kThreadsPerBlock, 0, streamOf(batch)>>>(results);
    divergent<<<kBlockCount, kThreadsPerBlock, 0, streamOf(batch)>>>(results);
    checkCuda(cudaGetLastError(), "the kernel pair");
  }
};
QUADRILLE_MODULE(KernelPair, "Runs a uniform kernel and a divergent kernel.");

}  // namespace quadrille::testing
