#include <quadrille/histogram.h>
#include <quadrille/pixel/products.h>

using namespace quadrille;

struct Spectrum : Analyser {
  Input<pixel::Tracks> tracksIn{this};
  Parameter<float> highPt{this, "high_pt", 1000, "pT above which a track is logged, in GeV", atLeast(0)};
  Histogram spectrum{this, "pt", {50, 0, 10}, "pT of all tracks, in GeV"};
  Count high{this, "high", "tracks above high_pt"};

  void analyse(const Event& event) const override {
    const auto tracks = event[tracksIn];
    for (int track = 0; track < tracks.size(); ++track) {
      event[spectrum].fill(tracks->pt[track]);
      if (tracks->pt[track] <= highPt) continue;
      event[high].add();
      event.log("track ", track, " has ", tracks->pt[track], " GeV");
    }
  }
};
QUADRILLE_MODULE(Spectrum, "Fills a histogram of the tracks' pT.");
