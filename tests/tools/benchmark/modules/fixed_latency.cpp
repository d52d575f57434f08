#include <unistd.h>

#include <fstream>
#include <thread>

#include "quadrille/backend/device.h"
#include "quadrille/core/error.h"
#include "quadrille/module.h"
#include "quadrille/trace.h"

namespace quadrille::testing {

class FixedLatencySource : public Source {
 public:
  std::optional<std::int64_t> size() const override { return 10; }

  void beginJob(const JobContext& /*job*/) override {
    if (!pidFile_->empty()) std::ofstream(*pidFile_, std::ios::app) << getpid() << '\n';
  }

  Reservation reserve(std::int64_t /*inputIndex*/, int maxEventCount) override { return {maxEventCount, nullptr}; }

  void produce(Batch& batch) const override {
    if (batch.events() == failsWithBatch_) throw Error("injected batch failure");
    const trace::Range range("particles in flight", 100 + batch.firstInputIndex());
    batch.queue().run("sleep", [this] { std::this_thread::sleep_for(std::chrono::milliseconds(*milliseconds_)); });
  }

 private:
  Parameter<int> milliseconds_{this, "milliseconds", 2, "the sleep time of each batch"};
  Parameter<int> failsWithBatch_{this, "fails_with_batch", 0, "the batch size at which produce() throws"};
  Parameter<std::string> pidFile_{this, "pid_file", "", "the file to which each process appends its PID"};
};
QUADRILLE_MODULE(FixedLatencySource, "Produces empty events, and sleeps for each batch.");

}  // namespace quadrille::testing
