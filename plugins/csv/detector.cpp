// The module that builds the detector from a module table and from settings.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "builtin_detectors.h"
#include "format/directory.h"
#include "quadrille/module.h"

namespace quadrille::csv {
namespace {

using pixel::DetectorDescription;

/// The modules of one layer.
struct LayerRows {
  /// Returns the mean of `getValue(row)`, and its largest deviation from that.
  template <class GetValue>
  std::pair<double, double> getMeanAndSpread(GetValue getValue) const {
    double sum = 0, spread = 0;
    for (const ModuleRow* row : rows) sum += getValue(*row);
    const double mean = sum / double(rows.size());
    for (const ModuleRow* row : rows) spread = std::max(spread, std::abs(getValue(*row) - mean));
    return {mean, spread};
  }

  /// Returns the mean r of a barrel layer or the mean z of a disk, and the spread of its modules around that.
  std::pair<double, double> getPosition() const {
    return getMeanAndSpread([&](const ModuleRow& row) {
      return isBarrel ? std::sqrt(row.centre[0] * row.centre[0] + row.centre[1] * row.centre[1]) : row.centre[2];
    });
  }

  /// Returns whether the modules face along z and lie near one |z|. Inclined modules of a barrel layer do only the
  /// first.
  bool isDisk() const {
    constexpr double kMaxRelativeSpread = 0.25;
    const auto [meanZ, spread] = getMeanAndSpread([](const ModuleRow& row) { return std::abs(row.centre[2]); });
    return getMeanAndSpread([](const ModuleRow& row) { return std::abs(row.axes[2][2]); }).first > 0.5 &&
           spread < kMaxRelativeSpread * meanZ;
  }

  /// Returns the key of the order of `pixel::Layers`.
  std::tuple<bool, bool, double> getSortKey() const {
    const double position = getPosition().first;
    return {!isBarrel, position < 0, std::abs(position)};
  }

  /// Returns whether `other` lies on the same cylinder or plane, as the two halves of a layer do.
  bool sharesSurface(const LayerRows& other) const {
    constexpr double kMinDistance = 0.5;  // mm
    const auto [position, spread] = getPosition();
    const auto [otherPosition, otherSpread] = other.getPosition();
    return isBarrel == other.isBarrel &&
           std::abs(position - otherPosition) < std::max({spread, otherSpread, kMinDistance});
  }

  std::vector<const ModuleRow*> rows;
  bool isBarrel = true;
};

/// Returns the layers of `rows`, in the order of `pixel::Layers`.
std::vector<LayerRows> groupLayers(const std::vector<ModuleRow>& rows) {
  std::map<std::pair<int, int>, LayerRows> rowsById;
  for (const ModuleRow& row : rows) rowsById[{row.id.volume, row.id.layer}].rows.push_back(&row);
  std::multimap<std::tuple<bool, bool, double>, LayerRows> sortedParts;
  for (const auto& [id, group] : rowsById) {
    const bool isBarrel = !group.isDisk();
    std::array<LayerRows, 2> sides{{{{}, isBarrel}, {{}, isBarrel}}};
    for (const ModuleRow* row : group.rows) sides[int(!isBarrel && row->centre[2] < 0)].rows.push_back(row);
    for (const LayerRows& side : sides) {
      if (!side.rows.empty()) sortedParts.emplace(side.getSortKey(), side);
    }
  }
  std::vector<LayerRows> layers;
  for (const LayerRows* previous = nullptr; const auto& [key, part] : sortedParts) {
    if (previous == nullptr || !previous->sharesSurface(part)) layers.push_back({{}, part.isBarrel});
    layers.back().rows.insert(layers.back().rows.end(), part.rows.begin(), part.rows.end());
    previous = &part;
  }
  return layers;
}

std::array<float, 3> toFloats(const ModuleRow::Vector& vector, double unit = 1) {
  return {float(vector[0] / unit), float(vector[1] / unit), float(vector[2] / unit)};
}

}  // namespace

class Detector : public ConditionsSource {
 public:
  void load(const JobContext& job, Event& conditions) const override {
    if (field_ == 0) throw ConfigurationError("field is not set; expected the magnetic field in tesla");
    const std::vector<ModuleRow> rows = loadRows(job.dataDirectory);
    DetectorDescription detector;
    detector.properties = {.field = field_,
                           .electronsPerCellValue = electronsPerCellValue_,
                           .chargeError = chargeError_,
                           .skipsOtherVolumes = !volumes_->empty()};
    detector.beamSpot = {.x = beamPosition_[0],
                         .y = beamPosition_[1],
                         .z = beamPosition_[2],
                         .sigmaZ = beamSigma_[2],
                         .widthX = beamSigma_[0],
                         .widthY = beamSigma_[1]};
    addPassiveSurfaces(detector, passiveCylinders_, true);
    addPassiveSurfaces(detector, passivePlanes_, false);
    for (const LayerRows& layer : groupLayers(rows)) {
      const auto getLayerValue = [index = std::size_t(detector.layers.count)](const char* key,
                                                                              const std::vector<float>& values) {
        if (values.empty()) throw ConfigurationError(fmt::format("{} is empty; expected at least one value", key));
        return values[std::min(index, values.size() - 1)];
      };
      std::vector<DetectorDescription::Module> modules;
      modules.reserve(layer.rows.size());
      for (const ModuleRow* row : layer.rows)
        modules.push_back(
            makeModule(*row, float(std::copysign(1, *field_)) * getLayerValue("lorentz_tangent", lorentzTangent_)));
      detector.addLayer(modules, layer.isBarrel, getLayerValue("material", material_),
                        getLayerValue("pixel_threshold", pixelThreshold_));
    }
    detector.fill(conditions.make(geometry_, int(detector.modules.size())));
  }

 private:
  enum class BuiltIn { none, trackMl, cmsPhase2 };

  std::vector<ModuleRow> loadRows(const std::string& dataDirectory) const {
    if (!dataDirectory.empty())
      return readModules(CsvTable(findFile(dataDirectory, kModuleFileName), getModuleColumns()), volumes_);
    if (builtIn_ == BuiltIn::none)
      throw ConfigurationError(fmt::format("--data is not set: expected the directory of {}", kModuleFileName));
    std::vector<ModuleRow> rows = builtIn_ == BuiltIn::trackMl ? makeTrackMlModules() : makeCmsPhase2Modules();
    std::erase_if(rows, [&](const ModuleRow& row) {
      return !volumes_->empty() && !std::ranges::contains(*volumes_, row.id.volume);
    });
    if (rows.empty()) throw ConfigurationError("volumes lists no volume of the built-in detector");
    return rows;
  }

  DetectorDescription::Module makeModule(const ModuleRow& row, float lorentzTangent) const {
    constexpr double kRounding = 0.05;  // pitches; a table rounds its pitches and sizes separately
    DetectorDescription::Module module{.geometry = {.position = toFloats(row.centre, kMmPerCm),
                                                    .u = toFloats(row.axes[0]),
                                                    .v = toFloats(row.axes[1]),
                                                    .normal = toFloats(row.axes[2])},
                                       .sensor = {.thickness = float(2 * row.halfThickness / kMmPerCm)},
                                       .id = row.id};
    for (int axis = 0; axis < 2; ++axis) {
      const double centre = row.halfSize[axis] / row.pitch[axis];
      const float pitch = module.sensor.pitch[axis] = float(row.pitch[axis] / kMmPerCm);
      module.sensor.centre[axis] = float(centre);
      module.sensor.pixelCount[axis] = int(std::ceil(2 * centre - kRounding));
      module.geometry.sigma[axis] = {hitError_[0] * pitch, hitError_[1] * pitch, hitError_[1] * pitch};
    }
    for (int axis = 0; axis < 3; ++axis)
      module.geometry.origin[axis] =
          float(-std::inner_product(row.centre.begin(), row.centre.end(), row.axes[axis].begin(), 0.0) / kMmPerCm);
    pixel::setLorentzDrift(module.geometry, module.sensor.thickness, lorentzTangent);
    return module;
  }

  static void addPassiveSurfaces(DetectorDescription& detector, const std::vector<float>& values, bool isCylinder) {
    constexpr float kRadiationPerInteractionLength = 3;
    if (values.size() % 4 != 0) {
      throw ConfigurationError(fmt::format("{} has {} values; expected four for each surface",
                                           isCylinder ? "passive_cylinders" : "passive_planes", values.size()));
    }
    for (std::size_t i = 0; i < values.size(); i += 4)
      detector.addPassiveSurface({isCylinder, values[i], values[i + 1], values[i + 2], values[i + 3],
                                  values[i + 3] / kRadiationPerInteractionLength});
  }

  Output<pixel::Geometry> geometry_{this};
  // clang-format off
  Choice<BuiltIn> builtIn_{this, "built_in", {"none", "trackml", "cms-phase2"}, "the module table to use without --data"};
  Parameter<std::vector<int>> volumes_{this, "volumes", {}, "the volume ids to use; if empty, all", atLeast(0)};
  Parameter<double> field_{this, "field", 0, "the z component of the magnetic field, in tesla; it must be set",
      between(-100, 100)};
  Parameter<std::array<float, 3>> beamPosition_{this, "beam_position", {0, 0, 0},
      "the centre of the luminous region, in cm: [x, y, z]", between(-100, 100)};
  Parameter<std::array<float, 3>> beamSigma_{this, "beam_sigma", {0.0015F, 0.0015F, 5},
      "the size σ of the luminous region, in cm: [x, y, z]", between(0, 100)};
  Parameter<std::vector<float>> material_{this, "material", {0.015F},
      "radiation lengths of a module with its services, by layer; the last value applies to all further layers",
      between(1e-6, 1)};
  Parameter<std::vector<float>> lorentzTangent_{this, "lorentz_tangent", {0},
      "tangent of the Lorentz angle, by layer as for material", between(-2, 2)};
  Parameter<std::array<float, 2>> hitError_{this, "hit_error", {0.25F, 0.29F},
      "position error of a hit, in pitches: [cluster of several pixels, one pixel or an unknown cluster]",
      between(0.01, 100)};
  Parameter<float> electronsPerCellValue_{this, "electrons_per_cell_value", 1,
      "the charge of a cell with the value 1", between(1e-6, 1e9)};
  Parameter<std::vector<float>> pixelThreshold_{this, "pixel_threshold", {1500},
      "for the simulation: the threshold of a pixel in electrons, by layer as for material", between(700, 1e5)};
  Parameter<float> chargeError_{this, "charge_error", 200,
      "for the simulation: the calibration error of a pixel, in electrons", between(0, 1e4)};
  Parameter<std::vector<float>> passiveCylinders_{this, "passive_cylinders", {},
      "for the simulation: r, minimum |z| and maximum |z| in cm, and radiation lengths, of each cylinder of material",
      between(0, 1000)};
  Parameter<std::vector<float>> passivePlanes_{this, "passive_planes", {},
      "for the simulation: |z|, minimum r and maximum r in cm, and radiation lengths, of each pair of planes",
      between(0, 1000)};
  // clang-format on
};

QUADRILLE_MODULE(Detector,
                 "Builds the geometry from detectors.csv in the --data directory, or from a built-in module table.");

}  // namespace quadrille::csv
