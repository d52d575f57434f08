quadrille_add_tests(output Quadrille::hdf5 PkgConfig::HDF5)
target_compile_definitions(test_output PRIVATE QUADRILLE_MANUAL="${PROJECT_SOURCE_DIR}/docs/output.md")

add_executable(bare_hdf5_loop EXCLUDE_FROM_ALL bare/bare_hdf5_loop.cpp)
target_link_libraries(bare_hdf5_loop PRIVATE PkgConfig::HDF5)
