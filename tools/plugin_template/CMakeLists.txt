cmake_minimum_required(VERSION 4.4)
project(@NAME@ CXX)
find_package(Quadrille REQUIRED)

quadrille_add_plugin(@NAME@ module.cpp)

enable_testing()
quadrille_add_plugin_test(@NAME@ test.cpp)
add_test(NAME workflow COMMAND Quadrille::quadrille --config ${PROJECT_SOURCE_DIR}/workflow.toml
                               --plugin-path ${PROJECT_BINARY_DIR} --maxEvents 4)
