// The baseline for start-up time on a GPU: a process that creates a CUDA context and exits.
#include <cuda_runtime_api.h>

int main() { return cudaSetDevice(0) == cudaSuccess ? 0 : 1; }
