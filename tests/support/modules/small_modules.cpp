// One test module for each feature of the framework.
#include "quadrille/kernels.h"
#include "tables.h"

namespace quadrille::testing {

class Generate : public Source {
 public:
  std::optional<std::int64_t> size() const override { return *events_; }

  Reservation reserve(std::int64_t inputIndex, int maxEventCount) override {
    if (inputIndex == failsAt_) throw Error("the input is corrupt");
    return {int(inputIndex < failsAt_ ? std::min<std::int64_t>(maxEventCount, failsAt_ - inputIndex) : maxEventCount),
            nullptr};
  }

  void produce(Batch& batch) const override {
    const std::int64_t first = batch.firstInputIndex();
    const int maxRowCount = maxRowCount_, range = range_;
    const View<Numbers> numbers =
        makeRows(batch, numbers_, 0.7 * maxRowCount * batch.events(),
                 [=] QD_KERNEL(int event) { return getGeneratedRowCount(first + event, maxRowCount); });
    forEachEvent(batch, "input indices", [=] QD_KERNEL(int event) { *numbers[event]->inputIndex = first + event; });
    forEachRow(batch, "values", numbers, [=] QD_KERNEL(int event, int row) {
      numbers[event]->value[row] = getGeneratedValue(first + event, row, range);
    });
  }

 private:
  Output<Numbers> numbers_{this};
  Parameter<int> events_{this, "events", 100, "event count of the input", atLeast(0)};
  Parameter<int> maxRowCount_{this, "max_rows", 20, "maximum row count of an event", between(0, 1e6)};
  Parameter<int> range_{this, "range", 1000, "exclusive upper bound of the values", atLeast(1)};
  Parameter<std::int64_t> failsAt_{this, "fails_at", -1, "the input index at which reserve throws"};
};
QUADRILLE_MODULE(Generate, "Makes rows of numbers that are a function of the input index.");

class LoadOffset : public ConditionsSource {
 public:
  void load(const JobContext& /*job*/, Event& conditions) const override { *conditions.make(offset_, 0)->by = by_; }

 private:
  Output<Offset> offset_{this};
  Parameter<int> by_{this, "by", 7, "the offset"};
};
QUADRILLE_MODULE(LoadOffset, "Makes a condition.");

class Shift : public Producer {
 public:
  void produce(Batch& batch) const override {
    const auto input = batch[input_];
    const auto offset = batch[offset_];
    const auto output = makeLike(batch, output_, input);
    forEachEvent(batch, "input indices",
                 [=] QD_KERNEL(int event) { *output[event]->inputIndex = *input[event]->inputIndex; });
    forEachRow(batch, "shift", output, [=, times = times_] QD_KERNEL(int event, int row) {
      output[event]->value[row] = input[event]->value[row] + times * *offset->by;
    });
  }

 private:
  Input<Numbers> input_{this};
  Condition<Offset> offset_{this};
  Output<Numbers> output_{this};
  Parameter<int> times_{this, "times", 1, "multiplier of the offset"};
};
QUADRILLE_MODULE(Shift, "Adds the offset to each number.");

class Reverse : public HostProducer {
 public:
  void produceEvent(Event& event) const override {
    if (event.inputIndex() == throwsAt_) throw std::runtime_error("injected module failure");
    const auto input = event[input_];
    const auto output = event.make(output_, input.size());
    *output->inputIndex = *input->inputIndex;
    std::reverse_copy(input->value.data, input->value.data + input.size(), output->value.data);
  }

 private:
  Input<Numbers> input_{this};
  Output<Numbers> output_{this};
  Parameter<std::int64_t> throwsAt_{this, "throws_at", -1, "the input index at which it throws"};
};
QUADRILLE_MODULE(Reverse, "Reverses each event's numbers, on the host.");

class Combine : public Producer {
 public:
  void produce(Batch& batch) const override {
    const auto a = batch[a_], b = batch[b_];
    const auto totals = batch.make(totals_);
    forEachEvent(batch, "combine", [=] QD_KERNEL(int event) {
      for (int row = 0; row < a[event].size(); ++row)
        *totals[event]->total += std::int64_t(a[event]->value[row]) * b[event]->value[row];
    });
  }

 private:
  Input<Numbers> a_{this, "a"}, b_{this, "b"};
  Output<Totals> totals_{this};
};
QUADRILLE_MODULE(Combine, "Computes the scalar product of two tables of numbers.");

class Multiples : public Producer {
 public:
  void produce(Batch& batch) const override {
    keepEvents(batch, decision_, [first = batch.firstInputIndex(), divisor = divisor_] QD_KERNEL(int event) {
      return (first + event) % divisor == 0;
    });
  }

 private:
  Decision decision_{this};
  Parameter<int> divisor_{this, "of", 2, "accepts the input indices that are multiples of this", atLeast(1)};
};
QUADRILLE_MODULE(Multiples, "A portable filter.");

class HostMultiples : public HostFilter {
  bool passes(const Event& event) const override { return event.inputIndex() % divisor_ == 0; }

  Parameter<int> divisor_{this, "of", 3, "accepts the input indices that are multiples of this", atLeast(1)};
};
QUADRILLE_MODULE(HostMultiples, "A filter on the host.");

class Limit : public Producer {
 public:
  void produce(Batch& batch) const override {
    const auto input = batch[input_];
    forEachEvent(batch, "limit", [=, failures = batch[failures_], maxRowCount = maxRowCount_] QD_KERNEL(int event) {
      if (input[event].size() > maxRowCount) failures.fail(event, input[event].size());
    });
    selectRows(
        batch, output_, input.capacity, input,
        [=] QD_KERNEL(int event, int row) { return input[event]->value[row] % 2 == 0; },
        [=] QD_KERNEL(int event, int row, const Rows<Numbers>& output, int outputRow) {
          output->value[outputRow] = input[event]->value[row];
        });
  }

 private:
  Input<Numbers> input_{this};
  Output<Numbers> output_{this};
  Failures failures_{this};
  Parameter<int> maxRowCount_{this, "max_rows", 15, "an event with more rows fails, with its row count as its status"};
};
QUADRILLE_MODULE(Limit, "Keeps the even numbers, and fails events that exceed max_rows.");

/// Counts the Collatz steps from each event's input index plus 1 to 1. Even and odd numbers are processed on separate
/// queues, and the host decides after each step whether to continue.
class Collatz : public Producer {
 public:
  struct Buffers {
    View<Totals> steps;
    std::int64_t *current, *next;
    int *unfinished, *unfinishedOnHost;
  };

  void produce(Batch& batch) const override {
    const Buffers buffers{batch.make(steps_), batch.scratch<std::int64_t>(batch.events()),
                          batch.scratch<std::int64_t>(batch.events()), batch.scratch<int>(1),
                          batch.hostScratch<int>(1)};
    forEachEvent(batch, "start", [=, first = batch.firstInputIndex()] QD_KERNEL(int event) {
      buffers.current[event] = first + event + 1;
    });
    batch[isRunning_] = true;
    runStep(batch, buffers);
  }

  void runStep(Batch& batch, Buffers buffers) const {
    if (!batch[isRunning_]) throw Error("the per-stream state was not preserved");
    batch.queue().fill(buffers.unfinished, 0, sizeof(int));
    Batch odd = batch.fork();
    forEachEvent(odd, "odd", [=] QD_KERNEL(int event) {
      if (buffers.current[event] % 2 != 0)
        buffers.next[event] = buffers.current[event] == 1 ? 1 : 3 * buffers.current[event] + 1;
    });
    forEachEvent(batch, "even", [=] QD_KERNEL(int event) {
      if (buffers.current[event] % 2 == 0) buffers.next[event] = buffers.current[event] / 2;
    });
    batch.join(odd);
    forEachEvent(batch, "count", [=] QD_KERNEL(int event) {
      *buffers.steps[event]->total += int(buffers.current[event] != 1);
      atomic::addIf(buffers.next[event] != 1, *buffers.unfinished, 1);
    });
    batch.copy(buffers.unfinishedOnHost, buffers.unfinished, 1);
    std::swap(buffers.current, buffers.next);
    batch.then([this, buffers](Batch& later) {
      later[isRunning_] = *buffers.unfinishedOnHost > 0;
      if (later[isRunning_]) runStep(later, buffers);
    });
  }

 private:
  Output<Totals> steps_{this};
  PerStream<bool> isRunning_{this};
};
QUADRILLE_MODULE(Collatz, "Loops with forked queues and waits.");

}  // namespace quadrille::testing
