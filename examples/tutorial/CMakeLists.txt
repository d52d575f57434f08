cmake_minimum_required(VERSION 4.4)
project(Tutorial CXX)
find_package(Quadrille REQUIRED)

quadrille_add_plugin(spectrum HOST_ONLY spectrum.cpp)
quadrille_add_plugin(activity activity.cpp)
quadrille_add_plugin(selection selection.cpp)
quadrille_add_plugin(hardest hardest.cu)
quadrille_add_plugin(text HOST_ONLY text.cpp)
