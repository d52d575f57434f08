# quadrille_add_plugin(NAME [HOST_ONLY] sources... [LIBRARIES libraries...])
#
# Builds NAME.TARGET.so for each of QUADRILLE_TARGETS, with the flags that keep results the same on all of them. Each
# vector level has its own library, because inline functions of different levels in one end in illegal instructions.
# A .cu file goes into the CUDA library alone. With HOST_ONLY there is one library, for any processor.
#
# quadrille_add_plugin_test(NAME sources...)
#
# Builds the program test_NAME beside the plugin NAME, where a ModuleTest finds it, and adds it to CTest.

option(QUADRILLE_CHECKED "Views test their bounds, and fresh memory is poisoned" OFF)

# Only a plugin that includes their headers needs these.
find_package(Eigen3 NO_MODULE QUIET)
find_package(hwy QUIET)

function(quadrille_use_headers target)
  target_link_libraries(${target} PRIVATE Quadrille::framework Quadrille::pixel $<TARGET_NAME_IF_EXISTS:Eigen3::Eigen>)
  target_link_options(${target} PRIVATE LINKER:--as-needed)  # drops the pixel library from a plugin that does not call it
  if(TARGET hwy::hwy)
    target_include_directories(${target} SYSTEM PRIVATE $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
  endif()
  set_target_properties(${target} PROPERTIES CXX_SCAN_FOR_MODULES OFF)  # spares a pass over every source
  target_compile_definitions(${target} PRIVATE $<$<BOOL:${QUADRILLE_CHECKED}>:QUADRILLE_CHECKED>)
  foreach(option IN LISTS QUADRILLE_DIAGNOSTICS)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${option}>)
  endforeach()
endfunction()

function(quadrille_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 plugin "HOST_ONLY" "" "LIBRARIES")
  set(sources ${plugin_UNPARSED_ARGUMENTS})
  set(host_sources ${sources})
  list(FILTER host_sources EXCLUDE REGEX "\\.cu$")
  set(targets ${QUADRILLE_TARGETS})
  if(plugin_HOST_ONLY)
    set(targets baseline)
  endif()
  if(NOT QUADRILLE_PLUGIN_DIRECTORY)
    set(QUADRILLE_PLUGIN_DIRECTORY ${CMAKE_BINARY_DIR})
  endif()
  # As in the installation: CMake pads another RPATH with an empty entry, which stands for the working directory.
  set(rpath $ORIGIN/..)
  foreach(library IN LISTS plugin_LIBRARIES)
    if(TARGET ${library})
      get_target_property(type ${library} TYPE)
      get_target_property(is_imported ${library} IMPORTED)
      if(type STREQUAL SHARED_LIBRARY AND NOT is_imported)
        list(APPEND rpath $ORIGIN/$<PATH:RELATIVE_PATH,$<TARGET_FILE_DIR:${library}>,${QUADRILLE_PLUGIN_DIRECTORY}>)
      endif()
    endif()
  endforeach()

  # The vectoriser fuses rotations into vfmaddsub even with contraction off, so only marked loops may use it.
  set(host_flags -ffp-contract=off -fno-tree-vectorize -fopenmp-simd -fno-math-errno -fno-trapping-math)
  if(QUADRILLE_CHECKED)
    # An exception cannot leave a vectorised loop.
    list(TRANSFORM host_flags REPLACE -fopenmp-simd -Wno-unknown-pragmas)
  endif()
  # A kernel that captures `this` works on the host and faults on a GPU.
  list(APPEND host_flags $<$<CXX_COMPILER_ID:GNU>:-Werror=deprecated>)
  set(flags_baseline "")
  set(flags_unoptimised -O0)
  # Some loops are vectorised only with gather instructions, which these tunings leave out.
  set(gathers $<$<CXX_COMPILER_ID:GNU>:-mtune-ctrl=use_gather>)
  set(flags_x86-64-v3 -march=x86-64-v3 -mtune=skylake ${gathers} -maes -mpclmul)
  set(flags_x86-64-v4 -march=x86-64-v4 -mtune=icelake-server ${gathers} -maes -mpclmul -mprefer-vector-width=512)
  # nvcc only warns of host code in a kernel, and the kernel then computes garbage. 3189 is for a line that
  # starts with a variable called module, and 20012 for Eigen's marks on defaulted functions.
  set(cuda_flags --fmad=false --extended-lambda --expt-relaxed-constexpr -lineinfo -Werror=all-warnings
                 --diag-suppress=3189,20012 -Xcompiler=-ffp-contract=off)

  if(NOT sources)
    message(FATAL_ERROR "quadrille_add_plugin takes a name and then the sources")
  elseif(NOT host_sources AND NOT "cuda" IN_LIST targets)
    message(STATUS "The plugin '${name}' is all CUDA, so this build leaves it out")
  endif()
  if(plugin_HOST_ONLY)
    # The loader would prefer the libraries that an earlier build without HOST_ONLY has left.
    foreach(target cuda x86-64-v3 x86-64-v4)
      file(REMOVE ${QUADRILLE_PLUGIN_DIRECTORY}/${name}.${target}.so)
      install(CODE "file(REMOVE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/quadrille/${name}.${target}.so\")")
    endforeach()
  endif()
  add_custom_target(${name} ALL)
  foreach(target IN LISTS targets)
    set(library ${name}.${target})
    if(target STREQUAL "cuda")
      # CMake gives a file one language, so nvcc gets each through a file of its own.
      add_library(${library} MODULE)
      foreach(source IN LISTS sources)
        cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
        string(MAKE_C_IDENTIFIER ${source} stem)
        file(CONFIGURE OUTPUT ${library}/${stem}.cu CONTENT "#include \"${path}\"\n" @ONLY)
        target_sources(${library} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${library}/${stem}.cu)
      endforeach()
      target_compile_options(${library} PRIVATE ${cuda_flags})
      target_link_libraries(${library} PRIVATE Quadrille::cuda)
      # The include path selects the kernel backend, so CUDA's directories must precede those of the calling project.
      target_include_directories(${library} BEFORE PRIVATE $<TARGET_PROPERTY:Quadrille::cuda,INTERFACE_INCLUDE_DIRECTORIES>)
    elseif(NOT DEFINED flags_${target})
      message(FATAL_ERROR "The levels are baseline, x86-64-v3, x86-64-v4 and unoptimised, not '${target}'")
    elseif(host_sources)
      add_library(${library} MODULE ${host_sources})
      target_compile_options(${library} PRIVATE ${host_flags} ${flags_${target}})
    else()
      continue()
    endif()
    # Eigen orders its sums differently when it vectorises.
    target_compile_definitions(${library} PRIVATE EIGEN_DONT_VECTORIZE $<$<BOOL:${plugin_HOST_ONLY}>:QUADRILLE_HOST_ONLY>)
    quadrille_use_headers(${library})
    target_link_libraries(${library} PRIVATE ${plugin_LIBRARIES})
    if(NOT QUADRILLE_SANITIZE)  # Clang leaves a sanitizer's symbols to the program
      target_link_options(${library} PRIVATE "LINKER:-z,defs")
    endif()
    target_link_options(${library} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map")
    set_target_properties(${library} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${QUADRILLE_PLUGIN_DIRECTORY}
                          CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON INSTALL_RPATH "${rpath}"
                          INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
    add_dependencies(${name} ${library})
    if(NOT QUADRILLE_PLUGINS_ARE_FOR_TESTS)
      install(TARGETS ${library} DESTINATION lib/quadrille)
    endif()
  endforeach()
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${QUADRILLE_PLUGIN_DIRECTORY})
endfunction()

function(quadrille_add_plugin_test name)
  add_executable(test_${name} ${ARGN})
  quadrille_use_headers(test_${name})
  target_compile_options(test_${name} PRIVATE -ffp-contract=off)
  get_target_property(directory ${name} LIBRARY_OUTPUT_DIRECTORY)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${directory})
  add_dependencies(test_${name} ${name})
  add_test(NAME ${name} COMMAND test_${name})
endfunction()
