quadrille_add_plugin(hits hit_finder.cpp layer_finder.cpp)
