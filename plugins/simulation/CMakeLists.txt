# The model is a separate library, so that tests can call it without running a job.
file(GLOB model_sources CONFIGURE_DEPENDS model/*.cpp)
add_library(quadrille_simulation_model STATIC ${model_sources})
target_include_directories(quadrille_simulation_model PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(quadrille_simulation_model PUBLIC -ffp-contract=off -fno-tree-vectorize -fno-math-errno
                       -fno-trapping-math)
target_link_libraries(quadrille_simulation_model PUBLIC Quadrille::pixel)

quadrille_add_plugin(simulation HOST_ONLY directory_writer.cpp simulated_conditions.cpp simulated_events.cpp
                     truth_tables.cpp LIBRARIES quadrille_simulation_model fmt::fmt)
