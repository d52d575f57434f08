#include "quadrille/pixel/storage_rules.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <utility>

#include "quadrille/core/error.h"
#include "quadrille/pixel/conditions.h"
#include "quadrille/pixel/data_directory.h"
#include "quadrille/pixel/products.h"
#include "quadrille/table/storage_rules.h"

namespace quadrille::pixel {
namespace {

/// The range of plausible lengths in the detector, in cm.
constexpr float kMinLength = 1e-7F, kMaxLength = 1e4;

template <class Table, class... Values>
[[noreturn]] void rejectRow(int row, fmt::format_string<Values...> format, Values&&... values) {
  throw Error(
      fmt::format("row {} of {} has {}", row, Table::kName, fmt::format(format, std::forward<Values>(values)...)));
}

void checkDigis(const Rows<Digis>& digis, const Rows<Geometry>& geometry) {
  const auto getAddress = [&](int row) { return std::array{digis->module[row], digis->column[row], digis->row[row]}; };
  for (int row = 0; row < digis.size(); ++row) {
    const auto [module, column, pixelRow] = getAddress(row);
    if (row > 0 && getAddress(row) <= getAddress(row - 1)) {
      rejectRow<Digis>(row, "module = {}, column = {}, row = {}; expected distinct pixels in ascending order", module,
                       column, pixelRow);
    }
    if (module >= geometry.size()) rejectRow<Digis>(row, "module = {}; expected less than {}", module, geometry.size());
    const Sensor& sensor = geometry->sensors[module];
    if (pixelRow >= sensor.pixelCount[0] || column >= sensor.pixelCount[1]) {
      rejectRow<Digis>(row, "row = {}, column = {}; expected less than {} and {}", pixelRow, column,
                       sensor.pixelCount[0], sensor.pixelCount[1]);
    }
    if (digis->charge[row] == 0 || std::cmp_greater(digis->charge[row], sensor.getMaxPixelCharge()))
      rejectRow<Digis>(row, "charge = {}; expected 1 to {}", digis->charge[row], sensor.getMaxPixelCharge());
  }
}

void checkHits(const Rows<Hits>& hits, int moduleCount) {
  const auto isValidVariance = [](float variance) {
    return variance > kMinLength * kMinLength && variance < kMaxLength * kMaxLength;
  };
  for (int row = 0; row < hits.size(); ++row) {
    const int moduleIndex = hits->module[row], previousIndex = row == 0 ? 0 : hits->module[row - 1];
    if (moduleIndex < previousIndex || moduleIndex >= moduleCount)
      rejectRow<Hits>(row, "module = {}; expected ascending values in [{}, {})", moduleIndex, previousIndex,
                      moduleCount);
    const float x = hits->x[row], y = hits->y[row], z = hits->z[row];
    if (!(std::abs(x) + std::abs(y) + std::abs(z) < kMaxLength))
      rejectRow<Hits>(row, "x = {}, y = {}, z = {}; expected |x| + |y| + |z| < {} cm", x, y, z, kMaxLength);
    if (!isValidVariance(hits->varX[row]) || !isValidVariance(hits->varY[row])) {
      rejectRow<Hits>(row, "var_x = {}, var_y = {}; expected the squares of lengths between {} and {} cm",
                      hits->varX[row], hits->varY[row], kMinLength, kMaxLength);
    }
  }
}

template <class Table>
void checkHitIndices(const Rows<Table>& tracks, int hitCount) {
  for (int row = 0; row < tracks.size(); ++row) {
    const TrackHits& indices = tracks->hits[row];
    for (int slot = 0; slot < std::ssize(indices); ++slot) {
      const int index = indices[slot];
      if (slot < countHits(indices) ? index >= 0 && index < hitCount : index == -1) continue;
      rejectRow<Table>(row, "hits[{}] = {}; expected at least {} existing rows of hits, padded with -1", slot, index,
                       kMinTrackHits);
    }
  }
}

void checkTrackParameters(const Rows<Tracks>& tracks) {
  for (int row = 0; row < tracks.size(); ++row) {
    const float zip = tracks->zip[row], pt = tracks->pt[row], variance = tracks->covariance[row][kZipVariance];
    if (std::isfinite(zip + pt + variance) && variance > 0) continue;
    rejectRow<Tracks>(row, "zip = {}, pt = {}, variance of zip = {}; expected finite values and a positive variance",
                      zip, pt, variance);
  }
}

void checkTrackHitList(const Rows<TrackHitList>& list, int trackCount, int hitCount) {
  for (int row = 0; row < list.size(); ++row) {
    const int track = list->track[row], hit = list->hit[row];
    if (track >= (row == 0 ? 0 : list->track[row - 1]) && track < trackCount && hit >= 0 && hit < hitCount) continue;
    rejectRow<TrackHitList>(row, "track = {}, hit = {}; expected existing rows, sorted by track", track, hit);
  }
}

void checkStoredEvent(const StoredEvent& event) {
  const auto geometry = event.findConditions<Geometry>();
  if (const auto digis = event.findRows<Digis>(); digis && geometry) checkDigis(*digis, *geometry);
  const auto hits = event.findRows<Hits>();
  if (hits) checkHits(*hits, geometry ? geometry->size() : kMaxModuleCount);
  const int hitCount = hits ? hits->size() : std::numeric_limits<int>::max();
  if (const auto candidates = event.findRows<Candidates>()) checkHitIndices(*candidates, hitCount);
  if (const auto tracks = event.findRows<Tracks>()) {
    checkHitIndices(*tracks, hitCount);
    checkTrackParameters(*tracks);
  }
  if (const auto list = event.findRows<TrackHitList>()) {
    const auto tracks = event.findRows<Tracks>();
    checkTrackHitList(*list, tracks ? tracks->size() : std::numeric_limits<int>::max(), hitCount);
  }
}

void recomputeGlobalPositions(const StoredEvent& event) {
  const auto hits = event.findRows<Hits>();
  const auto geometry = event.findConditions<Geometry>();
  if (!hits || !geometry) return;
  const BeamSpot& beamSpot = *(*geometry)->beamSpot;
  const std::array origin{beamSpot.x, beamSpot.y, beamSpot.z};
  const std::array columns{(*hits)->x.data, (*hits)->y.data, (*hits)->z.data};
  for (int row = 0; row < hits->size(); ++row) {
    const ModuleGeometry& module = (*geometry)->modules[(*hits)->module[row]];
    for (int axis = 0; axis < 3; ++axis) {
      columns[axis][row] =
          toGlobal((*hits)->localX[row], (*hits)->localY[row], module.position[axis], module.u[axis], module.v[axis]) -
          origin[axis];
    }
  }
}

StorageRules makeStorageRules() {
  const std::vector<std::string> moduleTables{"detectors.csv", "detectors.csv.gz"};
  StorageRules rules{
      .checkEvent = checkStoredEvent, .conditionsFiles = getConditionsFileNames(), .conditionsTable = Geometry::kName};
  ConditionsUpdate update{
      .files = {"cpefast.bin", "beamspot.bin"}, .moduleLabel = "hits", .updateEvent = recomputeGlobalPositions};
  for (auto* files : {&rules.conditionsFiles, &update.files})
    files->insert(files->end(), moduleTables.begin(), moduleTables.end());
  rules.conditionsUpdate = update;
  return rules;
}

}  // namespace

const StorageRules& getStorageRules() {
  static const StorageRules kRules = makeStorageRules();
  return kRules;
}

}  // namespace quadrille::pixel
