quadrille_add_plugin(histograms HOST_ONLY standard_histograms.cpp LIBRARIES fmt::fmt Boost::headers)
