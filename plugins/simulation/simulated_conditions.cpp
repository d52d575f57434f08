#include "detector_choice.h"
#include "quadrille/pixel/conditions_module.h"

namespace quadrille::simulation {

class Detector : public pixel::ConditionsModule {
  pixel::StoredConditions loadStoredConditions(const JobContext& job) const override { return loadDetector(job); }
};

QUADRILLE_MODULE(Detector,
                 "Provides the conditions of the --data directory, or of the built-in detector without --data.");

}  // namespace quadrille::simulation
