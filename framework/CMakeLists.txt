file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(quadrille_framework SHARED ${sources})
add_library(Quadrille::framework ALIAS quadrille_framework)
set_target_properties(quadrille_framework PROPERTIES EXPORT_NAME framework)
target_compile_features(quadrille_framework PUBLIC cxx_std_23)
target_include_directories(quadrille_framework PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE src)
target_link_libraries(quadrille_framework
                      PRIVATE Boost::headers TBB::tbb fmt::fmt tomlplusplus::tomlplusplus quadrille_xxhash ${CMAKE_DL_LIBS}
                      INTERFACE $<BUILD_INTERFACE:Eigen3::Eigen>)
# Kernels use only the inline part of Highway.
target_include_directories(quadrille_framework SYSTEM INTERFACE
                           $<BUILD_INTERFACE:$<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>>)
install(TARGETS quadrille_framework EXPORT Quadrille)

# NVTX is headers only, so the core still starts without CUDA.
find_path(QUADRILLE_NVTX_DIRECTORY nvtx3/nvToolsExt.h PATHS ${CUDAToolkit_INCLUDE_DIRS})
if(QUADRILLE_NVTX_DIRECTORY)
  set_source_files_properties(src/core/trace.cpp PROPERTIES COMPILE_DEFINITIONS QUADRILLE_NVTX
                              COMPILE_OPTIONS "-idirafter;${QUADRILLE_NVTX_DIRECTORY}")
endif()

add_subdirectory(mpi)
