#include <quadrille/cuda/producer.h>
#include <quadrille/pixel/products.h>

using namespace quadrille;

struct Hardest {
  static constexpr auto kName = "hardest";
  EventColumn<float, "pt", "GeV"> pt;
};

constexpr int kWarpSize = 32;

/// Launched with one warp for each event.
__global__ void findHardest(const int* overflow, View<const pixel::Tracks> batch, float* hardest) {
  if (*overflow != 0) return;  // an earlier kernel overflowed a capacity, so the batch will be rerun
  const auto tracks = batch[blockIdx.x];
  float pt = 0;
  for (int track = threadIdx.x; track < tracks.size(); track += kWarpSize) pt = fmaxf(pt, tracks->pt[track]);
  for (int delta = kWarpSize / 2; delta > 0; delta /= 2) pt = fmaxf(pt, __shfl_down_sync(~0U, pt, delta));
  if (threadIdx.x == 0) hardest[blockIdx.x] = pt;
}

struct HardestTrack : CudaProducer {
  Input<pixel::Tracks> tracksIn{this};
  Output<Hardest> hardestOut{this};

  void produce(Batch& batch) const override {
    float* onDevice = batch.scratch<float>(batch.events());
    float* onHost = batch.hostScratch<float>(batch.events());
    findHardest<<<batch.events(), kWarpSize, 0, streamOf(batch)>>>(batch.overflow(), batch[tracksIn], onDevice);
    checkCuda(cudaGetLastError(), "findHardest");
    batch.copy(onHost, onDevice, batch.events());

    batch.then([this, onHost](Batch& later) {
      const auto hardest = later.makeOnHost(hardestOut, 0);
      for (int event = 0; event < later.events(); ++event) *hardest[event]->pt = onHost[event];
    });
  }
};
QUADRILLE_MODULE(HardestTrack, "Finds the maximum track pT of each event, with a CUDA kernel.");
