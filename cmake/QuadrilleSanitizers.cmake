# Instruments everything with the sanitizers that QUADRILLE_SANITIZE lists. The presets asan, tsan and fuzz set it.

set(QUADRILLE_SANITIZE "" CACHE STRING "The value of -fsanitize=, such as address,undefined")
if(NOT QUADRILLE_SANITIZE)
  return()
endif()

add_compile_options(-fsanitize=${QUADRILLE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
add_link_options(-fsanitize=${QUADRILLE_SANITIZE})
# Highway would turn on assertions that need its library, which plugins do not link.
add_compile_definitions(HWY_IS_DEBUG_BUILD=0)

# ThreadSanitizer cannot see how an uninstrumented oneTBB orders its tasks, and reports false races.
if(QUADRILLE_SANITIZE MATCHES thread)
  list(PREPEND CMAKE_PREFIX_PATH ${PROJECT_BINARY_DIR}/onetbb)
  set(TBB_DIR ${PROJECT_BINARY_DIR}/onetbb/lib/cmake/TBB)
  if(NOT EXISTS ${TBB_DIR}/TBBConfig.cmake)
    execute_process(COMMAND ${CMAKE_COMMAND} -E env CXX=${CMAKE_CXX_COMPILER}
                            ${PROJECT_SOURCE_DIR}/tools/build-instrumented-tbb ${PROJECT_BINARY_DIR}/onetbb
                    COMMAND_ERROR_IS_FATAL ANY)
  endif()
endif()
