find_package(Catch2 REQUIRED)
include(Catch)
set(skip_exit_code 77)
set(QUADRILLE_PLUGINS_ARE_FOR_TESTS ON)
# Tests compile much faster this way, and spend their time in the libraries.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O1>)

add_compile_definitions(QUADRILLE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/data")

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support SHARED ${sources})
set_target_properties(test_support PROPERTIES CXX_VISIBILITY_PRESET default)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/tools/lib)
target_compile_definitions(test_support PRIVATE QUADRILLE_DEFAULT_TEST_DATA="${PROJECT_SOURCE_DIR}/../shared/data"
                           QUADRILLE_SKIP_EXIT_CODE=${skip_exit_code})
target_link_libraries(test_support PUBLIC Quadrille::pixel Catch2::Catch2 fmt::fmt nlohmann_json::nlohmann_json)
set_source_files_properties(support/catch_main.cpp PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=all")
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  target_include_directories(test_support SYSTEM PUBLIC support/catch3)
endif()

# These tests measure time or memory, which a sanitizer changes.
if(QUADRILLE_SANITIZE)
  set(filter ~[uninstrumented])
endif()

# quadrille_add_tests(NAME [LIBRARIES...]) makes the program test_NAME from the .cpp files of the calling
# directory, and a CTest test for each of its test cases. A test case name must not contain a semicolon.
function(quadrille_add_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE test_support ${ARGN})
  catch_discover_tests(test_${name} TEST_SPEC ${filter} TEST_PREFIX ${name}.
                       PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE ${skip_exit_code})
endfunction()

file(GLOB_RECURSE lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
