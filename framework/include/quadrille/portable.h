/// @file
/// The macros with which one source compiles for the host and for CUDA.
#pragma once

#ifdef __CUDACC__
/// Marks a function that both kernels and host code call.
#define QD_PORTABLE __host__ __device__ __forceinline__
/// Marks a function that only kernels call, because it uses a block, an atomic or a list.
#define QD_DEVICE __device__ __forceinline__
/// Marks the body of a kernel: `[=] QD_KERNEL(int event, int row) { ... }`.
#define QD_KERNEL __device__
#else
#define QD_PORTABLE inline __attribute__((always_inline))
#define QD_DEVICE inline __attribute__((always_inline))
#define QD_KERNEL
#endif

/// Exports a symbol from a shared library. All other symbols are hidden, so that code for one instruction-set level is
/// never called from the library of another.
#define QD_EXPORT __attribute__((visibility("default")))
