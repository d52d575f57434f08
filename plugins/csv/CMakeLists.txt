# The format is a separate library, so that tests and the fuzzer can call it without running a job.
find_package(ZLIB REQUIRED)
file(GLOB format_sources CONFIGURE_DEPENDS format/*.cpp)
add_library(quadrille_csv_format STATIC ${format_sources})
target_include_directories(quadrille_csv_format PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(quadrille_csv_format PUBLIC -ffp-contract=off -fno-tree-vectorize)
target_link_libraries(quadrille_csv_format PUBLIC Quadrille::pixel fmt::fmt PRIVATE TBB::tbb ZLIB::ZLIB)

quadrille_add_plugin(csv HOST_ONLY builtin_detectors.cpp detector.cpp directory_writer.cpp event_sources.cpp truth.cpp
                     LIBRARIES quadrille_csv_format)
