add_subdirectory(lib)
add_subdirectory(quadrille)

# What `quadrille new-plugin` copies.
file(GLOB template CONFIGURE_DEPENDS plugin_template/*)
foreach(file IN LISTS template)
  cmake_path(GET file FILENAME name)
  configure_file(${file} ${PROJECT_BINARY_DIR}/share/quadrille/plugin_template/${name} COPYONLY)
endforeach()
install(FILES ${template} DESTINATION share/quadrille/plugin_template)
