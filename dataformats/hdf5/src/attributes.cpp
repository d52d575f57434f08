#include "attributes.h"

#include <xxhash.h>

#include <set>

#include "global_heap.h"

namespace quadrille::hdf5 {
namespace {

std::string getCopyName(const std::string& name) { return "_" + name; }

/// Returns `text`, a null character, the checksum of `text` and another null character.
std::string appendChecksum(const std::string& text) {
  return fmt::format("{}{}{:016x}{}", text, '\0', XXH3_64bits(text.data(), text.size()), '\0');
}

std::string readFixedText(const Check& check, const std::string& name, hid_t attribute, hid_t type) {
  std::string stored(H5Tget_size(type), '\0');
  check(H5Aread(attribute, type, stored.data()));
  const std::string text = stored.substr(0, stored.find('\0'));
  const bool hasChecksum = stored.find_first_not_of('\0', text.size()) != std::string::npos;
  if (hasChecksum && name.starts_with(getCopyName("")) && stored != appendChecksum(text)) {
    check.fail(fmt::format("the attribute '{}' is damaged: it does not match its checksum", name));
  }
  return text;
}

std::string readVariableText(const Check& check, hid_t attribute, hid_t type) {
  char* characters = nullptr;
  check(H5Aread(attribute, type, static_cast<void*>(&characters)));
  std::string text = characters != nullptr ? characters : "";
  H5free_memory(characters);
  return text;
}

/// Returns nothing unless the attribute is one number or string. With `checksHeap`, a corrupt global heap also gives
/// nothing.
std::optional<std::string> readAttribute(const Check& check, hid_t owner, const std::string& name, bool checksHeap) {
  const Handle attribute = check.own(H5Aopen(owner, name.c_str(), H5P_DEFAULT));
  const Handle space = check.own(H5Aget_space(attribute.id())), type = check.own(H5Aget_type(attribute.id()));
  if (H5Sget_simple_extent_npoints(space.id()) != 1) return std::nullopt;
  const H5T_class_t kind = H5Tget_class(type.id());
  if (kind == H5T_STRING) {
    if (check(H5Tis_variable_str(type.id())) == 0) return readFixedText(check, name, attribute.id(), type.id());
    return checksHeap ? readHeapText(check, attribute.id()) : readVariableText(check, attribute.id(), type.id());
  }
  if (kind != H5T_INTEGER && kind != H5T_FLOAT) return std::nullopt;
  double number = 0;
  check(H5Aread(attribute.id(), H5T_NATIVE_DOUBLE, &number));
  return fmt::format("{}", number);
}

Handle makeTextType(const Check& check, std::size_t size) {
  Handle type = check.own(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type.id(), size));
  check(H5Tset_cset(type.id(), H5T_CSET_UTF8));
  return type;
}

}  // namespace

void writeAttribute(const Check& check, hid_t owner, const std::string& name, hid_t type, const void* value) {
  const Handle space = check.own(H5Screate(H5S_SCALAR));
  const Handle attribute = check.own(H5Acreate2(owner, name.c_str(), type, space.id(), H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute.id(), type, value));
}

void writeText(const Check& check, hid_t owner, const std::string& name, const std::string& text) {
  const char* characters = text.c_str();
  writeAttribute(check, owner, name, makeTextType(check, H5T_VARIABLE).id(), static_cast<const void*>(&characters));
  const std::string copy = appendChecksum(characters);
  writeAttribute(check, owner, getCopyName(name), makeTextType(check, copy.size()).id(), copy.data());
}

Attributes readAttributes(const Check& check, hid_t owner) {
  std::set<std::string> names;
  const H5A_operator2_t collectName = [](hid_t, const char* name, const H5A_info_t*, void* list) -> herr_t {
    static_cast<std::set<std::string>*>(list)->emplace(name);
    return 0;
  };
  check(H5Aiterate2(owner, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collectName, &names));

  Attributes attributes;
  for (const std::string& name : names) {
    if (name.starts_with(getCopyName(""))) continue;
    const bool hasCopy = names.contains(getCopyName(name));
    std::optional<std::string> value;
    if (!hasCopy || name == kUnitAttribute) value = readAttribute(check, owner, name, hasCopy);
    if (hasCopy && !value) value = readAttribute(check, owner, getCopyName(name), false);
    if (value) attributes[name] = *value;
  }
  return attributes;
}

}  // namespace quadrille::hdf5
