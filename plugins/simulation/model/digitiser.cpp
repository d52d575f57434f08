// Converts sensor crossings into pixels above threshold. Lengths are in cm and charges in electrons.
#include "digitiser.h"

#include <algorithm>
#include <utility>

namespace quadrille::simulation {

namespace {

// Ionisation by a relativistic particle, at 3.6 eV per electron.
constexpr float kLandauWidthPerCm = 49'400;  // ξ
constexpr float kLandauLogOffset = 7.2F;     // the loss is ξ (λ + ln ξ + offset); its mode is 70 electrons per µm
constexpr float kBindingVariancePerCm = 1.2e8F;
constexpr float kMinDeltaRayCharge = 22'000;  // 80 keV; an electron with more energy is tracked separately
constexpr float kMinDeltaRayRange = 0.006F;   // the range at that energy
constexpr float kMaxPathLength = 0.6F;        // a grazing particle scatters or bends out of the sensor

// Background from photons, neutrons and loopers of earlier bunch crossings is proportional to the particle rate.
constexpr float kBackgroundPerCrossing = 0.14F;
constexpr float kMeanBackgroundCharge = 36'000;

constexpr float kDiffusion = 6e-4F;  // σ

constexpr float kNoise = 200;

constexpr float kNoisyPixelsPerEvent = 20;

/// Approximates the quantile function of the Landau distribution as u / (1 − u) plus a tabulated, slowly varying term.
/// The error is at most 0.15 for u in [0.01, 0.9].
class Landau {
 public:
  Landau() {
    for (int bin = 0; bin < kBinCount; ++bin)
      slowTerm_[bin] = -1.3F * math::log(-math::log((bin + 0.5F) / kBinCount)) - 0.12F;
  }
  float getQuantile(float u) const { return slowTerm_[int(u * kBinCount)] + u / (1 - u); }

 private:
  static constexpr int kBinCount = 1024;
  std::array<float, kBinCount> slowTerm_{};
};

/// The two pixels that a uniform charge distribution, at most one pitch wide, covers, and the fraction in each.
struct ChargeFractions {
  std::array<int, 2> pixel;
  std::array<float, 2> fraction;
};

/// The rows or the columns of the current module, on a grid with a spacing of one pitch.
class PixelGrid {
 public:
  PixelGrid(const pixel::BigPixels& bigPixels, int axis) : bigPixels_(bigPixels), axis_(axis) {}

  void setSensor(const pixel::Sensor& sensor) {
    centre_ = sensor.centre[axis_];
    if (sensor.pixelCount[axis_] == pixelCount_) return;
    pixelCount_ = sensor.pixelCount[axis_];
    pixelByPitch_.clear();
    for (int pixel = 0; pixel < pixelCount_; ++pixel)
      pixelByPitch_.resize(bigPixels_.getLowerEdge(pixel + 1, pixelCount_), pixel);
  }

  int getPixelCount() const { return pixelCount_; }
  int getPitchCount() const { return int(pixelByPitch_.size()); }

  /// `centre` and `width` are in pitches, with 0 at the module's centre. Charge beyond the module's edge is lost.
  ChargeFractions splitCharge(float centre, float width) const {
    const int pitchCount = getPitchCount();
    const float high = centre + width / 2 + centre_;
    if (high < 0 || high >= float(pitchCount + 1)) return {};
    const int upper = int(high);
    const auto upperFraction = float(std::min(1.F, (high - upper) / width));
    return {{pixelByPitch_[std::max(upper - 1, 0)], pixelByPitch_[std::min(upper, pitchCount - 1)]},
            {upper > 0 ? 1 - upperFraction : 0, upper < pitchCount ? upperFraction : 0}};
  }

 private:
  pixel::BigPixels bigPixels_;
  int axis_, pixelCount_ = 0;
  float centre_ = 0;
  std::vector<int> pixelByPitch_;
};

std::size_t findMaxPixelCount(const pixel::DetectorDescription& detector) {
  int count = 0;
  for (const auto& module : detector.modules)
    count = std::max(count, module.sensor.pixelCount[0] * module.sensor.pixelCount[1]);
  return count;
}

/// A two-level bit set of a module's pixel indices, which enumerates them in ascending order without sorting.
class PixelSet {
 public:
  explicit PixelSet(std::size_t pixelCount)
      : pixels_(pixelCount / kBitsPerWord + 1), words_(pixels_.size() / kBitsPerWord + 1) {}

  void insertIf(bool condition, unsigned pixelIndex) {
    pixels_[pixelIndex / kBitsPerWord] |= std::uint64_t(condition) << pixelIndex % kBitsPerWord;
    words_[pixelIndex / kBitsPerWord / kBitsPerWord] |= std::uint64_t(condition)
                                                        << pixelIndex / kBitsPerWord % kBitsPerWord;
  }

  /// Calls `visit` with each index, and empties the set.
  template <class Visit>
  void drain(Visit visit) {
    for (unsigned group = 0; group < words_.size(); ++group) {
      drainWord(words_[group], group * kBitsPerWord,
                [&](unsigned word) { drainWord(pixels_[word], word * kBitsPerWord, visit); });
    }
  }

 private:
  static constexpr unsigned kBitsPerWord = 64;

  template <class Visit>
  static void drainWord(std::uint64_t& word, unsigned first, Visit visit) {
    for (auto bits = std::exchange(word, 0); bits != 0; bits &= bits - 1) visit(first + std::countr_zero(bits));
  }

  std::vector<std::uint64_t> pixels_;
  std::vector<std::uint64_t> words_;  // one bit per non-zero word of `pixels_`
};

/// Collects the charge of one module at a time.
class Digitiser {
 public:
  Digitiser(const pixel::DetectorDescription& detector, Random& random)
      : detector_(detector),
        random_(random),
        rows_(detector.properties.bigPixels[0], 0),
        columns_(detector.properties.bigPixels[1], 1),
        charges_(findMaxPixelCount(detector)),
        chargedPixels_(charges_.size()) {}

  void beginModule(int module) {
    moduleIndex_ = std::uint16_t(module);
    module_ = &detector_.modules[module].geometry;
    sensor_ = detector_.modules[module].sensor;
    threshold_ = detector_.layers[detector_.modules[module].layer].pixelThreshold;
    rows_.setSensor(sensor_);
    columns_.setSensor(sensor_);
  }

  void ionise(const Crossing& crossing) {
    const float length = getPathLength(detector_, crossing);
    const Vector3 start = crossing.position - length / 2 * crossing.direction;
    const DriftedPath path = driftPath(start, start + length * crossing.direction);
    const float segmentLength = length / path.segmentCount;
    const float width = kLandauWidthPerCm * crossing.ionisation * segmentLength;
    const float location = width * (math::log(width / crossing.ionisation) + kLandauLogOffset);
    const float bindingSigma = std::sqrt(kBindingVariancePerCm * segmentLength);
    for (int segment = 0; segment < path.segmentCount; ++segment) {
      float charge = location + bindingSigma * random_.drawApproximateNormal();
      float fluctuation = width * getLandau().getQuantile(random_.drawUniform());
      if (fluctuation > kMinDeltaRayCharge) {
        ejectElectron(start + (segment + 0.5F) * segmentLength * crossing.direction, fluctuation);
        fluctuation = 0;
      }
      charge += fluctuation;
      if (charge > 0) collectCharge(path, segment, charge);
    }
  }

  /// Adds a low-energy background electron at a uniformly random position in the sensor.
  void addBackgroundElectron() {
    const Vector3 origin{random_.drawUniform(-0.5F, 0.5F) * rows_.getPitchCount() * sensor_.pitch[0],
                         random_.drawUniform(-0.5F, 0.5F) * columns_.getPitchCount() * sensor_.pitch[1],
                         random_.drawUniform(-0.5F, 0.5F) * sensor_.thickness};
    ejectElectron(origin, kMeanBackgroundCharge * random_.drawGamma(4) / 4);
  }

  void addNoisyPixel() {
    const int pixelIndex = random_.drawIndex(rows_.getPixelCount() * columns_.getPixelCount());
    addCharge(pixelIndex, threshold_ * (1 + random_.drawExponential() / 2));
  }

  /// Appends the module's pixels above threshold to `fired`, and clears its charges.
  void readOut(std::vector<FiredPixel>& fired) {
    chargedPixels_.drain([&](unsigned pixelIndex) {
      const float charge = std::exchange(charges_[pixelIndex], 0.F) + kNoise * random_.drawApproximateNormal();
      if (charge < threshold_) return;
      fired.push_back({moduleIndex_, std::uint16_t(pixelIndex % rows_.getPixelCount()),
                       std::uint16_t(pixelIndex / rows_.getPixelCount()),
                       charge + detector_.properties.chargeError * random_.drawApproximateNormal()});
    });
  }

 private:
  /// A path projected onto the pixel plane along the drift, in pitches, and divided into segments shorter than a pixel.
  struct DriftedPath {
    int segmentCount;
    std::array<float, 2> start, step, width;
  };

  static const Landau& getLandau() {
    static const Landau kLandau;
    return kLandau;
  }

  /// The Lorentz drift grows with the distance from the face that collects the charge.
  DriftedPath driftPath(const Vector3& from, const Vector3& to) const {
    constexpr float kMaxSegmentSpan = 0.8F;  // pitches
    const auto projectPoint = [&](const Vector3& point, int axis) {
      const float drifted = module_->shift[axis] + module_->width[axis] * point.z / sensor_.thickness;
      return ((axis == 0 ? point.x : point.y) - drifted) / sensor_.pitch[axis];
    };
    DriftedPath path{
        .segmentCount = 0, .start = {projectPoint(from, 0), projectPoint(from, 1)}, .step = {}, .width = {}};
    const std::array span{projectPoint(to, 0) - path.start[0], projectPoint(to, 1) - path.start[1]};
    const float maxSpan = std::min(std::max(std::abs(span[0]), std::abs(span[1])),
                                   float(std::max(rows_.getPixelCount(), columns_.getPixelCount())));
    path.segmentCount = 1 + int(maxSpan * (1 / kMaxSegmentSpan));
    for (int axis = 0; axis < 2; ++axis) {
      path.step[axis] = span[axis] / path.segmentCount;
      const float diffusion = kDiffusion / sensor_.pitch[axis];
      // An even spread of width w has the variance w² / 12.
      path.width[axis] = std::min(1.F, std::sqrt(path.step[axis] * path.step[axis] + 12 * diffusion * diffusion));
    }
    return path;
  }

  /// Emits an isotropic δ ray from `origin`, which deposits `charge` along its range until it leaves the sensor.
  void ejectElectron(const Vector3& origin, float charge) {
    const float energy = charge / kMinDeltaRayCharge;
    const float range = kMinDeltaRayRange * energy * std::sqrt(std::min(energy, 10.F));
    const Vector3 direction = random_.drawOnSphere();
    const float lengthToFace = (std::copysign(sensor_.thickness / 2, direction.z) - origin.z) / direction.z;
    const float length = std::min({range, lengthToFace, kMaxPathLength});
    const DriftedPath path = driftPath(origin, origin + length * direction);
    for (int segment = 0; segment < path.segmentCount; ++segment)
      collectCharge(path, segment, float(charge * length / range / path.segmentCount));
  }

  void collectCharge(const DriftedPath& path, int segment, float charge) {
    const ChargeFractions rows = rows_.splitCharge(path.start[0] + (segment + 0.5F) * path.step[0], path.width[0]);
    const ChargeFractions columns =
        columns_.splitCharge(path.start[1] + (segment + 0.5F) * path.step[1], path.width[1]);
    for (int column = 0; column < 2; ++column) {
      for (int row = 0; row < 2; ++row) {
        addCharge(columns.pixel[column] * rows_.getPixelCount() + rows.pixel[row],
                  charge * columns.fraction[column] * rows.fraction[row]);
      }
    }
  }

  void addCharge(int pixelIndex, float charge) {
    chargedPixels_.insertIf(charge > 0, pixelIndex);
    charges_[pixelIndex] += charge;
  }

  const pixel::DetectorDescription& detector_;
  Random& random_;
  const pixel::ModuleGeometry* module_ = nullptr;
  pixel::Sensor sensor_{};
  std::uint16_t moduleIndex_ = 0;
  float threshold_ = 0;
  PixelGrid rows_, columns_;
  std::vector<float> charges_;  // indexed by column * row count + row
  PixelSet chargedPixels_;
};

}  // namespace

float getPathLength(const pixel::DetectorDescription& detector, const Crossing& crossing) {
  return std::min(kMaxPathLength, detector.modules[crossing.module].sensor.thickness / std::abs(crossing.direction.z));
}

std::vector<FiredPixel> digitise(const pixel::DetectorDescription& detector, const std::vector<Crossing>& crossings,
                                 Random& random) {
  const int moduleCount = int(detector.modules.size());
  std::vector<int> noisyPixelCounts(moduleCount);
  for (int remaining = random.drawPoisson(kNoisyPixelsPerEvent); remaining > 0; --remaining)
    ++noisyPixelCounts[random.drawIndex(moduleCount)];

  std::vector<int> backgroundCounts(moduleCount);
  for (const Crossing& crossing : crossings) {
    if (!random.drawBernoulli(kBackgroundPerCrossing)) continue;
    const pixel::Layer& layer = detector.layers[detector.modules[crossing.module].layer];
    ++backgroundCounts[layer.firstModule + random.drawIndex(layer.endModule - layer.firstModule)];
  }

  // One linked list of crossings per module.
  constexpr int kEnd = -1;
  std::vector<int> first(moduleCount, kEnd);
  std::vector<int> next(crossings.size());
  for (int index = 0; index < int(crossings.size()); ++index) {
    next[index] = std::exchange(first[crossings[index].module], index);
  }

  constexpr std::size_t kPixelsPerCrossing = 5;
  std::vector<FiredPixel> fired;
  fired.reserve(kPixelsPerCrossing * crossings.size());
  Digitiser digitiser(detector, random);
  for (int module = 0; module < moduleCount; ++module) {
    digitiser.beginModule(module);
    for (int index = first[module]; index != kEnd; index = next[index]) digitiser.ionise(crossings[index]);
    for (int remaining = backgroundCounts[module]; remaining > 0; --remaining) digitiser.addBackgroundElectron();
    for (int remaining = noisyPixelCounts[module]; remaining > 0; --remaining) digitiser.addNoisyPixel();
    digitiser.readOut(fired);
  }
  return fired;
}

}  // namespace quadrille::simulation
