#include "quadrille/pixel/conditions_module.h"

namespace quadrille::pixel {

class DataDirectory : public ConditionsModule {
  StoredConditions loadStoredConditions(const JobContext& job) const override {
    if (job.dataDirectory.empty())
      throw ConfigurationError("--data is not set: expected the directory of the conditions files");
    return readConditions(job.dataDirectory);
  }
};

QUADRILLE_MODULE(DataDirectory, "Reads cabling, gains, geometry and beam spot from the --data directory.");

}  // namespace quadrille::pixel
