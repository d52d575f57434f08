quadrille_add_tests(benchmark quadrille_benchmark quadrille_profile)

set(QUADRILLE_PLUGIN_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test_plugins/benchmark)
quadrille_add_plugin(fixed_latency HOST_ONLY modules/fixed_latency.cpp)
quadrille_add_plugin(empty modules/empty.cpp)
quadrille_add_plugin(divergence modules/divergence.cu)

# A stub of the NVIDIA driver with two GPUs, which has the functions that `quadrille bench` calls.
add_library(fake_driver MODULE modules/fake_driver.cpp)
set_target_properties(fake_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${QUADRILLE_PLUGIN_DIRECTORY} CXX_VISIBILITY_PRESET default)

add_executable(benchmark_trace_cost benchmarks/trace_cost.cpp)
target_link_libraries(benchmark_trace_cost PRIVATE Quadrille::framework)

if("cuda" IN_LIST QUADRILLE_TARGETS)
  add_executable(benchmark_cuda_start benchmarks/cuda_start.cpp)
  target_link_libraries(benchmark_cuda_start PRIVATE CUDA::cudart)
endif()
