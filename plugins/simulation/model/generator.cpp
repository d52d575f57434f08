// Generates proton collisions at 13 TeV from inclusive distributions.
#include "generator.h"

#include <numeric>

#include "decays.h"
#include "quadrille/pixel/truth.h"

namespace quadrille::simulation {

namespace {

constexpr float kMaxEta = 4;  // beyond it, a particle stays in the beam pipe until past the last disk
constexpr float kMuonMaxEta = 2.5F;

struct Yield {
  Species species;
  bool isCharged;
  float perUnitEta;  // in a mean inelastic collision
  float meanPt;      // GeV
};
constexpr std::array<Yield, 7> kYields{{
    {kPion, true, 5.15F, 0.46F},
    {kKaon, true, 0.65F, 0.72F},
    {kProton, true, 0.32F, 0.88F},
    {kPhoton, false, 5.8F, 0.24F},
    {kNeutron, false, 0.60F, 0.80F},    // includes K-long
    {kKaonShort, false, 0.21F, 0.72F},  // only decays to charged particles
    {kLambda, false, 0.11F, 0.95F},     // only decays to charged particles
}};
constexpr float kParticlesPerUnitEta = std::accumulate(
    kYields.begin(), kYields.end(), 0.F, [](float sum, const Yield& yield) { return sum + yield.perUnitEta; });

// The hard scatter approximates top-pair production.
constexpr float kUnderlyingActivity = 2.2F;  // relative to the mean soft collision
constexpr int kBottomJetCount = 2, kBosonCount = 2;
constexpr int kMinJetCount = kBottomJetCount + kBosonCount;
constexpr float kCharmFraction = 1.F / 3;  // of the decays of a W boson
constexpr float kMeanExtraJetCount = 1.5F;
constexpr float kMinJetPt = 20, kMeanJetPtAboveMin = 45;  // GeV
constexpr float kJetEtaSigma = 1.4F;
constexpr float kJetTransverseSigma = 0.4F;  // GeV, in each of two directions

/// Draws a multiplicity relative to the mean. With a gamma-distributed mean, the Poisson counts are negative binomial.
float drawSoftActivity(Random& random) {
  constexpr float kDiffractiveFraction = 0.3F, kDiffractiveActivity = 0.2F;
  constexpr float kNonDiffractiveActivity =
      (1 - kDiffractiveFraction * kDiffractiveActivity) / (1 - kDiffractiveFraction);
  if (random.drawBernoulli(kDiffractiveFraction)) return kDiffractiveActivity * random.drawExponential();
  return kNonDiffractiveActivity * random.drawGamma(2) / 2;
}

class Collision {
 public:
  Collision(GeneratedEvent& event, const pixel::BeamSpot& beam, Random& random) : event_(event), random_(random) {
    const float z = beam.sigmaZ * random.drawNormal();
    const Vector3 transverse = random.drawNormalPair(1);
    event.collisions.push_back(toVector({beam.x, beam.y, beam.z}) + Vector3{beam.dxdz * z + beam.widthX * transverse.x,
                                                                            beam.dydz * z + beam.widthY * transverse.y,
                                                                            z});
  }

  /// `activity` is 1 for the mean inelastic collision.
  void addSoftParticles(float activity) {
    for (int remaining = random_.drawPoisson(activity * kParticlesPerUnitEta * 2 * kMaxEta); remaining > 0;
         --remaining) {
      const Yield& yield = drawYield();
      // This ratio follows pT (1 + pT / p0)⁻⁷, whose mean is p0 / 2.
      const float numerator = random_.drawGamma(2);
      const float pt = 2 * yield.meanPt * numerator / random_.drawGamma(5);
      addParticle(yield.species, yield.isCharged, drawMomentum(pt, random_.drawUniform(-kMaxEta, kMaxEta)));
    }
  }

  void addHardScatter() {
    constexpr int kActivityShape = 4;
    addSoftParticles(kUnderlyingActivity * random_.drawGamma(kActivityShape) / kActivityShape);
    const int jetCount = kMinJetCount + random_.drawPoisson(kMeanExtraJetCount);
    for (int index = 0; index < jetCount; ++index) {
      const float pt = kMinJetPt + kMeanJetPtAboveMin * random_.drawExponential();
      const Vector3 jet = drawMomentum(pt, kJetEtaSigma * random_.drawNormal());
      if (index < kBottomJetCount) {
        addHeavyJet(jet, pixel::kBottomFlavour, random_.drawBeta(5, 2));
      } else if (index < kMinJetCount && random_.drawBernoulli(kCharmFraction)) {
        addHeavyJet(jet, pixel::kCharmFlavour, random_.drawBeta(4, 3));
      } else {
        addJet(jet);
      }
    }
  }

  void addMuon(const std::array<float, 2>& ptRange) {
    const float pt = series::exp(random_.drawUniform(math::log(ptRange[0]), math::log(ptRange[1])));
    addParticle(kMuon, true, drawMomentum(pt, random_.drawUniform(-kMuonMaxEta, kMuonMaxEta)));
  }

 private:
  const Yield& drawYield() {
    float remainingYield = random_.drawUniform(0, kParticlesPerUnitEta);
    for (const Yield& yield : kYields) {
      remainingYield -= yield.perUnitEta;
      if (remainingYield < 0) return yield;
    }
    return kYields.back();
  }

  Vector3 drawMomentum(float pt, float eta) { return random_.drawOnCircle(pt) + Vector3{0, 0, pt * series::sinh(eta)}; }

  /// Each particle takes a random fraction of the remaining momentum, so the multiplicity grows as log pT.
  void addJet(const Vector3& jet) {
    constexpr float kMeanLogFraction = 0.22F;
    constexpr float kMinPt = 0.7F;  // GeV
    const Vector3 axis = normalise(jet);
    for (float remaining = 1; remaining * transverseNorm(jet) > kMinPt;) {
      const float fraction = remaining * (1 - series::exp(-kMeanLogFraction * random_.drawExponential()));
      remaining -= fraction;
      const Yield& yield = drawYield();
      addParticle(yield.species, yield.isCharged,
                  fraction * jet + rotateToAxis(axis, random_.drawNormalPair(kJetTransverseSigma)));
    }
  }

  /// A hadron of `flavour` takes `hadronFraction` of the momentum of `jet`, and the remainder is a light jet.
  void addHeavyJet(const Vector3& jet, std::uint8_t flavour, float hadronFraction) {
    Particle quark = makePrimary({}, 0, hadronFraction * jet);
    quark.flavour = flavour;
    addStableParticles(drawHeavyHadron(quark, random_), event_.particles, random_);
    addJet((1 - hadronFraction) * jet);
  }

  void addParticle(const Species& species, bool isCharged, const Vector3& momentum) {
    addStableParticles(makePrimary(species, isCharged ? random_.drawSign() : 0, momentum), event_.particles, random_);
  }

  Particle makePrimary(const Species& species, int charge, const Vector3& momentum) const {
    return {.species = species,
            .charge = charge,
            .position = event_.collisions.back(),
            .momentum = momentum,
            .collision = int(event_.collisions.size()) - 1,
            .isPrimary = true};
  }

  GeneratedEvent& event_;
  Random& random_;
};

}  // namespace

GeneratedEvent generateEvent(const GeneratorSettings& settings, const pixel::BeamSpot& beam, Random& random) {
  GeneratedEvent event;
  Collision signal(event, beam, random);
  if (settings.signal == Signal::jets) {
    signal.addHardScatter();
  } else if (settings.signal == Signal::muon) {
    signal.addMuon(settings.muonPt);
  } else {
    for (int index = 0; index < settings.subcollisionCount; ++index) signal.addSoftParticles(drawSoftActivity(random));
  }
  for (int remaining = random.drawPoisson(settings.pileup); remaining > 0; --remaining) {
    const float activity = drawSoftActivity(random);
    Collision(event, beam, random).addSoftParticles(activity);
  }
  return event;
}

}  // namespace quadrille::simulation
