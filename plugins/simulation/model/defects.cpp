#include "defects.h"

#include <numeric>

namespace quadrille::simulation {

pixel::DetectorDescription misalignModules(pixel::DetectorDescription detector, float sigma, std::uint64_t seed) {
  if (sigma == 0) return detector;
  Random random(seed, 0, Stage::misalignment);
  for (auto& module : detector.modules) {
    const Vector3 displacement{random.drawNormal(), random.drawNormal(), random.drawNormal()};
    module.geometry.position = toArray(toVector(module.geometry.position) + sigma * displacement);
  }
  return detector;
}

std::vector<bool> selectDeadModules(int moduleCount, float fraction, std::uint64_t seed) {
  std::vector<bool> isDead(moduleCount);
  if (fraction == 0) return isDead;
  std::vector<int> modules(moduleCount);
  std::iota(modules.begin(), modules.end(), 0);
  Random(seed, 0, Stage::deadModules).shuffle(std::span(modules));
  modules.resize(series::roundToInteger(fraction * float(moduleCount)));
  for (const int module : modules) isDead[module] = true;
  return isDead;
}

void removeLostColumns(std::vector<FiredPixel>& pixels, const pixel::Layer& layer, float fraction, Random& random) {
  if (fraction == 0) return;
  std::pair<int, int> currentColumn{-1, -1};  // module and column
  bool isLost = false;
  std::size_t keptCount = 0;
  for (const FiredPixel fired : pixels) {
    if (const std::pair<int, int> column{fired.module, fired.column}; column != currentColumn) {
      currentColumn = column;
      isLost = fired.module >= layer.firstModule && fired.module < layer.endModule && random.drawBernoulli(fraction);
    }
    if (!isLost) pixels[keptCount++] = fired;
  }
  pixels.resize(keptCount);
}

}  // namespace quadrille::simulation
