file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(quadrille ${sources})
target_include_directories(quadrille PRIVATE .)
target_compile_definitions(quadrille PRIVATE QUADRILLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(quadrille PRIVATE quadrille_benchmark quadrille_inspection quadrille_launcher quadrille_profile
                      quadrille_report quadrille_tuning Boost::program_options fmt::fmt nlohmann_json::nlohmann_json)
