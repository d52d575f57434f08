#include <catch2/catch.hpp>
#include <random>

#include "quadrille/hdf5/results_file.h"
#include "quadrille/hdf5/table_group.h"
#include "support/files.h"

namespace quadrille::hdf5 {
namespace {

using Catch::Contains;

struct Jets {
  static constexpr auto kName = "jets";
  Column<float, "pt", "GeV"> pt;
  Column<std::array<std::int16_t, 2>, "seeds"> seeds;
};

struct JetsOfThreeSeeds {
  static constexpr auto kName = "jets";
  Column<std::array<std::int16_t, 3>, "seeds"> seeds;
};

struct EventJets {
  explicit EventJets(std::size_t rowCount) : pt(rowCount), seeds(rowCount) {}
  std::array<void*, 2> getColumnPointers() { return {pt.data(), seeds.data()}; }
  bool operator==(const EventJets&) const = default;

  std::vector<float> pt;
  std::vector<std::array<std::int16_t, 2>> seeds;
};

TEST_CASE("Tables of any size are read back from HDF5 as they were written") {
  const testing::TemporaryDirectory directory;
  std::mt19937 random(1);
  std::vector<EventJets> written;
  {
    File file = File::create(directory / "a.h5");
    file.setAttribute("answer", 42);
    TableGroup group = TableGroup::create(file, tableType<Jets>());
    for (const int rowCount : {0, 3, 40'000, 0, 1, 0}) {
      EventJets& jets = written.emplace_back(rowCount);
      for (float& pt : jets.pt) pt = float(random());
      for (auto& seeds : jets.seeds) seeds = {std::int16_t(random()), std::int16_t(random())};
      group.append(jets.getColumnPointers(), rowCount);
    }
    file.flush();
  }

  const File file = File::open(directory / "a.h5");
  CHECK(file.readIntegerAttribute("answer") == 42);
  const TableGroup group = TableGroup::open(file, tableType<Jets>());
  REQUIRE(group.getEventCount() == std::ssize(written));
  for (std::int64_t event = 0; event < group.getEventCount(); ++event) {
    EventJets read(group.getRowCount(event));
    group.read(event, read.getColumnPointers());
    CHECK(read == written[event]);
  }
  CHECK_THROWS_WITH(file.readIntegerAttribute("question"), Contains("a.h5: has no integer attribute question"));
  CHECK_THROWS_WITH(TableGroup::open(file, tableType<JetsOfThreeSeeds>()),
                    Contains("jets/seeds: has the row shape [2], but [3] is expected"));
}

TEST_CASE("A file has the HDF5 signature before anything is written to it") {
  const testing::TemporaryDirectory directory;
  const auto file = hdf5::File::overwrite(directory.write("new", ""), "new");
  CHECK(testing::readFile(directory / "new").starts_with("\x89HDF"));
}

TEST_CASE("Creating an HDF5 file never overwrites, and errors name the file") {
  const testing::TemporaryDirectory directory;
  const std::string path = directory.write("notes.h5", "my notes");
  CHECK_THROWS_WITH(File::create(path), Contains("notes.h5: cannot be created"));
  CHECK(testing::readFile(path) == "my notes");
  CHECK_THROWS_WITH(File::open(path), Contains("notes.h5: cannot be opened"));
  CHECK_THROWS_WITH(File::open(directory / "none.h5"), Contains("No such file"));
}

TEST_CASE("Offsets that do not match their table are rejected") {
  using Offsets = std::vector<std::int64_t>;
  const auto [offsets, cause] = GENERATE(table<Offsets, std::string>(
      {{Offsets{}, "does not ascend"}, {Offsets{0, 2, 0}, "does not ascend"}, {Offsets{0, 2}, "offsets end at 2"}}));
  const testing::TemporaryDirectory directory;
  File file = File::create(directory / "a.h5");
  for (const ColumnType& column : tableType<Jets>().columns) file.createDataset("jets", column);
  file.createDataset("jets", makeColumnType<std::int64_t>(kOffsets)).append(offsets.data(), std::ssize(offsets));
  CHECK_THROWS_WITH(TableGroup::open(file, tableType<Jets>()), Contains(cause));
}

TEST_CASE("Deferred writes store the same values within and beyond the reserved length") {
  const testing::TemporaryDirectory directory;
  const std::string path = directory / "a.h5";
  const std::int64_t reservedBytes = GENERATE(0, 5'000'000, 40'000'000);
  std::mt19937 random(2);
  const std::array types{makeColumnType<std::uint32_t>("a"), makeColumnType<std::uint32_t>("b")};
  std::array<std::vector<std::uint32_t>, 2> written;
  {
    File file = File::overwrite(path, "a.h5");
    std::filesystem::resize_file(path, reservedBytes + file.size());
    std::array datasets{file.createDataset("g", types[0], {kLargeChunkBytes}),
                        file.createDataset("g", types[1], {kLargeChunkBytes})};
    for (const int maxRowCount : {10, 2'000'000, 0, 300'000, 700'000, 10}) {
      std::vector<std::uint32_t> stableValues(random() % (maxRowCount + 1)),
          transientValues(random() % (maxRowCount + 1));
      file.deferWrites(std::as_bytes(std::span(stableValues)), reservedBytes);
      for (int column = 0; std::vector<std::uint32_t>* values : {&stableValues, &transientValues}) {
        std::generate(values->begin(), values->end(), std::ref(random));
        datasets.at(column).append(values->data(), std::ssize(*values));
        written.at(column).insert(written.at(column).end(), values->begin(), values->end());
        ++column;
      }
      std::fill(transientValues.begin(), transientValues.end(), 0);
      file.finishWrites();
    }
    file.flush();
  }

  const File file = File::open(path);
  for (std::size_t column = 0; column < types.size(); ++column) {
    const Dataset dataset = file.openDataset("g", types.at(column));
    std::vector<std::uint32_t> read(dataset.getRowCount());
    dataset.read(0, dataset.getRowCount(), read.data());
    CHECK((read == written.at(column)));
  }
}

}  // namespace
}  // namespace quadrille::hdf5
