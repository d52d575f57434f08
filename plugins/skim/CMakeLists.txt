quadrille_add_plugin(skim HOST_ONLY skim.cpp LIBRARIES fmt::fmt)
