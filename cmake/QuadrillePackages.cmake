# `cpack` makes a .deb, and a tarball that carries the libraries without which the program does not start.

foreach(library TBB::tbb fmt::fmt tomlplusplus::tomlplusplus Boost::program_options)
  get_target_property(type ${library} TYPE)
  if(type MATCHES "INTERFACE|STATIC")
    continue()
  endif()
  # The program loads a library through a chain of symbolic links, so the whole chain is installed.
  install(CODE "file(INSTALL \"$<TARGET_FILE:${library}>\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/lib\" FOLLOW_SYMLINK_CHAIN)"
          COMPONENT carried EXCLUDE_FROM_ALL)
  if(type STREQUAL "SHARED_LIBRARY")
    install(IMPORTED_RUNTIME_ARTIFACTS ${library} DESTINATION lib COMPONENT carried EXCLUDE_FROM_ALL)
  endif()
endforeach()
file(GLOB licences /usr/share/doc/libtbb[0-9]*/copyright /usr/share/doc/libfmt[0-9]*/copyright
     /usr/share/doc/libtomlplusplus[0-9]*/copyright /usr/share/doc/libboost-program-options[0-9]*[0-9]/copyright)
foreach(licence IN LISTS licences)
  cmake_path(GET licence PARENT_PATH directory)
  cmake_path(GET directory FILENAME owner)
  install(FILES ${licence} DESTINATION share/doc/quadrille/carried/${owner} COMPONENT carried EXCLUDE_FROM_ALL)
endforeach()

# Both packages carry the compiler's libraries, which can be newer than the system's. Only Quadrille finds them there.
foreach(library libstdc++.so.6 libgcc_s.so.1)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${library} OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(REAL_PATH ${path} path)
  install(FILES ${path} DESTINATION ${QUADRILLE_RUNTIME_DIRECTORY} RENAME ${library} COMPONENT runtime EXCLUDE_FROM_ALL)
endforeach()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME quadrille)
set(CPACK_PACKAGE_CONTACT "The Quadrille maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Event processing on CPUs and GPUs, with pixel track reconstruction")
set(CPACK_PACKAGE_DESCRIPTION "The quadrille command, its plugins and workflows, and what a new plugin builds against.")
set(CPACK_PACKAGE_FILE_NAME quadrille-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "make, libeigen3-dev, libhwy-dev")
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackByGenerator.cmake)
file(CONFIGURE OUTPUT ${CPACK_PROJECT_CONFIG_FILE} @ONLY CONTENT [[
list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "@PROJECT_BINARY_DIR@" Quadrille runtime /)
if(CPACK_GENERATOR STREQUAL "TGZ")
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "@PROJECT_BINARY_DIR@" Quadrille carried /)
endif()
]])
include(CPack)
