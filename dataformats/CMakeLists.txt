add_subdirectory(pixel)
add_subdirectory(hdf5)
