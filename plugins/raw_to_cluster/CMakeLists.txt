set(CMAKE_UNITY_BUILD OFF)  # so that every preset has the same kernels
quadrille_add_plugin(raw_to_cluster unpacker.cpp cluster_finder.cpp)
