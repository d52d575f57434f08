quadrille_add_plugin(truth HOST_ONLY truth_file.cpp LIBRARIES Quadrille::hdf5 fmt::fmt)
# A separate library, so that `quadrille validate` on simulated events does not need HDF5.
quadrille_add_plugin(matching HOST_ONLY hit_matcher.cpp track_matcher.cpp vertex_matcher.cpp LIBRARIES fmt::fmt)
