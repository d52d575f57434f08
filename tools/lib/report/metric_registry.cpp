#include "metric_registry.h"

#include <algorithm>

namespace quadrille::report {

MetricAccumulator::MetricAccumulator(Metric metric, const Estimator& estimator)
    : metric_(std::move(metric)), bins_(metric_.isScalar() ? 1 : metric_.axis.edges.size() - 1, estimator) {}

void MetricAccumulator::add(double sample) { addToBin(0, sample); }

void MetricAccumulator::add(double position, double sample) {
  const int bin = findBin(position);
  if (bin >= 0 && bin < int(bins_.size())) addToBin(bin, sample);
}

void MetricAccumulator::addToDistribution(double position) {
  const int selectedBin = findBin(position);
  for (int bin = 0; bin < int(bins_.size()); ++bin) addToBin(bin, double(bin == selectedBin));
}

void MetricAccumulator::endEvent() {
  for (Estimator& bin : bins_) {
    if (auto* rate = std::get_if<Rate>(&bin)) rate->endEvent();
  }
}

Metric MetricAccumulator::computeMetric() const {
  Metric metric = metric_;
  for (const Estimator& bin : bins_) {
    metric.bins.push_back(std::visit([](const auto& estimator) { return estimator.computeMeasurement(); }, bin));
  }
  return metric;
}

int MetricAccumulator::findBin(double position) const {
  const auto& edges = metric_.axis.edges;
  return int(std::upper_bound(edges.begin(), edges.end(), position) - edges.begin()) - 1;
}

void MetricAccumulator::addToBin(int bin, double sample) {
  std::visit([=](auto& estimator) { estimator.add(sample); }, bins_[bin]);
}

MetricAccumulator* MetricRegistry::addByPileup(Metric metric, const Estimator& estimator) {
  metric.id += "_by_pileup";
  metric.polarity = Polarity::neutral;
  metric.axis = {.label = "pile-up",
                 .edges = {0, 10, 20, 30, 40, 50, 60, 70, 80, 100, 120, 140, 160, 180, 200, 220, 250}};
  return add(std::move(metric), estimator);
}

std::vector<Metric> MetricRegistry::computeMetrics() const {
  std::vector<Metric> metrics;
  for (const MetricAccumulator& accumulator : accumulators_) metrics.push_back(accumulator.computeMetric());
  return metrics;
}

Axis makeUniformAxis(std::string label, int binCount, double minValue, double maxValue) {
  Axis axis{std::move(label), {}, false};
  for (int edge = 0; edge <= binCount; ++edge) axis.edges.push_back(minValue + (maxValue - minValue) * edge / binCount);
  return axis;
}

}  // namespace quadrille::report
