// The estimate of a cluster's position and size along one axis of its module: the rows (local x) or the columns
// (local y). The position is the midpoint of the cluster, corrected for the Lorentz shift and for the charge asymmetry
// between its two ends. No function branches, so that loops over clusters vectorise.
#pragma once

#include <cstdint>

#include "quadrille/math.h"
#include "quadrille/pixel/geometry.h"

namespace quadrille::pixel {

/// A cluster projected on one axis: its minimum and maximum pixel index, and the summed charge at each of the two.
struct ClusterProjection {
  int low, high;
  int chargeAtLow, chargeAtHigh;
};

/// A module's geometry along one axis, in cm. See `ModuleGeometry` and `Sensor`.
struct AxisGeometry {
  float pitch, centre, thickness, shift, width, origin, originZ;
  int pixelCount;
  BigPixels bigPixels;
};

struct Measurement {
  float position;  // local, in cm
  int size;        // in eighths of a pixel; negative if the cluster touches the module's edge
  int errorClass;  // the index into `ModuleGeometry::sigma`: 0 for several pixels, 1 for one, and 2 for one big pixel
};

/// Returns the width W, in cm, over which the charge of the two end pixels is spread. For a cluster of two pixels, W is
/// the path of a straight track from the detector's centre through `middle`, projected on the axis, less the Lorentz
/// width. If that exceeds one pitch, and for any other cluster, W is the mean width of the end pixels, of which
/// `bigEndCount` are big.
QD_PORTABLE float computeEffectiveWidth(const ClusterProjection& cluster, const AxisGeometry& module, float middle,
                                        int bigEndCount) {
  const float cotangent = -(middle - module.origin) / module.originZ;
  const float widthFromAngle = math::abs(module.thickness * cotangent - module.width);
  const float widthFromPixels = module.pitch * (1 + 0.5F * float(bigEndCount));
  return (cluster.high == cluster.low + 1) & (widthFromAngle <= module.pitch) ? widthFromAngle : widthFromPixels;
}

/// Returns trunc(8 × |Qhi − Qlo| / (Qhi + Qlo)) exactly, by binary long division. Requires both charges above 0.
QD_PORTABLE int computeImbalanceInEighths(const ClusterProjection& cluster) {
  const unsigned sum = unsigned(cluster.chargeAtHigh) + unsigned(cluster.chargeAtLow);
  unsigned remainder =
      math::max(cluster.chargeAtHigh, cluster.chargeAtLow) - math::min(cluster.chargeAtHigh, cluster.chargeAtLow);
  const auto computeNextBit = [&] {
    const bool isSet = remainder >= sum - remainder;
    remainder += isSet ? remainder - sum : remainder;
    return int(isSet);
  };
  const int halves = computeNextBit(), quarters = computeNextBit(), eighths = computeNextBit();
  return 4 * halves + 2 * quarters + eighths;
}

/// Returns the position middle + W × (Qhi − Qlo) / (2 (Qhi + Qlo)) and the size of `cluster`, with `module` the
/// geometry along the same axis.
QD_PORTABLE Measurement measureCluster(const ClusterProjection& cluster, const AxisGeometry& module) {
  constexpr int kMaxSize = 1023;
  const auto getLowerEdge = [&](int pixel) { return module.bigPixels.getLowerEdge(pixel, module.pixelCount); };
  const int innerBegin = getLowerEdge(cluster.low + 1), innerEnd = getLowerEdge(cluster.high);
  const int isLowBig = innerBegin - getLowerEdge(cluster.low) - 1;
  const int bigEndCount = isLowBig + getLowerEdge(cluster.high + 1) - innerEnd - 1;
  const float middle = module.shift + module.pitch * (0.5F * float(innerBegin + innerEnd) - module.centre);
  const float asymmetry =
      float(cluster.chargeAtHigh - cluster.chargeAtLow) / (float(cluster.chargeAtHigh) + float(cluster.chargeAtLow));

  const bool isAtEdge = (cluster.low == 0) | (cluster.high == module.pixelCount - 1);
  const int size =
      math::min(8 * (innerEnd - innerBegin + 2 + bigEndCount) - computeImbalanceInEighths(cluster), kMaxSize);
  return {middle + 0.5F * computeEffectiveWidth(cluster, module, middle, bigEndCount) * asymmetry,
          isAtEdge ? -size : size, cluster.high > cluster.low ? 0 : 1 + isLowBig};
}

}  // namespace quadrille::pixel
