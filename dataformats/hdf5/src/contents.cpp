// Listing and opening the contents of a file, which another program may have written.
#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <variant>

#include "attributes.h"
#include "check.h"
#include "checksums.h"
#include "dataspace.h"
#include "quadrille/hdf5/results_file.h"

namespace quadrille::hdf5 {
namespace {

/// Returns the name of a filter that `dataset` needs and that is not installed, or nothing.
std::optional<std::string> findMissingFilter(const Check& check, const Handle& dataset) {
  const Handle layout = check.own(H5Dget_create_plist(dataset.id()));
  for (unsigned index = 0; index < check(H5Pget_nfilters(layout.id())); ++index) {
    std::array<char, 64> name{};
    const auto filter = H5Z_filter_t(
        check(H5Pget_filter2(layout.id(), index, nullptr, nullptr, nullptr, name.size() - 1, name.data(), nullptr)));
    if (H5Zfilter_avail(filter) <= 0) return name.data();
  }
  return std::nullopt;
}

/// Returns the type of `dataset` without name and unit, or the reason why it is not a column. An enumeration, which
/// h5py uses for booleans, has its underlying type.
std::variant<ColumnType, std::string> readColumnType(const Check& check, const Handle& dataset) {
  constexpr double kMaxValueBytes = 1 << 24;
  Handle stored = check.own(H5Dget_type(dataset.id()));
  if (H5Tget_class(stored.id()) == H5T_ENUM) stored = check.own(H5Tget_super(stored.id()));
  const std::vector<hsize_t> extent = readExtent(check, dataset);
  const std::size_t size = H5Tget_size(stored.id());
  const bool isFloat = H5Tget_class(stored.id()) == H5T_FLOAT && size >= sizeof(float);
  const bool isNumber = (isFloat || H5Tget_class(stored.id()) == H5T_INTEGER) && std::has_single_bit(size) && size <= 8;
  auto bytes = double(size);
  for (std::size_t axis = 1; axis < extent.size(); ++axis) bytes *= double(extent[axis]);
  if (!isNumber || extent.empty() || bytes < 1 || bytes > kMaxValueBytes)
    return "is not a column of numbers (integers, or floats of 32 or 64 bits)";
  if (const auto filter = findMissingFilter(check, dataset)) {
    return fmt::format("needs the HDF5 filter '{}', which is not installed; gzip needs none", *filter);
  }
  const ScalarKind kind = isFloat                                 ? ScalarKind::floating
                          : H5Tget_sign(stored.id()) == H5T_SGN_2 ? ScalarKind::signedInteger
                                                                  : ScalarKind::unsignedInteger;
  return ColumnType{
      .kind = kind, .scalarBytes = int(size), .shape = {extent.begin() + 1, extent.end()}, .bytes = int(bytes)};
}

std::vector<std::string> listChildren(const Check& check, hid_t file, const std::string& path, H5I_type_t kind) {
  const Handle group = check.own(H5Gopen2(file, path.c_str(), H5P_DEFAULT));
  std::vector<std::string> names;
  const H5L_iterate_t collectName = [](hid_t, const char* name, const H5L_info_t* link, void* list) -> herr_t {
    if (link->type == H5L_TYPE_HARD) static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  check(H5Literate(group.id(), H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collectName, &names));
  std::ranges::sort(names);
  std::erase_if(names, [&](const std::string& name) {
    return H5Iget_type(check.own(H5Oopen(group.id(), name.c_str(), H5P_DEFAULT)).id()) != kind;
  });
  return names;
}

}  // namespace

std::int64_t Dataset::getStoredBytes() const { return std::int64_t(H5Dget_storage_size(handle_.id())); }

Attributes Dataset::readAttributes() const { return hdf5::readAttributes(Check(name_, kCannotRead), handle_.id()); }

Attributes File::readAttributes() const { return hdf5::readAttributes(Check(path_, kCannotRead), handle_.id()); }

std::vector<std::string> File::listGroups(const std::string& parent) const {
  return listChildren(Check(path_, kCannotRead), handle_.id(), parent, H5I_GROUP);
}

std::vector<std::string> File::listDatasets(const std::string& group) const {
  return listChildren(Check(path_, kCannotRead), handle_.id(), group, H5I_DATASET);
}

std::string File::explainUnsupported(const std::string& group, const std::string& name) const {
  const std::string datasetPath = group + "/" + name, subject = path_ + ": " + datasetPath;
  const Check check(subject, kCannotRead);
  const auto type = readColumnType(check, check.own(H5Dopen2(handle_.id(), datasetPath.c_str(), H5P_DEFAULT)));
  return std::holds_alternative<std::string>(type) ? std::get<std::string>(type) : "";
}

Dataset File::openDataset(const std::string& group, const std::string& name) const {
  const std::string datasetPath = group + "/" + name, subject = path_ + ": " + datasetPath;
  const Check check(subject, kCannotRead);
  Handle handle = check.own(H5Dopen2(handle_.id(), datasetPath.c_str(), H5P_DEFAULT));
  auto stored = readColumnType(check, handle);
  if (const auto* cause = std::get_if<std::string>(&stored)) throw Error(subject + ": " + *cause);
  auto& type = std::get<ColumnType>(stored);
  type.name = name;
  type.unit = hdf5::readAttributes(check, handle.id())[kUnitAttribute];
  const auto rowCount = std::int64_t(readExtent(check, handle).front());
  Dataset dataset(std::move(handle), type, subject, rowCount);
  dataset.checksumVerifier_ = ChecksumVerifier::open(dataset.handle_, subject);
  return dataset;
}

Dataset File::openDataset(const std::string& group, const ColumnType& type) const {
  Dataset dataset = openDataset(group, type.name);
  requireReadableAs(dataset.type_, type, dataset.name_);
  dataset.type_ = type;
  return dataset;
}

}  // namespace quadrille::hdf5
