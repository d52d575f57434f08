#include "quadrille/hdf5/file.h"

#include <fmt/core.h>
#include <hdf5.h>

#include <algorithm>
#include <array>
#include <bit>
#include <system_error>

#include "attributes.h"
#include "check.h"
#include "checksums.h"
#include "dataspace.h"
#include "deferring_driver.h"
#include "quadrille/core/file_signatures.h"

namespace quadrille::hdf5 {

namespace {

static_assert(std::is_same_v<hid_t, std::int64_t>);

hid_t getNativeType(const ColumnType& type) {
  if (type.kind == ScalarKind::floating)
    return type.scalarBytes == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  const std::array signedTypes{H5T_NATIVE_INT8, H5T_NATIVE_INT16, H5T_NATIVE_INT32, H5T_NATIVE_INT64};
  const std::array unsignedTypes{H5T_NATIVE_UINT8, H5T_NATIVE_UINT16, H5T_NATIVE_UINT32, H5T_NATIVE_UINT64};
  const auto& types = type.kind == ScalarKind::signedInteger ? signedTypes : unsignedTypes;
  return types.at(std::countr_zero(unsigned(type.scalarBytes)));
}

/// Disables locking, since some network file systems have no `flock`. A file is written under a unique name.
Handle makeFileAccess(const Check& check) {
  Handle access = check.own(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_file_locking(access.id(), false, true));
  return access;
}

/// Returns creation properties of the class `kind` without timestamps, so that equal runs give equal files.
Handle makeCreationProperties(const Check& check, hid_t kind) {
  Handle properties = check.own(H5Pcreate(kind));
  check(H5Pset_obj_track_times(properties.id(), false));
  return properties;
}

/// Creates `path` in the format of HDF5 1.10, whose headers and indices have checksums.
Handle createFile(const Check& check, const std::string& path, unsigned mode, const Handle& access) {
  check(H5Pset_libver_bounds(access.id(), H5F_LIBVER_V110, H5F_LIBVER_V110));
  // Beyond this count, attributes move from the header to a heap, in which long ones have no checksum. The time of
  // that move grows steeply with the count.
  constexpr unsigned kMaxHeaderAttributes = 256;
  const Handle root = makeCreationProperties(check, H5P_FILE_CREATE);
  check(H5Pset_attr_phase_change(root.id(), kMaxHeaderAttributes, kMaxHeaderAttributes));
  return check.own(H5Fcreate(path.c_str(), mode, root.id(), access.id()));
}

DeferredWrites& getDeferredWrites(const std::string& path, const Handle& file) {
  void* writes = nullptr;
  Check(path, kCannotWrite)(H5Fget_vfd_handle(file.id(), H5P_DEFAULT, &writes));
  return *static_cast<DeferredWrites*>(writes);
}

void createParentGroups(const Check& check, hid_t file, const std::string& path) {
  for (std::size_t end = path.find('/', 1); end != std::string::npos; end = path.find('/', end + 1)) {
    const std::string group = path.substr(0, end);
    if (check(H5Lexists(file, group.c_str(), H5P_DEFAULT)) > 0) continue;
    check.own(H5Gcreate2(file, group.c_str(), H5P_DEFAULT, makeCreationProperties(check, H5P_GROUP_CREATE).id(),
                         H5P_DEFAULT));
  }
}

}  // namespace

Handle::~Handle() {
  if (id_ < 0) return;
  prepareLibrary();
  H5Idec_ref(id_);
}

std::unique_lock<std::mutex> lockLibrary() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

void Dataset::append(const void* values, std::int64_t rowCount) {
  if (rowCount == 0) return;
  const Check check(name_, kCannotWrite);
  check(H5Dset_extent(handle_.id(), makeExtent(rowCount_ + rowCount, type_.shape).data()));
  const auto [memorySpace, fileSpace] = RowSelection(name_, handle_, type_.shape, rowCount_, rowCount);
  check(H5Dwrite(handle_.id(), getNativeType(type_), memorySpace.id(), fileSpace.id(), H5P_DEFAULT, values));
  checksumWriter_->append({static_cast<const std::byte*>(values), std::size_t(rowCount * type_.bytes)});
  rowCount_ += rowCount;
}

void Dataset::read(std::int64_t firstRow, std::int64_t rowCount, void* values) const {
  if (rowCount == 0) return;
  const Check check(name_, kCannotRead);
  const auto [memorySpace, fileSpace] = RowSelection(name_, handle_, type_.shape, firstRow, rowCount);
  check(H5Dread(handle_.id(), getNativeType(type_), memorySpace.id(), fileSpace.id(), H5P_DEFAULT, values));
  if (checksumVerifier_) checksumVerifier_->verify(handle_, firstRow, rowCount, values, getNativeType(type_));
}

void Dataset::verify(std::int64_t firstRow, std::int64_t rowCount) const {
  if (checksumVerifier_) checksumVerifier_->verify(handle_, firstRow, rowCount, nullptr, H5I_INVALID_HID);
}

void Dataset::setAttribute(const std::string& name, const std::string& text) {
  writeText(Check(name_, kCannotWrite), handle_.id(), name, text);
}

File::File(Handle handle, std::string path)
    : handle_(std::move(handle)), path_(std::move(path)), checksums_(std::make_shared<FileChecksums>()) {}

File File::overwrite(const std::string& path, const std::string& displayName) {
  const Check check(displayName, "cannot be created");
  const Handle access = makeFileAccess(check);
  check(H5Pset_driver(access.id(), getDeferringDriver(), nullptr));
  // A chunk contains complete rows, so it can be slightly short. A compressed chunk is below the threshold: no gap.
  check(H5Pset_alignment(access.id(), kLargeChunkBytes - kLargeChunkBytes / 64, kLargeChunkBytes));
  Handle file = createFile(check, path, H5F_ACC_TRUNC, access);
  // The partial file of a killed job must have the HDF5 signature.
  check(H5Fflush(file.id(), H5F_SCOPE_GLOBAL));
  return {std::move(file), displayName};
}

File File::create(const std::string& path) {
  const Check check(path, "cannot be created");
  return {createFile(check, path, H5F_ACC_EXCL, makeFileAccess(check)), path};
}

File File::open(const std::string& path) {
  const Check check(path, "cannot be opened as HDF5");
  if (const Compression* compression = findCompression(readSignature(path)))
    check.fail(compression->describe() + ": decompress it first");
  return {check.own(H5Fopen(path.c_str(), H5F_ACC_RDONLY, makeFileAccess(check).id())), path};
}

void File::setAttribute(const std::string& name, std::int64_t value) {
  writeAttribute(Check(path_, kCannotWrite), handle_.id(), name, H5T_NATIVE_INT64, &value);
}

void File::setAttribute(const std::string& name, const std::string& text) {
  writeText(Check(path_, kCannotWrite), handle_.id(), name, text);
}

std::int64_t File::readIntegerAttribute(const std::string& name) const {
  const std::string failure = "has no integer attribute " + name;
  const Check check(path_, failure);
  const Handle attribute = check.own(H5Aopen(handle_.id(), name.c_str(), H5P_DEFAULT));
  const Handle space = check.own(H5Aget_space(attribute.id()));
  if (H5Sget_simple_extent_npoints(space.id()) != 1) throw Error(fmt::format("{}: {}", path_, failure));
  std::int64_t value = 0;
  check(H5Aread(attribute.id(), H5T_NATIVE_INT64, &value));
  return value;
}

Dataset File::createDataset(const std::string& group, const ColumnType& type, Storage storage) {
  const std::string datasetPath = group + "/" + type.name;
  const std::string name = path_ + ": " + datasetPath;
  const Check check(name, kCannotWrite);
  const int rank = int(type.shape.size()) + 1;
  const Handle space =
      check.own(H5Screate_simple(rank, makeExtent(0, type.shape).data(), makeExtent(H5S_UNLIMITED, type.shape).data()));
  const Handle layout = makeCreationProperties(check, H5P_DATASET_CREATE);
  const std::int64_t chunkRows = std::max<std::int64_t>(1, storage.chunkBytes / type.bytes);
  check(H5Pset_chunk(layout.id(), rank, makeExtent(chunkRows, type.shape).data()));
  const Handle access = check.own(H5Pcreate(H5P_DATASET_ACCESS));
  if (storage.deflate > 0) {
    check(H5Pset_shuffle(layout.id()));
    check(H5Pset_deflate(layout.id(), storage.deflate));
  } else {
    // Without a chunk cache and a fill value, HDF5 writes directly from the caller's memory.
    check(H5Pset_fill_time(layout.id(), H5D_FILL_TIME_NEVER));
    check(H5Pset_chunk_cache(access.id(), 0, 0, 1));
  }
  createParentGroups(check, handle_.id(), datasetPath);
  Handle dataset = check.own(H5Dcreate2(handle_.id(), datasetPath.c_str(), getNativeType(type), space.id(), H5P_DEFAULT,
                                        layout.id(), access.id()));
  if (!type.unit.empty()) writeText(check, dataset.id(), kUnitAttribute, type.unit);
  check(H5Iinc_ref(dataset.id()));
  ChecksumWriter& checksums =
      checksums_->datasets.emplace_back(Handle(dataset.id()), name, type.bytes, checksums_->stableMemory);
  Dataset created(std::move(dataset), type, name, 0);
  created.checksumWriter_ = {checksums_, &checksums};
  return created;
}

std::int64_t File::size() const {
  hsize_t bytes = 0;
  Check(path_, kCannotRead)(H5Fget_filesize(handle_.id(), &bytes));
  return std::int64_t(bytes);
}

void File::deferWrites(std::span<const std::byte> stableMemory, std::int64_t reservedBytes) {
  getDeferredWrites(path_, handle_).enable(stableMemory, reservedBytes);
  checksums_->stableMemory = reservedBytes > 0 ? stableMemory : std::span<const std::byte>();
}

void File::finishWrites() {
  checksums_->stableMemory = {};
  std::vector<std::function<void()>> hashTasks;
  for (ChecksumWriter& checksums : checksums_->datasets) {
    if (checksums.hasDeferred()) hashTasks.emplace_back([&] { checksums.hashDeferred(); });
  }
  try {
    getDeferredWrites(path_, handle_).finish(std::move(hashTasks));
  } catch (const std::system_error& error) {
    throw Error(fmt::format("{}: {}: {}", path_, kCannotWrite, error.what()));
  }
}

void File::flush() {
  for (ChecksumWriter& checksums : checksums_->datasets) checksums.store();
  const Check check(path_, kCannotWrite);
  check(H5Fflush(handle_.id(), H5F_SCOPE_GLOBAL));
}

}  // namespace quadrille::hdf5
