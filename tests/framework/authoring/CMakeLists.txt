quadrille_add_tests(authoring Quadrille::hdf5)

set(QUADRILLE_PLUGIN_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test_plugins)
set(QUADRILLE_CHECKED ON)
list(FILTER QUADRILLE_TARGETS INCLUDE REGEX cuda)
list(APPEND QUADRILLE_TARGETS baseline)
include_directories(../..)
quadrille_add_plugin(authoring modules/authoring.cpp)
