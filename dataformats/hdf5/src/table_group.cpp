#include "quadrille/hdf5/table_group.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "quadrille/core/error.h"
#include "quadrille/hdf5/results_file.h"

namespace quadrille::hdf5 {

namespace {

bool areValidOffsets(const std::vector<std::int64_t>& offsets) {
  const auto isInvalidStep = [](std::int64_t start, std::int64_t end) {
    return end < start || end - start > std::numeric_limits<int>::max();
  };
  return !offsets.empty() && offsets.front() == 0 &&
         std::adjacent_find(offsets.begin(), offsets.end(), isInvalidStep) == offsets.end();
}

}  // namespace

TableGroup TableGroup::create(File& file, const TableType& type) {
  TableGroup group(file.createDataset(type.name, makeColumnType<std::int64_t>(kOffsets)));
  group.offsets_ = {0};
  group.storedOffsets_.append(group.offsets_.data(), 1);
  for (std::size_t index = 0; index < type.columns.size(); ++index) {
    if (!type.columns[index].perEvent)
      group.columns_.push_back({index, file.createDataset(type.name, type.columns[index])});
  }
  return group;
}

TableGroup TableGroup::open(const File& file, const TableType& type) {
  TableGroup group(file.openDataset(type.name, makeColumnType<std::int64_t>(kOffsets)));
  group.offsets_.resize(group.storedOffsets_.getRowCount());
  group.storedOffsets_.read(0, group.storedOffsets_.getRowCount(), group.offsets_.data());
  if (!areValidOffsets(group.offsets_))
    throw Error(fmt::format("{}: {}/offsets does not ascend from 0", file.path(), type.name));
  for (std::size_t index = 0; index < type.columns.size(); ++index) {
    if (type.columns[index].perEvent) continue;
    Dataset dataset = file.openDataset(type.name, type.columns[index]);
    if (dataset.getRowCount() != group.offsets_.back()) {
      throw Error(fmt::format("{}: {}/{} has {} rows, but its offsets end at {}", file.path(), type.name,
                              type.columns[index].name, dataset.getRowCount(), group.offsets_.back()));
    }
    group.columns_.push_back({index, std::move(dataset)});
  }
  return group;
}

void TableGroup::append(std::span<void* const> columns, int rowCount) {
  for (Column& column : columns_) column.dataset.append(columns[column.index], rowCount);
  offsets_.push_back(offsets_.back() + rowCount);
  storedOffsets_.append(&offsets_.back(), 1);
}

void TableGroup::read(std::int64_t event, std::span<void* const> columns) const {
  for (const Column& column : columns_)
    column.dataset.read(offsets_.at(event), getRowCount(event), columns[column.index]);
}

}  // namespace quadrille::hdf5
