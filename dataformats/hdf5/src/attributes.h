// Scalar attributes: one number or one string.
//
// h5py returns a str only for a variable-length string. Such a string is in the global heap, which has no checksum,
// and one corrupt byte there can crash libhdf5. So each string NAME has a fixed-length copy _NAME that ends with a
// checksum, and only the copy is read. The exception is `unit`, because users edit it together with a column.
#pragma once

#include "check.h"

namespace quadrille::hdf5 {

inline constexpr auto kUnitAttribute = "unit";

void writeAttribute(const Check& check, hid_t owner, const std::string& name, hid_t type, const void* value);
void writeText(const Check& check, hid_t owner, const std::string& name, const std::string& text);
/// Returns the attributes of `owner`, except those whose names start with an underscore.
Attributes readAttributes(const Check& check, hid_t owner);

}  // namespace quadrille::hdf5
