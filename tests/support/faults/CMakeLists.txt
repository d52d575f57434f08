# Support code shared by the fault tests, the fuzz targets and write_pathological_inputs. It does not use Catch2.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(fault_kit STATIC ${sources})
target_include_directories(fault_kit PUBLIC ../..)
target_link_libraries(fault_kit PUBLIC quadrille_simulation_model)
