// The benchmark baseline for --output: one contiguous HDF5 dataset of known size, written 4 MiB at a time.
#include <hdf5.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

int main(int argc, char** argv) {
  const hsize_t totalBytes = argc == 3 ? std::strtoull(argv[2], nullptr, 10) : 0;
  if (totalBytes == 0) {
    (void)std::fprintf(stderr, "Usage: bare_hdf5_loop NEW_FILE BYTES\n");
    return 2;
  }
  const std::vector<char> block(1 << 22, 1);
  const hid_t file = H5Fcreate(argv[1], H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t fileSpace = H5Screate_simple(1, &totalBytes, nullptr);
  const hid_t dataset = H5Dcreate2(file, "bytes", H5T_NATIVE_CHAR, fileSpace, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);

  const auto start = std::chrono::steady_clock::now();
  for (hsize_t offset = 0; offset < totalBytes; offset += block.size()) {
    const hsize_t count = std::min<hsize_t>(block.size(), totalBytes - offset);
    const hid_t memorySpace = H5Screate_simple(1, &count, nullptr);
    H5Sselect_hyperslab(fileSpace, H5S_SELECT_SET, &offset, nullptr, &count, nullptr);
    if (H5Dwrite(dataset, H5T_NATIVE_CHAR, memorySpace, fileSpace, H5P_DEFAULT, block.data()) < 0) return 1;
    H5Sclose(memorySpace);
  }
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  std::printf("%llu bytes in %g seconds, %g GB/s\n", static_cast<unsigned long long>(totalBytes), seconds,
              double(totalBytes) / seconds / 1e9);
  return H5Dclose(dataset) < 0 || H5Fclose(file) < 0 ? 1 : 0;
}
