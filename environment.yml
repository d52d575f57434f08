# Builds and tests Quadrille without root: see docs/installing.md.
name: quadrille
channels:
  - conda-forge
  - nodefaults
dependencies:
  - catch2>=3
  - cmake>=4.4
  - eigen
  - fmt
  - gxx>=16
  - h5py
  - hdf5
  - libboost-devel
  - libhwloc
  - libhwy
  - libxml2-devel  # without it, pkg-config does not find hwloc
  - ninja
  - nlohmann_json
  - openssl
  - pkg-config
  - pytest
  - tbb-devel
  - tomlplusplus
  - xxhash
  - zlib
