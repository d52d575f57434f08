// Modules that exercise the plugin author's API, and modules with deliberate faults. This is a checked build.
#include <cstring>

#include "draws.h"
#include "quadrille/histogram.h"
#include "quadrille/kernels.h"
#include "quadrille/random.h"
#include "support/modules/tables.h"

namespace quadrille::testing {

struct Draw : Producer {
  Input<Numbers> numbersIn{this};
  Output<Draws> drawsOut{this};
  RandomNumbers random{this};
  Parameter<int> bins{this, "bins", 10, "of the histogram"};
  Histogram values{this, "values", {1, 0, 1}, "of the numbers"};
  Count sum{this, "sum", "of the numbers"};

  void beginJob(const JobContext& /*job*/) override { values.setAxis({bins, 100, 900}); }

  void produce(Batch& batch) const override {
    const auto numbers = batch[numbersIn];
    // The totals are filled before the output can overflow, so a rerun would count twice if they were not discarded.
    forEachRow(batch, "fill", numbers, [=, values = batch[values], sum = batch[sum]] QD_KERNEL(int event, int row) {
      values.fill(numbers[event]->value[row]);
      sum.add(numbers[event]->value[row]);
    });
    const auto draws = makeLike(batch, drawsOut, numbers);
    forEachRow(batch, "draw", draws, [=, sequences = batch[random]] QD_KERNEL(int event, int row) {
      Random sequence = sequences(event, row);
      draws[event]->normal[row] = sequence.normal();
      draws[event]->uniform[row] = sequence.uniformDouble();
      draws[event]->childExponential[row] = sequence.branch().exponential();
    });
  }
};
QUADRILLE_MODULE(Draw, "Fills a histogram of the numbers, and draws random numbers for each row.");

struct LoggingSink : Sink {
  Input<Numbers> numbersIn{this};
  Path file{this, "file", "", "a path that is only logged"};
  Count rows{this, "rows", "of all events"};

  void beginJob(const JobContext& job) override { job.log("file ", file); }
  void consume(const Event& event) override {
    event[rows].add(event[numbersIn].size());
    if (event.inputIndex() == 3) event.log("half is ", 0.5F, " of ", 1);
  }
  std::string endJob() override { return "Saw " + std::to_string(rows.value()) + " rows.\n"; }
};
QUADRILLE_MODULE(LoggingSink, "Logs messages and counts rows in a sink.");

struct FaultyProducer : Producer {
  enum class Fault { none, pastTheEnd, leavesUnwritten, dependsOnBatch };
  Input<Numbers> numbersIn{this};
  Output<Numbers> numbersOut{this};
  Choice<Fault> choice{
      this, "fault", {"none", "past_the_end", "leaves_unwritten", "depends_on_batch"}, "the fault to inject"};

  void produce(Batch& batch) const override {
    const auto input = batch[numbersIn];
    const auto output = makeLike(batch, numbersOut, input);
    forEachRow(batch, "copy", output, [=, fault = Fault(choice)] QD_KERNEL(int event, int row) {
      if (fault == Fault::leavesUnwritten && row == 1) return;
      output[event]->value[row] = input[event]->value[row + int(fault == Fault::pastTheEnd)];
      if (fault == Fault::dependsOnBatch) output[event]->value[row] += event;
    });
  }
};
QUADRILLE_MODULE(FaultyProducer, "Copies the numbers, with a deliberate fault.");

struct CapturesThis : Producer {
  struct Settings {
    Module* owner;
    Parameter<int> offset{owner, "offset", 3, "the value of every row"};
  };
  Input<Numbers> numbersIn{this};
  Output<Numbers> numbersOut{this};
  Settings settings{this};
  Parameter<bool> readsThis{this, "reads_this", false, "whether the kernel reads the offset through `this`"};

  void produce(Batch& batch) const override {
    const auto output = makeLike(batch, numbersOut, batch[numbersIn]);
    forEachRow(batch, "set", output,
               [this, output, copy = settings, readsThis = *readsThis] QD_KERNEL(int event, int row) {
                 output[event]->value[row] = readsThis ? *settings.offset : *copy.offset;
               });
  }
};
QUADRILLE_MODULE(CapturesThis, "Sets each number to a parameter, from a copy or through `this`.");

struct CapturesStalePointer : Producer {
  /// A one-byte capture followed by padding.
  struct alignas(void*) PaddedByte {
    std::uint8_t value;
    std::array<std::byte, sizeof(void*) - 1> padding;
  };
  Input<Numbers> numbersIn{this};
  Output<Numbers> numbersOut{this};

  void produce(Batch& batch) const override {
    PaddedByte captured{};
    const void* stackAddress = &captured;
    std::memcpy(&captured, static_cast<const void*>(&stackAddress), sizeof captured);
    captured.value = 0x5A;
    const auto output = makeLike(batch, numbersOut, batch[numbersIn]);
    forEachRow(batch, "set", output, [=] QD_KERNEL(int event, int row) { output[event]->value[row] = captured.value; });
  }
};
QUADRILLE_MODULE(CapturesStalePointer, "Sets each number to a captured byte that overlays a stack address.");

}  // namespace quadrille::testing
