# The installation, and the CMake package. find_package(Quadrille) finds an installed copy, or this build directory.

install(TARGETS quadrille EXPORT Quadrille)

include(CMakePackageConfigHelpers)
set(package lib/cmake/Quadrille)
set(built_package ${PROJECT_BINARY_DIR}/${package})
configure_file(cmake/QuadrilleConfig.cmake.in ${built_package}/QuadrilleConfig.cmake @ONLY)
write_basic_package_version_file(${built_package}/QuadrilleConfigVersion.cmake COMPATIBILITY SameMajorVersion)
export(EXPORT Quadrille NAMESPACE Quadrille:: FILE ${built_package}/QuadrilleLibraries.cmake)
install(EXPORT Quadrille NAMESPACE Quadrille:: FILE QuadrilleLibraries.cmake DESTINATION ${package})
install(FILES ${built_package}/QuadrilleConfig.cmake ${built_package}/QuadrilleConfigVersion.cmake DESTINATION ${package})
foreach(file QuadrilleTargets.cmake QuadrillePlugin.cmake plugin.map)
  configure_file(cmake/${file} ${built_package}/${file} COPYONLY)
  install(FILES cmake/${file} DESTINATION ${package})
endforeach()

foreach(library quadrille_cuda quadrille_cupti quadrille_hwloc quadrille_mpi)
  if(TARGET ${library})
    install(TARGETS ${library} DESTINATION lib)
  endif()
endforeach()

target_include_directories(quadrille_framework INTERFACE $<INSTALL_INTERFACE:include>)
install(DIRECTORY framework/include/ cuda/include/ dataformats/pixel/include/ dataformats/hdf5/include/ DESTINATION include)
install(DIRECTORY cuda/backend DESTINATION include/quadrille/cuda)
install(DIRECTORY config/ DESTINATION share/quadrille FILES_MATCHING PATTERN *.toml)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION share/doc/quadrille)
install(DIRECTORY docs examples DESTINATION share/doc/quadrille USE_SOURCE_PERMISSIONS REGEX "/build[^/]*$" EXCLUDE)
