#include "checksums.h"

#include "check.h"
#include "dataspace.h"
#include "deferred_writes.h"

namespace quadrille::hdf5 {

ChecksumWriter::ChecksumWriter(Handle dataset, std::string name, std::int64_t rowBytes,
                               const std::span<const std::byte>& stableMemory)
    : dataset_(std::move(dataset)),
      name_(std::move(name)),
      stableMemory_(stableMemory),
      blockBytes_(getRowsPerBlock(rowBytes) * rowBytes) {
  XXH3_64bits_reset(&state_);
}

void ChecksumWriter::append(std::span<const std::byte> values) {
  if (isWithin(values, stableMemory_)) return deferred_.push_back(values);
  hashDeferred();
  hash(values);
}

void ChecksumWriter::hashDeferred() {
  for (const std::span<const std::byte> values : std::exchange(deferred_, {})) hash(values);
}

void ChecksumWriter::hash(std::span<const std::byte> values) {
  while (!values.empty()) {
    const std::size_t bytes = std::min(values.size(), blockBytes_ - hashedBytes_);
    XXH3_64bits_update(&state_, values.data(), bytes);
    values = values.subspan(bytes);
    hashedBytes_ = (hashedBytes_ + bytes) % blockBytes_;
    if (hashedBytes_ != 0) continue;
    checksums_.push_back(XXH3_64bits_digest(&state_));
    XXH3_64bits_reset(&state_);
  }
}

void ChecksumWriter::store() {
  hashDeferred();
  std::vector<std::uint64_t> checksums = checksums_;
  if (hashedBytes_ > 0) checksums.push_back(XXH3_64bits_digest(&state_));
  if (checksums.empty()) return;
  const Check check(name_, kCannotWrite);
  if (check(H5Aexists(dataset_.id(), kChecksumsAttribute)) > 0) check(H5Adelete(dataset_.id(), kChecksumsAttribute));
  const hsize_t count = checksums.size();
  const Handle space = check.own(H5Screate_simple(1, &count, nullptr));
  const Handle attribute =
      check.own(H5Acreate2(dataset_.id(), kChecksumsAttribute, H5T_STD_U64LE, space.id(), H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute.id(), H5T_NATIVE_UINT64, checksums.data()));
}

std::shared_ptr<ChecksumVerifier> ChecksumVerifier::open(const Handle& dataset, const std::string& name) {
  const Check check(name, kCannotRead);
  if (check(H5Aexists(dataset.id(), kChecksumsAttribute)) == 0) return nullptr;
  const auto verifier = std::make_shared<ChecksumVerifier>();
  verifier->name_ = name;
  verifier->storedType_ = check.own(H5Dget_type(dataset.id()));
  const std::vector<hsize_t> extent = readExtent(check, dataset);
  verifier->rowCount_ = std::int64_t(extent.front());
  verifier->shape_.assign(extent.begin() + 1, extent.end());
  verifier->rowBytes_ = std::int64_t(H5Tget_size(verifier->storedType_.id()));
  for (const int size : verifier->shape_) verifier->rowBytes_ *= size;

  const Handle attribute = check.own(H5Aopen(dataset.id(), kChecksumsAttribute, H5P_DEFAULT));
  const std::int64_t count = check(H5Sget_simple_extent_npoints(check.own(H5Aget_space(attribute.id())).id()));
  if (verifier->rowCount_ < 1 || count != (verifier->rowCount_ - 1) / getRowsPerBlock(verifier->rowBytes_) + 1) {
    verifier->fail(fmt::format("it has {} checksums for {} rows", count, verifier->rowCount_));
  }
  verifier->checksums_.resize(count);
  verifier->isVerified_.resize(count);
  check(H5Aread(attribute.id(), H5T_NATIVE_UINT64, verifier->checksums_.data()));
  return verifier;
}

void ChecksumVerifier::verify(const Handle& dataset, std::int64_t firstRow, std::int64_t rowCount, const void* values,
                              hid_t valueType) {
  const Check check(name_, kCannotRead);
  const std::int64_t rowsPerBlock = getRowsPerBlock(rowBytes_), endRow = std::min(firstRow + rowCount, rowCount_);
  for (std::int64_t block = firstRow / rowsPerBlock; rowCount > 0 && block * rowsPerBlock < endRow; ++block) {
    if (isVerified_[block]) continue;
    const std::int64_t blockStart = block * rowsPerBlock,
                       blockRowCount = std::min(rowsPerBlock, rowCount_ - blockStart);
    std::unique_ptr<std::byte[]> buffer;
    const std::byte* bytes = nullptr;
    if (values != nullptr && blockStart >= firstRow && blockStart + blockRowCount <= endRow &&
        H5Tequal(valueType, storedType_.id()) > 0) {
      bytes = static_cast<const std::byte*>(values) + (blockStart - firstRow) * rowBytes_;
    } else {
      buffer = std::make_unique_for_overwrite<std::byte[]>(blockRowCount * rowBytes_);
      const RowSelection selection(name_, dataset, shape_, blockStart, blockRowCount);
      check(H5Dread(dataset.id(), storedType_.id(), selection.memorySpace.id(), selection.fileSpace.id(), H5P_DEFAULT,
                    buffer.get()));
      bytes = buffer.get();
    }
    if (XXH3_64bits(bytes, blockRowCount * rowBytes_) != checksums_[block]) {
      fail(fmt::format("rows {} to {} do not match their checksum", blockStart, blockStart + blockRowCount - 1));
    }
    isVerified_[block] = true;
  }
}

void ChecksumVerifier::fail(const std::string& cause) const {
  throw Error(fmt::format("{} is damaged: {}. If you changed it intentionally, delete its attribute '{}'", name_, cause,
                          kChecksumsAttribute));
}

}  // namespace quadrille::hdf5
