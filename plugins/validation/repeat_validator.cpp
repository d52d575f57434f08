#include <fmt/core.h>

#include <unordered_map>

#include "quadrille/any_table.h"
#include "quadrille/module.h"
#include "quadrille/pixel/products.h"

namespace quadrille::pixel {

class RepeatValidator : public Sink {
 public:
  void chooseInputs(const JobContext& /*job*/, InputChoice& choice) override { choice.needsDigests = true; }

  void consume(const Event& event) override {
    const std::int64_t index = *event[fragments_]->index;
    const auto [entry, isNew] = digests_.try_emplace(index, event.digest());
    repetitionCount_ += int(!isNew);
    if (entry->second == event.digest()) return;
    throw Error(fmt::format("the repetition of event {} has digest {:016x}, expected {:016x}", index, event.digest(),
                            entry->second));
  }

  std::string endJob() override {
    if (repetitionCount_ == 0)
      throw Error("no event was repeated: --maxEvents must exceed the event count of the input");
    return fmt::format("All {} repetitions of {} events had identical digests.\n", repetitionCount_, digests_.size());
  }

 private:
  HeaderInput<Fragments> fragments_{this};
  std::unordered_map<std::int64_t, std::uint64_t> digests_;  // keyed by input index
  std::int64_t repetitionCount_ = 0;
};

QUADRILLE_MODULE(RepeatValidator, "Checks that each event has the same digest whenever the input is repeated.");

}  // namespace quadrille::pixel
