#include "module_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "directory.h"
#include "quadrille/core/error.h"

namespace quadrille::csv {
namespace {

namespace module_column {
enum Index : int {
  kVolume,
  kLayer,
  kModule,
  kCentre,
  kRotation = kCentre + 3,
  kHalfThickness = kRotation + 9,
  kHalfSize,
  kPitch = kHalfSize + 2
};
}

constexpr double kMaxModuleLength = 1e4, kMinModuleLength = 1e-4;  // mm

ModuleRow readModule(const CsvTable& table, int row, const pixel::ModuleId& id) {
  using namespace module_column;
  ModuleRow module{.id = id, .halfThickness = table.getReal(row, kHalfThickness, kMinModuleLength, kMaxModuleLength)};
  for (int i = 0; i < 3; ++i) {
    module.centre[i] = table.getReal(row, kCentre + i, -kMaxModuleLength, kMaxModuleLength);
    for (int axis = 0; axis < 3; ++axis) module.axes[axis][i] = table.getReal(row, kRotation + 3 * i + axis);
  }
  for (int axis = 0; axis < 2; ++axis) {
    module.halfSize[axis] = table.getReal(row, kHalfSize + axis, kMinModuleLength, kMaxModuleLength);
    module.pitch[axis] = table.getReal(row, kPitch + axis, kMinModuleLength, 2 * module.halfSize[axis]);
  }
  constexpr double kTolerance = 1e-3;
  for (int a = 0; a < 3; ++a) {
    for (int b = 0; b <= a; ++b) {
      const double product =
          std::inner_product(module.axes[a].begin(), module.axes[a].end(), module.axes[b].begin(), 0.0);
      if (!(std::abs(product - (a == b ? 1 : 0)) < kTolerance))
        table.reject(row, kRotation + a, "a rotation matrix with orthonormal columns");
    }
  }
  return module;
}

}  // namespace

std::span<const ColumnSpec> getModuleColumns() {
  using enum ColumnSpec::Type;
  static constexpr auto kColumns = std::to_array<ColumnSpec>(
      {{"volume_id", integer}, {"layer_id", integer},  {"module_id", integer}, {"cx", real},      {"cy", real},
       {"cz", real},           {"rot_xu", real},       {"rot_xv", real},       {"rot_xw", real},  {"rot_yu", real},
       {"rot_yv", real},       {"rot_yw", real},       {"rot_zu", real},       {"rot_zv", real},  {"rot_zw", real},
       {"module_t", real},     {"module_maxhu", real}, {"module_hv", real},    {"pitch_u", real}, {"pitch_v", real}});
  return kColumns;
}

std::vector<ModuleRow> readModules(const CsvTable& table, const std::vector<int>& volumes) {
  using namespace module_column;
  std::map<pixel::ModuleId, ModuleRow> moduleById;
  for (int row = 0; row < table.getRowCount(); ++row) {
    const auto getId = [&](int column) {
      return int(table.getInteger(row, column, 0, std::numeric_limits<int>::max()));
    };
    const pixel::ModuleId id{getId(kVolume), getId(kLayer), getId(kModule)};
    if (!volumes.empty() && !std::ranges::contains(volumes, id.volume)) continue;
    if (!moduleById.emplace(id, readModule(table, row, id)).second)
      table.reject(row, kModule, "an id that no other module of its volume and layer has");
    if (moduleById.size() > pixel::kMaxModuleCount)
      throw Error(
          fmt::format("{}: has more than {} modules, which is the limit", table.getFileName(), pixel::kMaxModuleCount));
  }
  std::vector<ModuleRow> modules;
  modules.reserve(moduleById.size());
  for (const auto& [id, module] : moduleById) modules.push_back(module);
  for (const int volume : volumes) {
    if (std::ranges::none_of(modules, [&](const ModuleRow& module) { return module.id.volume == volume; }))
      throw Error(fmt::format("{}: has no module in volume {}, which the setting 'volumes' lists", table.getFileName(),
                              volume));
  }
  if (modules.empty()) throw Error(table.getFileName() + ": has no module");
  return modules;
}

std::string formatModules(const pixel::DetectorDescription& detector) {
  std::string text =
      "volume_id,layer_id,module_id,cx,cy,cz,rot_xu,rot_xv,rot_xw,rot_yu,rot_yv,rot_yw,rot_zu,rot_zv,rot_zw,"
      "module_t,module_minhu,module_maxhu,module_hv,pitch_u,pitch_v\n";
  for (const auto& [geometry, sensor, id, layer, isMasked] : detector.modules) {
    const auto [x, y, z] = geometry.position;
    std::vector<double> values{x * kMmPerCm, y * kMmPerCm, z * kMmPerCm};

    for (int i = 0; i < 3; ++i) values.insert(values.end(), {geometry.u[i], geometry.v[i], geometry.normal[i]});
    for (const float length : {sensor.thickness / 2, sensor.getHalfSize(0), sensor.getHalfSize(0),
                               sensor.getHalfSize(1), sensor.pitch[0], sensor.pitch[1]})
      values.push_back(length * kMmPerCm);
    text += fmt::format("{},{},{},{:.7g}\n", id.volume, id.layer, id.module, fmt::join(values, ","));
  }
  return text;
}

}  // namespace quadrille::csv
