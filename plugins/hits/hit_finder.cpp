// The modules that convert each cluster to a hit: a local position with its errors, and a global position.
#include <algorithm>

#include "position_rules.h"
#include "quadrille/kernels.h"
#include "quadrille/pixel/products.h"

namespace quadrille::pixel {

/// Reads the `Record` of one module as an array of 32-bit words, so that a vectorised loop can use gather instructions.
template <class Record>
struct ModuleReader {
  static constexpr int kStride = sizeof(Record) / sizeof(float);

  /// Returns entry `element` of the array of `T` at `byteOffset`, which is an `offsetof` in `Record`.
  template <class T = float>
  QD_PORTABLE T get(std::size_t byteOffset, int element = 0) const {
    return reinterpret_cast<const T*>(records)[module * kStride + int(byteOffset / sizeof(T)) + element];
  }

  const Record* records;
  int module;
};

/// The kernel body for one event: computes row `row` of `hits` from the same row of `clusters`. `HasOneMatrix` states
/// that all sensors have the pixel matrix of `firstSensor`, which saves a CPU six gather instructions.
template <bool HasOneMatrix>
struct HitBuilder {
  struct AxisResult {
    Measurement measurement;
    float variance;
  };

  template <int Axis>
  QD_PORTABLE AxisResult measureAxis(long row, ModuleReader<ModuleGeometry> module) const {
    const ClusterProjection projection{clusters->low[row][Axis], clusters->high[row][Axis],
                                       int(clusters->chargeAtLow[row][Axis]), int(clusters->chargeAtHigh[row][Axis])};
    const ModuleReader<Sensor> sensor{sensors, module.module};
    const Measurement measurement = measureCluster(
        projection, {.pitch = HasOneMatrix ? firstSensor.pitch[Axis] : sensor.get(offsetof(Sensor, pitch), Axis),
                     .centre = HasOneMatrix ? firstSensor.centre[Axis] : sensor.get(offsetof(Sensor, centre), Axis),
                     .thickness = sensor.get(offsetof(Sensor, thickness)),
                     .shift = module.get(offsetof(ModuleGeometry, shift), Axis),
                     .width = module.get(offsetof(ModuleGeometry, width), Axis),
                     .origin = module.get(offsetof(ModuleGeometry, origin), Axis),
                     .originZ = module.get(offsetof(ModuleGeometry, origin), 2),
                     .pixelCount = HasOneMatrix ? firstSensor.pixelCount[Axis]
                                                : sensor.get<int>(offsetof(Sensor, pixelCount), Axis),
                     .bigPixels = bigPixels[Axis]});
    const float sigma = module.get(offsetof(ModuleGeometry, sigma), 3 * Axis + measurement.errorClass);
    return {measurement, math::square(measurement.size < 0 ? edgeSigma[Axis] : sigma)};
  }

  QD_PORTABLE void operator()(long row) const {
    const ModuleReader<ModuleGeometry> module{modules, clusters->module[row]};
    const AxisResult x = measureAxis<0>(row, module), y = measureAxis<1>(row, module);
    const auto getGlobal = [&](int axis) {
      return toGlobal(x.measurement.position, y.measurement.position,
                      module.get(offsetof(ModuleGeometry, position), axis),
                      module.get(offsetof(ModuleGeometry, u), axis), module.get(offsetof(ModuleGeometry, v), axis));
    };
    const float globalX = getGlobal(0), globalY = getGlobal(1), globalZ = getGlobal(2);
    hits->x[row] = globalX - beamSpot.x;
    hits->y[row] = globalY - beamSpot.y;
    hits->z[row] = globalZ - beamSpot.z;
    hits->module[row] = module.module;
    hits->charge[row] = clusters->charge[row];
    hits->sizeX[row] = std::int16_t(x.measurement.size);
    hits->sizeY[row] = std::int16_t(y.measurement.size);
    hits->localX[row] = x.measurement.position;
    hits->localY[row] = y.measurement.position;
    hits->varX[row] = x.variance;
    hits->varY[row] = y.variance;
  }

  Rows<const Clusters> clusters;
  Rows<Hits> hits;
  const ModuleGeometry* modules;
  const Sensor* sensors;
  Sensor firstSensor;

  std::array<BigPixels, 2> bigPixels;
  BeamSpot beamSpot;
  std::array<float, 2> edgeSigma;
};

class HitFinder : public Producer {
 public:
  void beginJob(const JobContext& job) override {
    const Rows<const Geometry> geometry = job[geometry_];
    const Sensor* first = geometry->sensors.data;
    hasOneMatrix_ = std::all_of(first, first + geometry.size(), [&](const Sensor& sensor) {
      return sensor.pitch == first->pitch && sensor.centre == first->centre && sensor.pixelCount == first->pixelCount;
    });
  }

  void produce(Batch& batch) const override { makeHits(batch); }

  View<Hits> makeHits(Batch& batch) const {
    return hasOneMatrix_ ? buildHits<!kIsGpuBackend>(batch) : buildHits<false>(batch);
  }

  template <bool HasOneMatrix>
  View<Hits> buildHits(Batch& batch) const {
    const View<const Clusters> clusters = batch[clusters_];
    const Rows<const Geometry> geometry = batch[geometry_];
    const View<Hits> hits = makeLike(batch, hits_, clusters);
    const std::array<float, 2> edgeSigma = edgeSigma_;
    forEachRowVectorised(batch, "make hits", hits, [=] QD_KERNEL(int event) {
      return HitBuilder<HasOneMatrix>{.clusters = clusters[event],
                                      .hits = hits[event],
                                      .modules = geometry->modules.data,
                                      .sensors = geometry->sensors.data,
                                      .firstSensor = geometry->sensors[0],

                                      .bigPixels = geometry->properties->bigPixels,
                                      .beamSpot = *geometry->beamSpot,
                                      .edgeSigma = edgeSigma};
    });
    return hits;
  }

 private:
  Input<Clusters> clusters_{this};
  Condition<Geometry> geometry_{this};
  Output<Hits> hits_{this};
  Parameter<std::array<float, 2>> edgeSigma_{
      this,
      "edge_sigma",
      {0.005F, 0.0085F},
      "position error of a cluster at the module's edge, in cm: [local x, local y]",
      between(1e-6, 10)};
  bool hasOneMatrix_ = false;
};

class IdentifiedHitFinder : public HitFinder {
 public:
  void produce(Batch& batch) const override {
    const View<Hits> hits = makeHits(batch);
    const View<const Digis> digis = batch[digis_];
    const View<const DigiClusters> digiClusters = batch[digiClusters_];
    const View<const DigiIds> digiIds = batch[digiIds_];
    // By hit: the charge and the row of the digi with the highest charge.
    auto* leadingDigis = batch.zeroed<std::uint64_t>(hits.capacity);
    forEachRow(batch, "find leading digis", digis, [=] QD_KERNEL(int event, int row) {
      const int hit = digiClusters[event]->cluster[row];
      if (hit < 0) return;
      atomic::max(leadingDigis[hits.offsets[event] + hit],
                  std::uint64_t(digis[event]->charge[row]) << 32U | unsigned(row));
    });
    const View<HitIds> hitIds = makeLike(batch, hitIds_, hits);
    forEachRow(batch, "identify hits", hitIds, [=] QD_KERNEL(int event, int row) {
      const std::int64_t id = digiIds[event]->hitId[int(leadingDigis[hits.offsets[event] + row] & 0xffffffffU)];
      hitIds[event]->hitId[row] = id < 0 ? row + 1 : id;
    });
  }

 private:
  Input<Digis> digis_{this};
  Input<DigiIds> digiIds_{this};
  Input<DigiClusters> digiClusters_{this};
  Output<HitIds> hitIds_{this};
};

QUADRILLE_MODULE(HitFinder, "Estimates the position and the position errors of each cluster.");
QUADRILLE_MODULE(
    IdentifiedHitFinder,
    "As HitFinder, and gives each hit the id of its digi with the highest charge, or else its row plus 1.");

}  // namespace quadrille::pixel
