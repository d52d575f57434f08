#include <quadrille/module.h>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <numeric>
#include <sstream>

#include "tables.h"

namespace calorimeter {

using namespace quadrille;

/// A sink sees the events in input order, so its sums of doubles are the same in every run.
struct Report : Sink {
  Input<Showers> showersIn{this};

  double eventCount = 0, inLead = 0, inArgon = 0, argonSquares = 0, escaped = 0;
  std::array<double, kLayerCount> profile{};
  std::array<double, kMaterialCount> paths{};
  std::array<double, kParticleCount> secondaries{};

  template <class T, std::size_t N>
  static double addTo(std::array<double, N>& sums, const std::array<T, N>& terms) {
    std::transform(sums.begin(), sums.end(), terms.begin(), sums.begin(), std::plus());
    return std::accumulate(terms.begin(), terms.end(), 0.0);
  }

  void consume(const Event& event) override {
    if (event.status() != 0) return;
    const auto shower = event[showersIn];
    const double gap = addTo(profile, *shower->gap);
    eventCount += 1;
    inLead += addTo(profile, *shower->absorber);
    inArgon += gap;
    argonSquares += gap * gap;
    escaped += *shower->escaped;
    addTo(paths, *shower->chargedPath);
    addTo(secondaries, *shower->secondaries);
  }

  double computeMeanLayer() const {
    double moment = 0;
    for (int layer = 0; layer < kLayerCount; ++layer) moment += layer * profile[layer];
    return moment / (inLead + inArgon);
  }

  std::string endJob() override {
    if (eventCount == 0) return {};
    const double rms = std::sqrt(std::max(argonSquares / eventCount - math::square(inArgon / eventCount), 0.0));
    std::ostringstream text;
    text << std::fixed << std::setprecision(2);
    text << "deposit Pb = " << inLead / eventCount << " MeV, Ar = " << inArgon / eventCount << " MeV\n";
    text << "rms in Ar = " << rms << " MeV, escaped = " << escaped / eventCount
         << " MeV, mean layer = " << computeMeanLayer();
    text << "\ncharged path Pb = " << paths[kLead] / eventCount << " mm, Ar = " << paths[kArgon] / eventCount
         << " mm\n";
    text << "secondary photons = " << secondaries[kPhoton] / eventCount
         << ", electrons = " << secondaries[kElectron] / eventCount
         << ", positrons = " << secondaries[kPositron] / eventCount;
    text << "\ndeposit by layer, in MeV:";
    for (int layer = 0; layer < kLayerCount; ++layer) {
      text << (layer % 10 == 0 ? "\n" : " ") << std::setw(7) << profile[layer] / eventCount;
    }
    return text.str() + "\n";
  }
};
QUADRILLE_MODULE(Report, "Prints the means of the showers, and their profile.");

}  // namespace calorimeter
