#include "stored_events.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <numeric>

#include "quadrille/core/shared_library.h"
#include "quadrille/module/plugin_loader.h"

namespace quadrille::inspection {
namespace {

template <class Number, class Visit>
auto visitAs(const std::byte* bytes, Visit visit) {
  Number number{};
  std::memcpy(&number, bytes, sizeof number);
  return visit(number);
}

template <class Integer, class Visit>
auto visitInteger(ScalarKind kind, const std::byte* bytes, Visit visit) {
  return kind == ScalarKind::signedInteger ? visitAs<Integer>(bytes, visit)
                                           : visitAs<std::make_unsigned_t<Integer>>(bytes, visit);
}

template <class Visit>
auto visitScalar(const ColumnSlice& values, int row, int scalar, Visit visit) {
  const ColumnType& type = *values.type;
  const std::byte* bytes = values.getRowBytes(row).data() + scalar * type.scalarBytes;
  if (type.kind == ScalarKind::floating) {
    return type.scalarBytes == sizeof(float) ? visitAs<float>(bytes, visit) : visitAs<double>(bytes, visit);
  }
  if (type.scalarBytes == 1) return visitInteger<std::int8_t>(type.kind, bytes, visit);
  if (type.scalarBytes == 2) return visitInteger<std::int16_t>(type.kind, bytes, visit);
  if (type.scalarBytes == 4) return visitInteger<std::int32_t>(type.kind, bytes, visit);
  return visitInteger<std::int64_t>(type.kind, bytes, visit);
}

}  // namespace

double ColumnSlice::getNumber(int row, int scalar) const {
  return visitScalar(*this, row, scalar, [](auto number) { return double(number); });
}

std::string ColumnSlice::formatRow(int row) const {
  std::vector<std::string> scalars(getScalarsPerRow());
  for (int scalar = 0; scalar < getScalarsPerRow(); ++scalar) {
    scalars[scalar] = visitScalar(*this, row, scalar, [](auto number) { return fmt::format("{}", +number); });
  }
  return type->shape.empty() ? scalars[0] : fmt::format("[{}]", fmt::join(scalars, ","));
}

StoredEvents::StoredEvents(const std::string& path) {
  const SharedLibrary library(getInstallationRoot() + "/lib/libquadrille_hdf5.so");
  library.getFunction<decltype(quadrilleOpenResults)>("quadrilleOpenResults")(path, file_);
  for (const hdf5::StoredGroup& group : file_->groups) groups_.insert(group.name);
}

bool StoredEvents::hasColumns(const std::string& group, const std::vector<std::string>& columns) const {
  const hdf5::StoredGroup* stored = file_->find(group);
  return stored != nullptr && std::ranges::all_of(columns, [&](const std::string& name) {
           return stored->find(name) != nullptr && !stored->find(name)->type.perEvent;
         });
}

std::vector<std::int64_t> StoredEvents::readIndices() {
  // A small compressed file can declare any event count.
  constexpr std::int64_t kMaxEvents = 1'000'000'000;
  if (file_->eventCount > kMaxEvents)
    throw Error(
        fmt::format("{}: has {} events, and at most {} can be paired", file_->path, file_->eventCount, kMaxEvents));
  std::vector<std::int64_t> indices(file_->eventCount);
  std::ranges::iota(indices, 0);
  if (!file_->isTruthFile())
    file_->read(hdf5::kEventsGroup, hdf5::makeColumnType<std::int64_t>("index"), 0, file_->eventCount, indices.data());
  return indices;
}

void StoredEvents::requireEvent(std::int64_t event) const {
  if (event < file_->eventCount) return;
  throw ConfigurationError(
      fmt::format("there is no event {}: {} has {} events, numbered from 0", event, file_->path, file_->eventCount));
}

StoredEvents::GroupWindow& StoredEvents::loadWindow(const std::string& group, std::int64_t event) {
  constexpr std::int64_t kMaxWindowEvents = 32;
  constexpr int kMaxWindowMib = 128;
  if (event < firstEvent_ || event >= firstEvent_ + eventCount_) {
    // Read ahead if the access is sequential.
    const int maxEventCount = int(std::min(eventCount_ > 0 && event == firstEvent_ + eventCount_ ? kMaxWindowEvents : 1,
                                           file_->eventCount - event));
    eventCount_ = file_->countEventsWithin(kMaxWindowMib << 20U, groups_, event, maxEventCount);
    if (eventCount_ == 0) {
      throw Error(fmt::format("{}: event {} exceeds {} MiB, the maximum size that can be inspected", file_->path, event,
                              kMaxWindowMib));
    }
    firstEvent_ = event;
    for (auto& [name, cached] : windows_) {
      cached.offsets.clear();
      for (auto& [column, bytes] : cached.columns) bytes.clear();
    }
  }
  GroupWindow& window = windows_[group];
  if (window.offsets.empty() && group == hdf5::kEventsGroup) {
    window.offsets.resize(eventCount_ + 1);
    std::ranges::iota(window.offsets, firstEvent_);
  }
  if (window.offsets.empty()) window.offsets = file_->readOffsets(group, firstEvent_, eventCount_);
  return window;
}

int StoredEvents::getRowCount(const std::string& group, std::int64_t event) {
  const std::vector<std::int64_t>& offsets = loadWindow(group, event).offsets;
  return int(offsets[event - firstEvent_ + 1] - offsets[event - firstEvent_]);
}

ColumnSlice StoredEvents::readColumn(const std::string& group, const std::string& column, std::int64_t event) {
  const ColumnType& type = file_->find(group)->find(column)->type;
  GroupWindow& window = loadWindow(group, event);
  const auto getFirstRow = [&](std::int64_t index) {
    return type.perEvent ? index : window.offsets[index - firstEvent_];
  };
  std::vector<std::byte>& bytes = window.columns[column];
  if (bytes.empty()) {
    const std::int64_t rowCount = getFirstRow(firstEvent_ + eventCount_) - getFirstRow(firstEvent_);
    bytes.resize(rowCount * type.bytes);
    file_->read(group, type, getFirstRow(firstEvent_), rowCount, bytes.data());
  }
  return {&type, std::span(bytes).subspan((getFirstRow(event) - getFirstRow(firstEvent_)) * type.bytes,
                                          (getFirstRow(event + 1) - getFirstRow(event)) * type.bytes)};
}

std::string replaceControlCharacters(std::string text) {
  const auto isControl = [](unsigned char character) {
    return (character < ' ' && character != '\n') || character == 0x7f;
  };
  std::replace_if(text.begin(), text.end(), isControl, '?');
  return text;
}

}  // namespace quadrille::inspection
