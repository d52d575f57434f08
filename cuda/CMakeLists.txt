# The framework opens this library when it wants a GPU, so nothing else needs the CUDA runtime to start.
add_library(quadrille_cuda MODULE src/cuda_device.cpp src/cuda_queue.cpp src/table_kernels.cu)
target_link_libraries(quadrille_cuda PRIVATE quadrille_cuda_headers Quadrille::framework fmt::fmt CUDA::cudart)

add_library(quadrille_cuda_headers INTERFACE)
add_library(Quadrille::cuda ALIAS quadrille_cuda_headers)
set_target_properties(quadrille_cuda_headers PROPERTIES EXPORT_NAME cuda)
target_include_directories(quadrille_cuda_headers INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# For nvcc, the headers in backend/ replace the framework's headers of the same names, so they must come first on the
# include path. EXPORT_NO_SYSTEM keeps the directory ahead of all -isystem directories in a project that imports it.
target_include_directories(quadrille_cuda_headers BEFORE INTERFACE
                           $<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CUDA>:${CMAKE_CURRENT_SOURCE_DIR}/backend>>
                           $<INSTALL_INTERFACE:$<$<COMPILE_LANGUAGE:CUDA>:$<INSTALL_PREFIX>/include/quadrille/cuda/backend>>)
set_target_properties(quadrille_cuda_headers PROPERTIES EXPORT_NO_SYSTEM ON)
install(TARGETS quadrille_cuda_headers EXPORT Quadrille)

# Only `quadrille profile` opens this one.
if(TARGET CUDA::cupti)
  add_library(quadrille_cupti MODULE cupti/cupti_recorder.cpp)
  target_link_libraries(quadrille_cupti PRIVATE Quadrille::framework CUDA::cupti CUDA::cudart)
endif()
