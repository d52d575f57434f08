// Minibatch gradient descent with Adam (Kingma and Ba, arXiv:1412.6980), on standardised features.
#include "training.h"

#include <fmt/core.h>

#include <Eigen/Core>
#include <algorithm>
#include <numeric>
#include <random>

#include "quadrille/core/error.h"
#include "quadrille/elementary.h"

namespace quadrille::tuning {
namespace {

using Eigen::MatrixXf;
using Features = Eigen::Array<float, pixel::kFeatureCount, 1>;

constexpr int kBatchSize = 256, kMinStepCount = 5000, kEpochCount = 20;
constexpr float kMaxLearningRate = 0.006F, kWeightDecay = 0.02F;

/// A fully connected layer. Its inputs and outputs have a column for each example.
class DenseLayer {
 public:
  DenseLayer(int inputCount, int unitCount, std::mt19937_64& random)
      : parameters_(MatrixXf::Zero(unitCount, inputCount + 1)),
        meanGradient_(parameters_),
        meanSquaredGradient_(parameters_) {
    const float limit = math::sqrt(6 / float(inputCount));
    for (float& weight : parameters_.rightCols(inputCount).reshaped())
      weight = limit * (float(random() >> 40U) * 0x1p-23F - 1);
  }

  MatrixXf forward(const MatrixXf& inputs) const { return (getWeights() * inputs).colwise() + parameters_.col(0); }

  /// Takes a step against the gradient, and returns the gradient with respect to `inputs`. `outputGradient` is that
  /// with respect to `forward(inputs)`.
  MatrixXf backward(const MatrixXf& inputs, const MatrixXf& outputGradient, float learningRate) {
    constexpr float kFirstDecay = 0.9F, kSecondDecay = 0.99F, kEpsilon = 1e-12F;
    MatrixXf inputGradient = getWeights().transpose() * outputGradient,
             gradient(parameters_.rows(), parameters_.cols());
    gradient << outputGradient.rowwise().sum(), outputGradient * inputs.transpose();
    // The offsets keep the averages of an inactive unit from becoming subnormal, which is slow.
    meanGradient_ = kFirstDecay * meanGradient_.array() + (1 - kFirstDecay) * gradient.array() + kEpsilon;
    meanSquaredGradient_ =
        kSecondDecay * meanSquaredGradient_.array() + (1 - kSecondDecay) * gradient.array().square() + kEpsilon;
    const auto getRoot = [](float value) { return math::sqrt(value); };  // Eigen's own root depends on the processor
    parameters_.array() -= learningRate * (meanGradient_.array() / meanSquaredGradient_.array().unaryExpr(getRoot) +
                                           kWeightDecay * parameters_.array());
    return inputGradient;
  }

  /// Makes the layer take inputs x in place of (x − `mean`) × `scale`.
  void absorbStandardisation(const Features& mean, const Features& scale) {
    parameters_.rightCols(mean.size()) *= scale.matrix().asDiagonal();
    parameters_.col(0) -= getWeights() * mean.matrix();
  }

  void appendParameters(std::vector<float>& values) const {
    for (const float value : parameters_.reshaped<Eigen::RowMajor>()) values.push_back(value);
  }

 private:
  Eigen::Ref<const MatrixXf> getWeights() const { return parameters_.rightCols(parameters_.cols() - 1); }

  MatrixXf parameters_;  // a row for each unit: its bias and its weights
  MatrixXf meanGradient_, meanSquaredGradient_;
};

/// Returns the mean of each feature and the inverse of its standard deviation, which is 0 for a constant.
std::pair<Features, Features> findStandardisation(std::span<const Example> examples) {
  Eigen::Array<double, pixel::kFeatureCount, 1> sum = decltype(sum)::Zero(), sumOfSquares = sum;
  for (const Example& example : examples) {
    const auto features = Eigen::Map<const Features>(example.features.data()).cast<double>().eval();
    sum += features;
    sumOfSquares += features.square();
  }
  const auto count = double(examples.size());
  const auto getScale = [](double variance) { return variance > 1e-6 ? float(1 / math::sqrt(variance)) : 0.F; };
  return {(sum / count).cast<float>(), (sumOfSquares / count - (sum / count).square()).unaryExpr(getScale)};
}

}  // namespace

void thinFakes(std::vector<Example>& examples, std::size_t first) {
  const auto sample = std::span(examples).subspan(first);
  const auto realCount = std::ranges::count_if(sample, &Example::isReal);
  const auto stride = 1 + (std::ssize(sample) - realCount) / (3 * realCount + 1);
  std::size_t count = first;
  for (long fakeCount = 0; Example example : sample) {
    if (!example.isReal && fakeCount++ % stride != 0) continue;
    if (!example.isReal) example.weight *= float(stride);
    examples[count++] = example;
  }
  examples.resize(count);
}

std::vector<float> trainNetwork(std::span<const Example> examples, std::uint64_t seed,
                                const std::function<void(int, int)>& onEpoch) {
  const auto realCount = std::ranges::count_if(examples, &Example::isReal);
  if (realCount == 0 || realCount == std::ssize(examples))
    throw Error(fmt::format("the events have {} real and {} fake tracks; training needs both", realCount,
                            std::ssize(examples) - realCount));
  // Eigen orders the sums of a product by the cache sizes, so these are fixed.
  Eigen::setCpuCacheSizes(32 << 10, 256 << 10, 2 << 20);
  const auto [mean, scale] = findStandardisation(examples);
  std::mt19937_64 random(seed);
  std::array layers{DenseLayer(pixel::kFeatureCount, pixel::kFirstHiddenCount, random),
                    DenseLayer(pixel::kFirstHiddenCount, pixel::kSecondHiddenCount, random),
                    DenseLayer(pixel::kSecondHiddenCount, 1, random)};

  const int stepsPerEpoch = std::max(int(examples.size() / kBatchSize), kMinStepCount / kEpochCount),
            stepCount = stepsPerEpoch * kEpochCount;
  std::array<const Example*, kBatchSize> batch{};
  MatrixXf inputs(pixel::kFeatureCount, kBatchSize);
  for (int step = 1; step <= stepCount; ++step) {
    for (int i = 0; i < kBatchSize; ++i) {
      batch[i] = &examples[random() % examples.size()];
      inputs.col(i) = (Eigen::Map<const Features>(batch[i]->features.data()) - mean) * scale;
    }
    const MatrixXf first = layers[0].forward(inputs).cwiseMax(0), second = layers[1].forward(first).cwiseMax(0);
    MatrixXf gradient = layers[2].forward(second);
    for (int i = 0; i < kBatchSize; ++i) {
      constexpr float kMaxLogit = 20;
      gradient(i) = batch[i]->weight *
                    (1 / (1 + math::exp(-std::clamp(gradient(i), -kMaxLogit, kMaxLogit))) - float(batch[i]->isReal));
    }
    // The rate rises over the first tenth of the steps, and then falls to 0.
    const float progress = float(step) / float(stepCount),
                rate = kMaxLearningRate * std::min(10 * progress, 1 - progress);
    gradient = (second.array() > 0).select(layers[2].backward(second, gradient, rate), 0).eval();
    gradient = (first.array() > 0).select(layers[1].backward(first, gradient, rate), 0).eval();
    layers[0].backward(inputs, gradient, rate);
    if (step % stepsPerEpoch == 0) onEpoch(step / stepsPerEpoch, kEpochCount);
  }

  layers[0].absorbStandardisation(mean, scale);
  std::vector<float> parameters;
  for (const DenseLayer& layer : layers) layer.appendParameters(parameters);
  return parameters;
}

}  // namespace quadrille::tuning
