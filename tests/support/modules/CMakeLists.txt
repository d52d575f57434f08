set(QUADRILLE_PLUGIN_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test_plugins)
quadrille_add_plugin(testing small_modules.cpp kernel_modules.cpp plain_cuda.cu)

# A plugin with an old ABI version, which the loader must reject.
add_library(outdated.baseline MODULE outdated_plugin.cpp)
target_link_libraries(outdated.baseline PRIVATE Quadrille::framework)
set_target_properties(outdated.baseline PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${QUADRILLE_PLUGIN_DIRECTORY}/outdated)
