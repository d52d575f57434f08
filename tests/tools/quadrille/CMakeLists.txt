quadrille_add_tests(command)
set(command_directory ${PROJECT_SOURCE_DIR}/tools/quadrille)
target_sources(test_command PRIVATE ${command_directory}/options/option_names.cpp)
target_include_directories(test_command PRIVATE ${command_directory})
