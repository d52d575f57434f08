quadrille_add_tests(faults fault_kit Quadrille::hdf5)

# The plugins that a test of the pixel job loads.
add_custom_target(pixel_job)
add_dependencies(pixel_job conditions hits output raw_to_cluster simulation skim source tracks validation vertices)
add_dependencies(test_faults fake_driver outdated.baseline pixel_job testing)

add_executable(write_pathological_inputs EXCLUDE_FROM_ALL generator/write_pathological_inputs.cpp)
target_link_libraries(write_pathological_inputs PRIVATE fault_kit)
add_dependencies(write_pathological_inputs pixel_job quadrille)
