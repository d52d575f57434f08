#include "quadrille/hdf5/totals.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <span>

#include "quadrille/hdf5/results_file.h"

namespace quadrille::hdf5 {
namespace {

template <class Number>
Dataset writeDataset(File& file, const std::string& group, const std::string& name, std::span<const Number> values) {
  Dataset dataset =
      file.createDataset(group, makeColumnType<Number>(name), {.chunkBytes = std::int64_t(values.size_bytes())});
  dataset.append(values.data(), std::ssize(values));
  return dataset;
}

void writeHistogram(File& file, const Total& histogram, const Binning& axis) {
  const std::string group = std::string(kHistogramsGroup) + "/" + histogram.getFullName();
  const std::span<const std::int64_t> counts = histogram.counts;
  std::vector<double> edges;
  for (int index = 0; index <= axis.bins; ++index) edges.push_back(axis.edge(index));
  writeDataset(file, group, "counts", counts.subspan(1, axis.bins)).setAttribute("help", histogram.help);
  writeDataset(file, group, "underflow", counts.first(1));
  writeDataset(file, group, "overflow", counts.last(1));
  writeDataset<double>(file, group, "edges", edges);
}

template <class Number>
std::vector<Number> readDataset(const File& file, const std::string& group, const std::string& name) {
  const Dataset column = file.openDataset(group, makeColumnType<Number>(name));
  if (column.getRowCount() < 1 || column.getRowCount() > std::numeric_limits<int>::max() / int(sizeof(Number))) {
    throw Error(fmt::format("{}: {}/{} is damaged: it has {} rows", file.path(), group, name, column.getRowCount()));
  }
  std::vector<Number> values(column.getRowCount());
  column.read(0, column.getRowCount(), values.data());
  return values;
}

std::string readHelp(const File& file, const std::string& group, const std::string& name) {
  return file.openDataset(group, name).readAttributes()["help"];
}

Total readHistogram(const File& file, const std::string& name) {
  const std::string group = kHistogramsGroup + ("/" + name);
  const std::vector<double> edges = readDataset<double>(file, group, "edges");
  Total histogram{.name = name,
                  .help = readHelp(file, group, "counts"),
                  .axis = Binning{int(edges.size()) - 1, edges.front(), edges.back()}};
  for (const char* part : {"underflow", "counts", "overflow"}) {
    const std::vector<std::int64_t> counts = readDataset<std::int64_t>(file, group, part);
    histogram.counts.insert(histogram.counts.end(), counts.begin(), counts.end());
  }
  if (histogram.counts.size() != edges.size() + 1) {
    throw Error(fmt::format("{}: {} is damaged: it has {} edges for {} bins", file.path(), group, edges.size(),
                            histogram.counts.size() - 2));
  }
  return histogram;
}

}  // namespace

void writeTotal(File& file, const Total& total) {
  if (total.axis) return writeHistogram(file, total, *total.axis);
  writeDataset<std::int64_t>(file, kCountsGroup, total.getFullName(), total.counts).setAttribute("help", total.help);
}

std::vector<Total> readTotals(const File& file) {
  std::vector<Total> totals;
  for (const std::string& kind : file.listGroups()) {
    if (kind == kCountsGroup) {
      for (const std::string& name : file.listDatasets(kind)) {
        totals.push_back(
            {.name = name, .help = readHelp(file, kind, name), .counts = readDataset<std::int64_t>(file, kind, name)});
      }
    } else if (kind == kHistogramsGroup) {
      for (const std::string& name : file.listGroups(kind)) totals.push_back(readHistogram(file, name));
    }
  }
  return totals;
}

bool addTotal(std::vector<Total>& sums, Total total) {
  const auto sum = std::ranges::find(sums, total.name, &Total::name);
  if (sum == sums.end()) {
    sums.push_back(std::move(total));
    return true;
  }
  if (!alignBins(*sum, total)) return false;
  for (std::size_t bin = 0; bin < total.counts.size(); ++bin) {
    if (__builtin_add_overflow(sum->counts[bin], total.counts[bin], &sum->counts[bin])) {
      throw Error(fmt::format("the sum of '{}' does not fit in 64 bits", total.name));
    }
  }
  return true;
}

}  // namespace quadrille::hdf5
