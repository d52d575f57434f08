quadrille_add_plugin(source HOST_ONLY header_prefetch.cpp raw_files.cpp raw_index.cpp raw_input.cpp raw_stream.cpp
                     read_ahead.cpp)
