#include <quadrille/histogram.h>
#include <quadrille/host_source.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>

using namespace quadrille;

struct Signals {
  static constexpr auto kName = "signals";
  Column<float, "amplitude", "mV"> amplitude;  // a row for each channel
};

struct Gains {
  static constexpr auto kName = "gains";
  Column<float, "gain", "MeV/mV"> gain;
};

std::vector<std::vector<float>> readLines(const std::string& path) {
  std::ifstream file(path);
  std::vector<std::vector<float>> lines;
  for (std::string line; std::getline(file, line);) {
    std::istringstream numbers(line + " ");
    lines.emplace_back(std::istream_iterator<float>(numbers), std::istream_iterator<float>());
    if (!numbers.eof()) throw Error(path + ":" + std::to_string(lines.size()) + ": expected only numbers");
  }
  if (!file.eof()) throw Error("cannot read '" + path + "'");
  return lines;
}

struct SignalFile : HostSource {
  Path file{this, "file", "", "a line for each event, with a number for each channel"};
  Output<Signals> signalsOut{this};
  std::vector<std::vector<float>> lines;

  void beginJob(const JobContext& job) override {
    lines = readLines(file);
    job.log("read ", lines.size(), " events");
  }
  std::int64_t events() const override { return std::ssize(lines); }
  void read(std::int64_t index, Event& event) const override {
    const auto signals = event.make(signalsOut, int(lines[index].size()));
    std::copy(lines[index].begin(), lines[index].end(), signals->amplitude.data);
  }
};
QUADRILLE_MODULE(SignalFile, "Reads signals from a text file.");

struct GainFile : ConditionsSource {
  Path file{this, "file", "", "one line, with a number for each channel"};
  Output<Gains> gainsOut{this};

  void load(const JobContext& /*job*/, Event& conditions) const override {
    const auto lines = readLines(file);
    if (lines.size() != 1) throw Error(*file + " must have 1 line, got " + std::to_string(lines.size()));
    std::copy(lines[0].begin(), lines[0].end(), conditions.make(gainsOut, int(lines[0].size()))->gain.data);
  }
};
QUADRILLE_MODULE(GainFile, "Reads the channels' gains from a text file.");

struct Energy : Analyser {
  Input<Signals> signalsIn{this};
  Condition<Gains> gainsIn{this};
  Count total{this, "total", "energy of all events, in keV"};

  void analyse(const Event& event) const override {
    const auto signals = event[signalsIn];
    const auto gains = event[gainsIn];
    if (signals.size() > gains.size()) {
      throw Error(std::to_string(signals.size()) + " channels exceed the " + std::to_string(gains.size()) + " gains");
    }
    for (int channel = 0; channel < signals.size(); ++channel) {
      event[total].add(std::int64_t(1000 * signals->amplitude[channel] * gains->gain[channel]));
    }
  }
  std::string endJob() override { return "Energy: " + std::to_string(total.value()) + " keV\n"; }
};
QUADRILLE_MODULE(Energy, "Sums the calibrated signals.");
