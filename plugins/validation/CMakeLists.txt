quadrille_add_plugin(validation HOST_ONLY count_validator.cpp repeat_validator.cpp LIBRARIES fmt::fmt)
