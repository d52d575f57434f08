// A data directory of a few simulated events and its output file, for the tests of the commands.
#pragma once

#include <hdf5.h>

#include <catch2/catch.hpp>
#include <cstring>

#include "quadrille/hdf5/file.h"
#include "stored.h"
#include "support/command.h"
#include "support/files.h"

namespace quadrille::testing {

using Arguments = std::vector<std::string>;

inline std::string runSuccessfully(const Arguments& arguments, const std::string& shellPrefix = "") {
  const CommandResult result = runQuadrille(arguments, shellPrefix);
  INFO(result.err << result.out);
  REQUIRE(result.status == 0);
  return result.out;
}

struct Sample {
  Sample() {
    runSuccessfully({"simulate", "--output", data, "--events", "4", "--pileup", "15", "--backend", "cpu"});
    runSuccessfully({"--data", data, "--output", file, "--backend", "cpu"});
  }
  TemporaryDirectory directory;
  std::string data = directory / "data", file = directory / "résultats 1.h5";
};

struct SampleFixture {
  static const Sample& getSample() {
    static const Sample kSample;
    return kSample;
  }

  std::string writeOutput(const std::string& name, Arguments arguments) const {
    arguments.insert(arguments.begin(), {"--output", directory / name});
    runSuccessfully(arguments);
    return directory / name;
  }

  /// Returns a copy of `file` with `value` at `index` of `group/column`, and without the checksums of that column.
  template <class Number>
  std::string copyWithValue(const std::string& group, const std::string& column, std::size_t index,
                            Number value) const {
    const std::vector<Number> values = readColumn<Number>(file, group, column);
    std::string bytes = readFile(file);
    const std::size_t offset =
        bytes.find({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Number)});
    REQUIRE(offset != std::string::npos);
    std::memcpy(&bytes[offset + index * sizeof value], &value, sizeof value);
    const std::string path = directory.write("changed.h5", bytes);
    const hdf5::Handle changed(H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT));
    REQUIRE(H5Adelete_by_name(changed.id(), (group + "/" + column).c_str(), "_xxh3", H5P_DEFAULT) >= 0);
    return path;
  }

  const std::string &data = getSample().data, &file = getSample().file;
  TemporaryDirectory directory;
};

}  // namespace quadrille::testing
