// Decays conserve momentum, energy and charge. Those of c and b hadrons are inclusive: they have no resonances.
#include "decays.h"

#include "quadrille/pixel/truth.h"

namespace quadrille::simulation {

namespace {

constexpr Species kNeutrino{14, 0, false}, kNeutralPion{111, 0.13498F, true};

struct UnstableSpecies {
  Species species;
  float decayLength;  // cτ in cm
  int absoluteCharge = 0;
  float fraction = 0;  // of the hadrons of its flavour
};
constexpr float kKaonShortDecayLength = 2.68F, kLambdaDecayLength = 7.89F;  // cτ in cm
constexpr std::array<UnstableSpecies, 3> kCharmHadrons{{{{421, 1.8648F, true}, 0.0123F, 0, 0.64F},
                                                        {{411, 1.8697F, true}, 0.0310F, 1, 0.26F},
                                                        {{431, 1.9684F, true}, 0.0150F, 1, 0.10F}}};
constexpr std::array<UnstableSpecies, 3> kBottomHadrons{{{{511, 5.2797F, true}, 0.0455F, 0, 0.45F},
                                                         {{521, 5.2793F, true}, 0.0491F, 1, 0.45F},
                                                         {{531, 5.3669F, true}, 0.0456F, 0, 0.10F}}};

/// A decay gives one hadron of the next lighter flavour, pions, and possibly a lepton and a neutrino. The pion counts
/// give a mean of 2.2 charged particles for a c hadron, and 5 for a b hadron with its c hadron.
struct DecayModel {
  float semileptonicFraction;
  float meanExtraPionCount;  // beyond the first pion of a hadronic decay
  float meanSemileptonicPionCount;
};
constexpr DecayModel kCharmDecay{0.17F, 1.9F, 0.5F}, kBottomDecay{0.21F, 4.1F, 1};

const UnstableSpecies* findSpecies(std::span<const UnstableSpecies> table, const Particle& particle) {
  const auto entry = std::ranges::find(table, particle.species.pdgId,
                                       [](const UnstableSpecies& unstable) { return unstable.species.pdgId; });
  return entry == table.end() ? nullptr : &*entry;
}

/// Sets the species and the charge of `hadron` to a random entry of `table`.
void drawSpecies(std::span<const UnstableSpecies> table, Particle& hadron, Random& random) {
  std::size_t index = 0;
  float remainingFraction = random.drawUniform();
  while (index + 1 < table.size() && remainingFraction > table[index].fraction)
    remainingFraction -= table[index++].fraction;
  hadron.species = table[index].species;
  hadron.charge = table[index].absoluteCharge * random.drawSign();
}

/// `decayLength` is cτ in cm. The path is straight: a charged hadron decays too early for its curvature to matter.
void moveToDecayPoint(Particle& parent, float decayLength, Random& random) {
  parent.position = parent.position + decayLength * random.drawExponential() / parent.species.mass * parent.momentum;
}

/// Gives `products` random momenta with the total energy and momentum of `parent`, whose mass must exceed the sum of
/// theirs. The distribution approximates phase space: it is thermal, and rescaled to the available energy.
void drawMomenta(const Particle& parent, std::vector<Particle>& products, Random& random) {
  constexpr float kKineticScale = 0.5F;  // GeV
  constexpr int kBisectionCount = 24;
  const auto getVariance = [](const Particle& product) { return product.species.mass + kKineticScale; };
  Vector3 momentumSum;
  float varianceSum = 0, maxMomentum = 0;
  for (Particle& product : products) {
    const Vector3 transverse = random.drawNormalPair(1);
    product.momentum = std::sqrt(getVariance(product)) * (transverse + Vector3{0, 0, random.drawNormal()});
    momentumSum = momentumSum + product.momentum;
    varianceSum += getVariance(product);
  }
  for (Particle& product : products) {
    product.momentum = product.momentum - getVariance(product) / varianceSum * momentumSum;
    maxMomentum = std::max(maxMomentum, norm(product.momentum));
  }

  const float mass = parent.species.mass;
  float scale = 0, step = mass / maxMomentum;
  for (int iteration = 0; iteration < kBisectionCount; ++iteration) {
    step /= 2;
    float energySum = 0;
    for (const Particle& product : products)
      energySum +=
          std::sqrt(math::square((scale + step) * norm(product.momentum)) + math::square(product.species.mass));
    if (energySum < mass) scale += step;
  }

  const Vector3 boost = (1 / mass) * parent.momentum;  // βγ
  for (Particle& product : products) {
    product.momentum = scale * product.momentum;
    product.momentum = product.momentum +
                       (product.getEnergy() + dot(boost, product.momentum) / (1 + parent.getEnergy() / mass)) * boost;
  }
}

Particle drawKaon(const Particle& parent, Random& random) {
  constexpr float kChargedPionFraction = 0.35F;  // of all K⁰; the others are treated as K-long
  if (random.drawBernoulli(0.5F)) return parent.makeDaughter(kKaon, random.drawSign(), {});
  return parent.makeDaughter(random.drawBernoulli(kChargedPionFraction) ? kKaonShort : kKaonLong, 0, {});
}

/// Returns the products of the c or b hadron `parent`, without momenta.
std::vector<Particle> drawHeavyDecayProducts(const Particle& parent, bool isBottom, Random& random) {
  const DecayModel& model = isBottom ? kBottomDecay : kCharmDecay;
  const bool isSemileptonic = random.drawBernoulli(model.semileptonicFraction);
  while (true) {
    std::vector products{isBottom ? parent : drawKaon(parent, random)};
    if (isBottom) drawSpecies(kCharmHadrons, products.front(), random);
    if (isSemileptonic) {
      const Species& lepton = random.drawBernoulli(0.5F) ? kElectron : kMuon;
      products.push_back(parent.makeDaughter(lepton, random.drawSign(), {}));
      products.push_back(parent.makeDaughter(kNeutrino, 0, {}));
    }
    for (int remaining = isSemileptonic ? random.drawPoisson(model.meanSemileptonicPionCount)
                                        : 1 + random.drawPoisson(model.meanExtraPionCount);
         remaining > 0; --remaining) {
      const int charge = random.drawIndex(3) - 1;
      products.push_back(parent.makeDaughter(charge == 0 ? kNeutralPion : kPion, charge, {}));
    }
    constexpr float kMinKineticEnergy = 0.05F;  // GeV
    float massSum = 0;
    int chargeSum = 0;
    for (Particle& product : products) {
      product.flavour = parent.flavour;
      massSum += product.species.mass;
      chargeSum += product.charge;
    }
    if (chargeSum == parent.charge && massSum + kMinKineticEnergy < parent.species.mass) return products;
  }
}

/// Moves `parent` to its decay point, and returns its products without momenta. Returns none if it is stable.
std::vector<Particle> drawDecayProducts(Particle& parent, Random& random) {
  const int pdgId = parent.species.pdgId;
  if (pdgId == kNeutralPion.pdgId) return {parent.makeDaughter(kPhoton, 0, {}), parent.makeDaughter(kPhoton, 0, {})};
  if (pdgId == kKaonShort.pdgId || pdgId == kLambda.pdgId) {
    const bool isLambda = pdgId == kLambda.pdgId;
    moveToDecayPoint(parent, isLambda ? kLambdaDecayLength : kKaonShortDecayLength, random);
    const int charge = random.drawSign();
    return {parent.makeDaughter(isLambda ? kProton : kPion, charge, {}), parent.makeDaughter(kPion, -charge, {})};
  }
  const UnstableSpecies* bottom = findSpecies(kBottomHadrons, parent);
  const UnstableSpecies* heavy = bottom != nullptr ? bottom : findSpecies(kCharmHadrons, parent);
  if (heavy == nullptr) return {};
  moveToDecayPoint(parent, heavy->decayLength, random);
  return drawHeavyDecayProducts(parent, bottom != nullptr, random);
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): a decay chain has at most three steps
void addStableParticles(Particle particle, std::vector<Particle>& particles, Random& random) {
  std::vector<Particle> products = drawDecayProducts(particle, random);
  if (products.empty()) {
    if (particle.species.pdgId != kNeutrino.pdgId) particles.push_back(particle);
    return;
  }
  drawMomenta(particle, products, random);
  for (const Particle& product : products) addStableParticles(product, particles, random);
}

Particle drawHeavyHadron(Particle quark, Random& random) {
  drawSpecies(quark.flavour == pixel::kBottomFlavour ? kBottomHadrons : kCharmHadrons, quark, random);
  quark.isPrimary = false;
  return quark;
}

}  // namespace quadrille::simulation
