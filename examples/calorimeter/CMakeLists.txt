cmake_minimum_required(VERSION 4.4)
project(Calorimeter CXX)
find_package(Quadrille REQUIRED)

quadrille_add_plugin(showers showers.cpp)
quadrille_add_plugin(calorimeter HOST_ONLY physics_tables.cpp report.cpp)

enable_testing()
quadrille_add_plugin_test(showers test.cpp)
add_dependencies(test_showers calorimeter)
configure_file(workflow.toml workflow.toml COPYONLY)
