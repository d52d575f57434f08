set(CMAKE_UNITY_BUILD OFF)  # so that every preset has the same kernels
include_directories(.)
quadrille_add_plugin(tracks following/track_follower.cpp seeding/candidate_finder.cpp seeding/chain_search.cpp
                     seeding/layer_pairs.cpp seeding/triplet_search.cpp selection/track_scorer.cpp track_finder.cpp)

# With all of Eigen inlined, g++ takes minutes to instrument a fit.
if(QUADRILLE_SANITIZE MATCHES address AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set_source_files_properties(track_finder.cpp PROPERTIES COMPILE_OPTIONS -fno-inline)
endif()
