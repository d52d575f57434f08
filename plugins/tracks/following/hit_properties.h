// What following needs of each hit besides its position: its covariance, and the density of hits around it.
#pragma once

#include "quadrille/kernels.h"
#include "quadrille/pixel/geometry.h"
#include "quadrille/pixel/products.h"
#include "track_filter.h"

namespace quadrille::pixel {

/// Both arrays are indexed by the rows of the batch.
struct HitProperties {
  const HitVariance* variances;
  const float* densities;  // 2π times the hits per cm² of the layer's surface
};

/// Returns the covariance of `row` of `hits` on `module`, with `extraVariance` added on both of its axes.
QD_DEVICE HitVariance computeHitVariance(const Rows<const Hits>& hits, int row, const ModuleGeometry& module,
                                         float extraVariance) {
  const float x = hits->x[row], y = hits->y[row], scale = 1 / math::sqrt(math::max(x * x + y * y, 1e-12F));
  HitVariance variance{};
  const auto addAxis = [&](const std::array<float, 3>& axis, float axisVariance) {
    const float phi = (x * axis[1] - y * axis[0]) * scale, r = (x * axis[0] + y * axis[1]) * scale;
    variance.phi += axisVariance * phi * phi;
    variance.r += axisVariance * r * r;
    variance.z += axisVariance * axis[2] * axis[2];
    variance.rz += axisVariance * r * axis[2];
  };
  addAxis(module.u, hits->varX[row] + extraVariance);
  addAxis(module.v, hits->varY[row] + extraVariance);
  return variance;
}

/// The band of a layer that contains a hit. The bands are those of `ModuleGrid`.
struct LayerBand {
  QD_DEVICE LayerBand(const Rows<const Hits>& hits, int row, const Rows<const Geometry>& geometry) {
    const int layerIndex = geometry->layer[hits->module[row]];
    const Layer& layer = (*geometry->layers)[layerIndex];
    const float r = math::sqrt(hits->x[row] * hits->x[row] + hits->y[row] * hits->y[row]);
    const float width = (layer.maxExtent - layer.minExtent) / ModuleGrid::kBandCount;
    const float extent = geometry->layers->isBarrel(layerIndex) ? hits->z[row] : r;
    index = layerIndex * ModuleGrid::kBandCount + ModuleGrid::findBand(layer, extent);
    areaPerRadian = r * width;
  }

  int index;  // among the bands of an event
  float areaPerRadian;
};

/// Computes the properties of `hits` in `geometry`, which has `layerCount` layers. `alignmentError`, in cm, is added in
/// quadrature to the errors of each hit.
inline HitProperties computeHitProperties(Batch& batch, const View<const Hits>& hits,
                                          const Rows<const Geometry>& geometry, int layerCount, float alignmentError) {
  auto* variances = batch.scratch<HitVariance>(hits.capacity);
  auto* densities = batch.scratch<float>(hits.capacity);
  const long bandCount = long(layerCount) * ModuleGrid::kBandCount;
  int* hitCounts = batch.zeroed<int>(batch.events() * bandCount);
  forEachRow(batch, "hit variances", hits, [=] QD_KERNEL(int event, int row) {
    const Rows<const Hits> rows = hits[event];
    variances[rows.first() + row] =
        computeHitVariance(rows, row, geometry->modules[rows->module[row]], alignmentError * alignmentError);
    atomic::add(hitCounts[event * bandCount + LayerBand(rows, row, geometry).index], 1);
  });
  forEachRow(batch, "hit densities", hits, [=] QD_KERNEL(int event, int row) {
    constexpr int kMinHitCount = 10;  // bounds the scores in an almost empty event
    const LayerBand band(hits[event], row, geometry);
    densities[hits.offsets[event] + row] =
        float(hitCounts[event * bandCount + band.index] + kMinHitCount) / band.areaPerRadian;
  });
  return {variances, densities};
}

}  // namespace quadrille::pixel
