# CMake's FindHDF5 needs the C language and compiles a probe; pkg-config knows the same at once.
pkg_check_modules(HDF5 REQUIRED IMPORTED_TARGET GLOBAL hdf5>=1.10.7)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(quadrille_hdf5 SHARED ${sources})
add_library(Quadrille::hdf5 ALIAS quadrille_hdf5)
set_target_properties(quadrille_hdf5 PROPERTIES EXPORT_NAME hdf5)
target_include_directories(quadrille_hdf5 PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(quadrille_hdf5 PUBLIC Quadrille::framework PRIVATE Boost::headers PkgConfig::HDF5 fmt::fmt quadrille_xxhash)
install(TARGETS quadrille_hdf5 EXPORT Quadrille)
