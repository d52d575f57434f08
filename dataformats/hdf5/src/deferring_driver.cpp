#include "deferring_driver.h"

#include <memory>

namespace quadrille::hdf5 {
namespace {

/// Every operation that is not deferred is forwarded to HDF5's default driver.
struct DriverFile : H5FD_t {
  H5FD_t* delegate;
  DeferredWrites deferred;
};

DriverFile& toDriverFile(H5FD_t* file) { return *static_cast<DriverFile*>(file); }
const H5FD_t* getDelegate(const H5FD_t* file) { return static_cast<const DriverFile*>(file)->delegate; }

H5FD_t* openFile(const char* path, unsigned flags, hid_t /*access*/, haddr_t maxAddress) {
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fapl_sec2(access);
  H5FD_t* delegate = H5FDopen(path, flags, access, maxAddress);
  const hid_t errors = H5Eget_current_stack();  // which the next call would clear
  void* descriptor = nullptr;
  if (delegate != nullptr) H5FDget_vfd_handle(delegate, access, &descriptor);
  H5Pclose(access);
  H5Eset_current_stack(errors);
  return delegate == nullptr ? nullptr : new DriverFile{{}, delegate, DeferredWrites(*static_cast<int*>(descriptor))};
}

H5FD_class_t makeDriverClass() {
  H5FD_class_t driver{
      .name = "quadrille", .maxaddr = HADDR_MAX / 2, .fc_degree = H5F_CLOSE_WEAK, .fl_map = H5FD_FLMAP_DICHOTOMY};
#ifdef H5FD_CLASS_VERSION
  driver.version = H5FD_CLASS_VERSION;
  driver.value = H5_VFD_RESERVED;  // the first number for drivers that are not registered with the HDF Group
#endif
  driver.open = openFile;
  driver.close = [](H5FD_t* file) { return H5FDclose(std::unique_ptr<DriverFile>(&toDriverFile(file))->delegate); };
  driver.query = [](const H5FD_t* /*file*/, unsigned long* flags) {
    // No sieve buffer, which would read around a small write.
    *flags = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_ACCUMULATE_METADATA | H5FD_FEAT_AGGREGATE_SMALLDATA |
             H5FD_FEAT_DEFAULT_VFD_COMPATIBLE;
    return 0;
  };
  driver.get_handle = [](H5FD_t* file, hid_t /*access*/, void** handle) {
    *handle = &toDriverFile(file).deferred;
    return 0;
  };
  // These call the default driver's function table, because the public functions would clear HDF5's error stack.
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t kind) {
    return getDelegate(file)->cls->get_eoa(getDelegate(file), kind);
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t kind) {
    return getDelegate(file)->cls->get_eof(getDelegate(file), kind);
  };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t kind, haddr_t end) {
    return getDelegate(file)->cls->set_eoa(toDriverFile(file).delegate, kind, end);
  };
  driver.truncate = [](H5FD_t* file, hid_t transfer, hbool_t closing) {
    return getDelegate(file)->cls->truncate(toDriverFile(file).delegate, transfer, closing);
  };
  driver.read = [](H5FD_t* file, H5FD_mem_t kind, hid_t transfer, haddr_t offset, std::size_t bytes,
                   void* destination) {
    return getDelegate(file)->cls->read(toDriverFile(file).delegate, kind, transfer, offset, bytes, destination);
  };
  driver.write = [](H5FD_t* file, H5FD_mem_t kind, hid_t transfer, haddr_t offset, std::size_t bytes,
                    const void* source) {
    try {
      if (kind == H5FD_MEM_DRAW &&
          toDriverFile(file).deferred.tryDefer(std::int64_t(offset), {static_cast<const std::byte*>(source), bytes}))
        return 0;
    } catch (const std::bad_alloc&) {
      return -1;
    }
    return getDelegate(file)->cls->write(toDriverFile(file).delegate, kind, transfer, offset, bytes, source);
  };
  return driver;
}

}  // namespace

hid_t getDeferringDriver() {
  static const H5FD_class_t kDriver = makeDriverClass();
  static const hid_t kId = H5FDregister(&kDriver);
  return kId;
}

}  // namespace quadrille::hdf5
