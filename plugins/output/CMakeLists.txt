find_package(OpenSSL REQUIRED COMPONENTS Crypto)
set_source_files_properties(provenance.cpp PROPERTIES COMPILE_DEFINITIONS QUADRILLE_VERSION="${PROJECT_VERSION}")
quadrille_add_plugin(output HOST_ONLY writer.cpp selection.cpp provenance.cpp run_record.cpp failure_record.cpp
                     dependency_record.cpp stored_history.cpp reader.cpp stored_files.cpp stored_tables.cpp job_conditions.cpp
                     LIBRARIES Quadrille::hdf5 fmt::fmt OpenSSL::Crypto)
