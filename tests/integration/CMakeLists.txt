# These tests use the command and h5py as users do.
function(quadrille_has_test_modules result python)
  execute_process(COMMAND ${python} -c "import h5py, pytest" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(QUADRILLE_TEST_PYTHON python3 VALIDATOR quadrille_has_test_modules)

add_library(file_system_mock MODULE file_system_mock.cpp)
set_target_properties(file_system_mock PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test_plugins/mocks
                      CXX_VISIBILITY_PRESET default)

# Each pytest case is the CTest test integration.FILE.CASE. A parameter's ID must not contain a semicolon.
if(QUADRILLE_TEST_PYTHON)
  discover_tests(
    COMMAND ${QUADRILLE_TEST_PYTHON} -B -m pytest -q -rs --color=no -p no:cacheprovider --rootdir=${CMAKE_CURRENT_SOURCE_DIR}
    DISCOVERY_ARGS --collect-only ${CMAKE_CURRENT_SOURCE_DIR}
    DISCOVERY_MATCH "^test_([a-z0-9_]+)\\.py::test_(.+)$"
    TEST_NAME "integration.\\1.\\2"
    TEST_ARGS "${CMAKE_CURRENT_SOURCE_DIR}/test_\\1.py::test_\\2"
    TEST_PROPERTIES TIMEOUT 900 SKIP_REGULAR_EXPRESSION "\n1 skipped in "
                    ENVIRONMENT "QUADRILLE_BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER}"
                    ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:$<PATH:GET_PARENT_PATH,${CMAKE_COMMAND}>")
else()
  # Without pytest the cases cannot be listed. CI installs it, so there its absence is a failure.
  add_test(NAME integration.prerequisites COMMAND sh -c "echo 'there is no python3 with pytest and h5py' && exit ${skip_exit_code}")
  if(NOT DEFINED ENV{CI})
    set_tests_properties(integration.prerequisites PROPERTIES SKIP_RETURN_CODE ${skip_exit_code})
  endif()
endif()

foreach(name installed examples)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-${name} ${PROJECT_BINARY_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CMAKE_GENERATOR=${CMAKE_GENERATOR}"
                       ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:$<PATH:GET_PARENT_PATH,${CMAKE_COMMAND}>")
endforeach()

# Never built: it gives clang-tidy the compile commands of the examples and the plugin template.
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*/*.cpp ${PROJECT_SOURCE_DIR}/tools/plugin_template/*.cpp)
add_library(linted_examples OBJECT EXCLUDE_FROM_ALL ${examples})
set_target_properties(linted_examples PROPERTIES UNITY_BUILD OFF)
quadrille_use_headers(linted_examples)
target_compile_options(linted_examples PRIVATE -fopenmp-simd)
