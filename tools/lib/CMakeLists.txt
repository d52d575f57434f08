# quadrille_add_tool_library(NAME [LIBRARIES...]) builds the static library quadrille_NAME from the directory NAME.
function(quadrille_add_tool_library name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(quadrille_${name} STATIC ${sources})
  target_include_directories(quadrille_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(quadrille_${name} PUBLIC Quadrille::framework ${ARGN} PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
endfunction()

quadrille_add_tool_library(support ${CMAKE_DL_LIBS})
quadrille_add_tool_library(report quadrille_support Quadrille::pixel)
quadrille_add_tool_library(tuning Quadrille::pixel Eigen3::Eigen)
quadrille_add_tool_library(benchmark quadrille_support)
quadrille_add_tool_library(profile quadrille_support)

# This library loads the HDF5 library on demand, so that the command starts without it.
quadrille_add_tool_library(inspection quadrille_support)
target_include_directories(quadrille_inspection PUBLIC $<TARGET_PROPERTY:quadrille_hdf5,INTERFACE_INCLUDE_DIRECTORIES>)
add_dependencies(quadrille_inspection quadrille_hdf5)

if(HWLOC_FOUND)
  add_library(quadrille_hwloc MODULE benchmark/hwloc/assign_cpus.cpp)
  target_include_directories(quadrille_hwloc PRIVATE .)
  target_link_libraries(quadrille_hwloc PRIVATE Quadrille::framework PkgConfig::HWLOC)
endif()
