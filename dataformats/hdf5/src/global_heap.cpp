// The layouts are those of "Global Heap" in the HDF5 File Format Specification, with addresses and lengths of 8 bytes.
#include "global_heap.h"

#include <array>
#include <fstream>

namespace quadrille::hdf5 {
namespace {

/// What an attribute stores instead of its string.
struct [[gnu::packed]] HeapReference {
  std::uint32_t length;
  std::uint64_t collectionAddress;
  std::uint32_t objectIndex;
};

struct CollectionHeader {
  std::array<char, 8> signatureAndVersion;
  std::uint64_t size;
};

struct ObjectHeader {
  std::uint16_t index, referenceCount;  // index 0 is the free space at the end
  std::uint32_t reserved;
  std::uint64_t size;
};

/// Reads the stored reference of `attribute` through a conversion function that leaves its bytes unchanged.
HeapReference readReference(const Check& check, hid_t attribute) {
  const Handle textType = check.own(H5Aget_type(attribute));
  const Handle referenceType = check.own(H5Tcreate(H5T_OPAQUE, sizeof(HeapReference)));
  const H5T_conv_t keepBytes = [](hid_t, hid_t, H5T_cdata_t*, std::size_t, std::size_t, std::size_t, void*, void*,
                                  hid_t) -> herr_t { return 0; };
  [[maybe_unused]] static const std::int64_t kRegistered =
      check(H5Tregister(H5T_PERS_SOFT, "heap reference", textType.id(), referenceType.id(), keepBytes));
  HeapReference reference{};
  check(H5Aread(attribute, referenceType.id(), &reference));
  return reference;
}

template <class Header>
bool readHeader(std::ifstream& file, std::uint64_t address, Header& header) {
  return bool(file.seekg(std::streamoff(address)).read(reinterpret_cast<char*>(&header), sizeof header));
}

}  // namespace

std::optional<std::string> readHeapText(const Check& check, hid_t attribute) {
  constexpr std::uint64_t kMaxCollectionBytes = 1 << 24;
  const HeapReference reference = readReference(check, attribute);
  if (reference.length == 0) return "";
  std::string path(check(H5Fget_name(attribute, nullptr, 0)), '\0');
  check(H5Fget_name(attribute, path.data(), path.size() + 1));
  std::ifstream file(path, std::ios::binary);

  CollectionHeader collection{};
  if (!readHeader(file, reference.collectionAddress, collection) || collection.size > kMaxCollectionBytes)
    return std::nullopt;
  ObjectHeader object{};
  for (std::uint64_t offset = sizeof collection; offset < collection.size;
       offset += sizeof object + (object.size + 7) / 8 * 8) {
    if (!readHeader(file, reference.collectionAddress + offset, object) || object.index == 0 ||
        object.size > collection.size)
      break;
    if (object.index != reference.objectIndex || object.size != reference.length) continue;
    std::string text(object.size, '\0');
    if (file.read(text.data(), std::ssize(text))) return text;
  }
  return std::nullopt;
}

}  // namespace quadrille::hdf5
