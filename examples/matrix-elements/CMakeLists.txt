cmake_minimum_required(VERSION 4.4)
project(MatrixElements CXX)
find_package(Quadrille REQUIRED)

quadrille_add_plugin(eemumu modules.cpp)

enable_testing()
quadrille_add_plugin_test(eemumu test.cpp)
