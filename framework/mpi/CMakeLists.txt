# The MPI transport, and the support for launchers and for several ranks on one machine.
add_library(quadrille_launcher STATIC launcher.cpp rank_resources.cpp)
target_include_directories(quadrille_launcher PUBLIC ..)
target_link_libraries(quadrille_launcher PUBLIC Quadrille::framework PRIVATE fmt::fmt ${CMAKE_DL_LIBS})

set(QUADRILLE_MPI AUTO CACHE STRING "Build MPI support: ON, OFF, or AUTO to build it if MPI and hwloc are found")
if(QUADRILLE_MPI AND HWLOC_FOUND)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI 3 COMPONENTS CXX QUIET)
endif()
if(MPI_CXX_FOUND)
  add_library(quadrille_mpi MODULE mpi_network.cpp)
  target_include_directories(quadrille_mpi PRIVATE ..)
  target_link_libraries(quadrille_mpi PRIVATE Quadrille::framework MPI::MPI_CXX)
  target_link_options(quadrille_mpi PRIVATE LINKER:--as-needed)  # Open MPI 5 has no library of C++ bindings
elseif(QUADRILLE_MPI AND NOT QUADRILLE_MPI STREQUAL "AUTO")
  message(FATAL_ERROR "QUADRILLE_MPI needs MPI 3 and hwloc, as in Debian's libopenmpi-dev and libhwloc-dev")
else()
  message(STATUS "Quadrille is built without MPI")
  file(REMOVE ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libquadrille_mpi.so)  # left by an earlier configuration
endif()
