file(GLOB_RECURSE workflows CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.toml)
foreach(workflow IN LISTS workflows)
  configure_file(${workflow} ${PROJECT_BINARY_DIR}/share/quadrille/${workflow} COPYONLY)
endforeach()
