// Modules that apply the kernel API to pseudo-random numbers.
#include "kernel_modules.h"

#include <climits>

#include "quadrille/elementary.h"
#include "quadrille/key_order.h"
#include "quadrille/label_trees.h"
#include "quadrille/pack.h"
#include "quadrille/ranked_set.h"
#include "quadrille/search.h"
#include "quadrille/sorted_list.h"
#include "quadrille/union_find.h"
#include "tables.h"

namespace quadrille::testing {

struct BlockStepsWork {
  struct Size {
    int rowCount, range;
  };

  Arena& arena;
  Size size;
  std::uint64_t* keys = arena.take<std::uint64_t>(size.rowCount);
  int* parent = arena.take<int>(size.rowCount);
  RankedSet set{arena, size.rowCount, size.range};
  int* evenKeys = arena.take<int>(size.rowCount);
  KeyOrder order{arena, evenKeys, parent, size.rowCount, size.range};
};

class BlockSteps : public Producer {
 public:
  void produce(Batch& batch) const override {
    const auto numbers = batch[numbers_];
    const int range = range_;
    makeByBlocks<128, 8192>(
        batch, results_, numbers.capacity, 1, [=] QD_KERNEL(Block & block, Part<BlockResults> & part) {
          const auto source = numbers[part.event];
          const int size = source.size();
          block.with<BlockStepsWork>(BlockStepsWork::Size{size, range}, [&](const BlockStepsWork& work) {
            part.append(block, size, [&](Rows<BlockResults> target) {
              block.each(size, [&](int i) { work.keys[i] = source->value[i]; });
              block.sort(work.keys, size);
              block.each(size, [&](int i) { target->sorted[i] = int(work.keys[i]); });

              work.set.assign(block, source->value.data, size, target->rank.data);

              block.each(size, [&](int i) {
                work.evenKeys[i] = source->value[i] % 2 == 0 ? source->value[i] : -source->value[i];
                target->evenOrder[i] = target->evensBelow[i] = -1;
              });
              if (!work.order.sort(block)) {
                work.order.each(block, [&](long rank, int /*key*/, int i) { target->evenOrder[rank] = i; });
                block.each(size, [&](int i) { target->evensBelow[i] = work.order.countBelow(source->value[i]); });
              }

              block.each(size, [&](int i) { work.parent[i] = i; });
              block.each(size / 2, [&](int i) {
                unite(work.parent, source->value[i] % size, source->value[size - 1 - i] % size);
              });
              labelTrees(block, work.parent, target->label.data, size);

              const int oddCount = block.keep(size, [&](int i) { return source->value[i] % 2 != 0; }, work.parent);
              block.each(size, [&](int i) {
                target->oddRows[i] = i < oddCount ? work.parent[i] : -1;
                target->lesserBefore[i] =
                    countWhere({0, i}, [&](long j) { return source->value[j] < source->value[i]; });
              });
            });
          });
        });
  }

 private:
  Input<Numbers> numbers_{this};
  Output<BlockResults> results_{this};
  Parameter<int> range_{this, "range", 1000, "exclusive upper bound of the values"};
};
QUADRILLE_MODULE(BlockSteps, "Sorts, ranks and connects each event's numbers.");

class Walks : public Producer {
 public:
  struct Walk {
    QD_DEVICE bool goesOn() const { return remainingStepCount > 0; }

    int row, part, remainingStepCount, stepCount;
  };

  void produce(Batch& batch) const override {
    const auto numbers = batch[numbers_];
    const View<Walked> walked = makeLike(batch, walked_, numbers);
    const auto source = numbers.slice(0, 0, numbers.capacity);
    const auto target = walked.slice(0, 0, walked.capacity);
    const List<int> rows(batch, "rows", 0.5 * numbers.capacity);
    forEachRow(batch, "list rows", numbers, [=] QD_KERNEL(int event, int row) {
      walked[event]->steps[row] = {};
      rows.pushIf(numbers[event]->value[row] % 5 != 0, numbers.offsets[event] + row);
    });
    forEachWalk<3>(
        batch, "walk", rows, [=] QD_KERNEL(int item) { return source->value[rows[item]] % 4; },
        [=] QD_KERNEL(int item, int part) {
          return Walk{rows[item], part, Walked::getStepCount(source->value[rows[item]], part), 0};
        },
        [] QD_KERNEL(Walk & walk, bool /*mayBranch*/) { --walk.remainingStepCount, ++walk.stepCount; },
        [=] QD_KERNEL(const Walk& walk) { atomic::add(target->steps[walk.row][walk.part], walk.stepCount + 1); });
  }

 private:
  Input<Numbers> numbers_{this};
  Output<Walked> walked_{this};
};
QUADRILLE_MODULE(Walks, "Runs walks whose step counts depend on each number.");

class ClosePairs : public Producer {
 public:
  void produce(Batch& batch) const override {
    const auto numbers = batch[numbers_];
    const auto allNumbers = numbers.slice(0, 0, 0);
    const List<int> rows(batch, "rows", numbers.capacity);
    forEachRow(batch, "list rows", numbers,
               [=] QD_KERNEL(int event, int row) { rows.push(numbers.offsets[event] + row); });

    const SortedList pairs(batch, "unsorted pairs", numbers.capacity);
    const int maxDifference = maxDifference_;
    const auto areClose = [=] QD_KERNEL(long row, long other) {
      return (other > row) & (allNumbers->value[other] >= allNumbers->value[row] - maxDifference) &
             (allNumbers->value[other] <= allNumbers->value[row] + maxDifference);
    };
    const auto getLaterRows = [=]
        QD_KERNEL(int row) { return Range{row + 1, numbers.offsets[numbers.findEvent(row) + 1]}; };
    const auto write = [=] QD_KERNEL(long index, int row, int other) {
      const int event = numbers.findEvent(other), first = numbers.offsets[event];
      pairs.entries[index] = {std::uint64_t(row - first) << 32U | unsigned(other - first), event};
    };
    const auto isAccepted = [=, rejectedEvent = *rejectedEvent_, firstInputIndex = batch.firstInputIndex()]
        QD_KERNEL(int row) { return firstInputIndex + numbers.findEvent(row) != rejectedEvent; };
    const auto acceptMatches = [=] QD_KERNEL(int row, int count) {
      atomic::addIf(isAccepted(row), pairs.counts[numbers.findEvent(row)], count);
      return isAccepted(row);
    };
    if (method_ == Method::inTeams) {
      searchInTeams(
          batch, "pairs", rows, pairs.entries.counter, nullptr,
          [=] QD_KERNEL(int row) { return numbers.findEvent(row); },
          [=] QD_KERNEL(int first, Team& team) {
            // Two groups, so that both the path for few active members and that for many are tested.
            for (const bool isSmallGroup : {true, false}) {
              team.activateMembers(
                  [&](long member) { return (allNumbers->value[first + member] % 4 == 0) == isSmallGroup; });
              team.select(
                  getLaterRows(first), [](long /*other*/) { return true; },
                  [&](long member, long other) { return areClose(first + member, other); });
            }
          },
          write, acceptMatches);
    } else if (method_ == Method::amongMatches) {
      const List<int> rowsByEvent(batch, "rows by event", numbers.capacity);
      auto* ranges = batch.scratch<Range>(batch.events());
      const auto getEventRows = [=]
          QD_KERNEL(int event) { return Range{numbers.offsets[event], numbers.offsets[event + 1]}; };
      search(
          batch, "rows by event", batch.events(), rowsByEvent.counter, ranges,
          [=] QD_KERNEL(int event, Matches& matches) {
            matches.select(getEventRows(event), [](long /*row*/) { return true; });
          },
          [=] QD_KERNEL(long index, int /*event*/, int row) { rowsByEvent[index] = row; });
      const auto getEvent = [=] QD_KERNEL(int item) { return numbers.findEvent(rowsByEvent[item]); };
      searchMatches(
          batch, "pairs", EarlierSearch<decltype(getEvent)>{batch.events(), rowsByEvent, ranges, getEvent},
          pairs.entries.counter, [] QD_KERNEL(int event) { return event; },
          [=] QD_KERNEL(int event) {
            return std::pair(getEventRows(event),
                             [&](long item, long other) { return areClose(rowsByEvent[item], other); });
          },
          [=] QD_KERNEL(long index, int item, int other) {
            write(index, rowsByEvent[item], other);
            atomic::add(pairs.counts[getEvent(item)], 1);  // exposes a write of a rejected match
          },
          [=] QD_KERNEL(int item, int /*count*/) { return isAccepted(rowsByEvent[item]); });
    } else {
      search(
          batch, "pairs", rows, pairs.entries.counter, nullptr,
          [=] QD_KERNEL(int row, Matches& matches) {
            matches.select(getLaterRows(row), [&](long other) { return areClose(row, other); });
          },
          write, acceptMatches);
    }
    makeSorted(batch, pairs_, pairs, [] QD_KERNEL(const Rows<Pairs>& target, int row, std::uint64_t key) {
      target->rows[row] = {int(key >> 32U), int(key & 0xffffffffU)};
    });
  }

 private:
  enum class Method { plain, inTeams, amongMatches };

  Input<Numbers> numbers_{this};
  Output<Pairs> pairs_{this};
  Parameter<int> maxDifference_{this, "max_difference", 10, "maximum difference of the values of a pair"};
  Choice<Method> method_{this, "method", {"plain", "in_teams", "among_matches"}, "the search launcher"};
  Parameter<int> rejectedEvent_{this, "rejected_event", -1, "input index of an event whose pairs are rejected"};
};
QUADRILLE_MODULE(ClosePairs, "Finds the pairs of numbers that differ by at most max_difference.");

class Functions : public Producer {
 public:
  void produce(Batch& batch) const override {
    const auto numbers = batch[numbers_];
    const auto results = makeLike(batch, results_, numbers);
    const List<std::array<int, 2>> items(batch, "items", numbers.capacity);
    forEachRow(batch, "list rows", results, [=] QD_KERNEL(int event, int row) { items.push({event, row}); });
    const auto getValue = [=] QD_KERNEL(int item) { return numbers[items[item][0]]->value[items[item][1]]; };
    // The x of an item is element value % 4 of its quadruple. Even and odd values use separate launches.
    auto* quadruples = batch.zeroed<std::array<float, 4>>(items.capacity());
    for (const int parity : {0, 1}) {
      forEachWhere(
          batch, "store arguments", items, [=] QD_KERNEL(int item) { return getValue(item) % 2 == parity; },
          [=] QD_KERNEL(int item) { quadruples[item][getValue(item) % 4] += hashToFloat(getValue(item), 3); });
    }
    forEachPack(batch, "functions", items, [=] QD_KERNEL(const Pack& pack) {
      const std::array<Floats, 4> quadruple = pack.loadFour([&](int item) { return &quadruples[item]; });
      Floats x(0.0F);
      pack.fill([&](int item, Lane lane) { lane.set(x, lane.get(quadruple[getValue(item) % 4])); });
      const Floats y = pack.load([&](int item) { return hashToFloat(getValue(item), 4); });
      const Floats atan2 = math::atan2(y, x), log = math::log(math::abs(x)), asinh = math::asinh(x);
      pack.each([&](int item, Lane lane) {
        const auto target = results[items[item][0]];
        const int row = items[item][1];
        target->arguments[row] = {lane.get(x), lane.get(y)};
        target->atan2[row] = lane.get(atan2);
        target->log[row] = lane.get(log);
        target->asinh[row] = lane.get(asinh);
        const float a = lane.get(x) / 2, b = lane.get(y) / 2;
        target->trigonometry[row] = {math::sin(a), math::cos(a), math::hypot(a, b), math::deltaPhi(a, b),
                                     math::deltaR(a, b, b, a)};
      });
    });
  }

 private:
  Input<Numbers> numbers_{this};
  Output<MathResults> results_{this};
};
QUADRILLE_MODULE(Functions, "Evaluates the portable mathematical functions on packs.");

class Reduce : public Producer {
 public:
  void produce(Batch& batch) const override {
    if (usesSharedMemory_) {
      launchReductions<256, kReduceSharedBytes<MinAndMax>>(batch);
    } else {
      launchReductions<96, 0>(batch);
    }
  }

  template <int Threads, int SharedBytes>
  void launchReductions(Batch& batch) const {
    const auto numbers = batch[numbers_];
    const auto reductions = batch.make(reductions_);
    const int seed = seed_;
    forEachBlock<Threads, SharedBytes>(batch, "reduce", batch.events(), [=] QD_KERNEL(Block & block, int event) {
      const auto source = numbers[event];
      const int count = source.size();
      const auto getFloat = [&](int row) { return hashToFloat(source->value[row], seed); };
      const float floatSum = reduce(block, count, 0.0F, getFloat);
      // It uses the result of the first reduction, which all threads must have received.
      const double squareSum =
          reduce(block, count, 0.0, [&](int row) { return math::square(double(getFloat(row)) - floatSum); });
      const auto integerSum = reduce(block, count, std::int64_t(0), [&](int row) { return source->value[row]; });
      const MinAndMax range = reduce(
          block, count, MinAndMax{INT_MAX, INT_MIN},
          [&](int row) { return MinAndMax{source->value[row], source->value[row]}; },
          [](MinAndMax lhs, MinAndMax rhs) { return MinAndMax{math::min(lhs[0], rhs[0]), math::max(lhs[1], rhs[1])}; });
      block.once([&] {
        const auto target = reductions[event];
        *target->floatSum = floatSum;
        *target->squareSum = squareSum;
        *target->integerSum = integerSum;
        *target->minAndMax = range;
      });
    });
  }

 private:
  Input<Numbers> numbers_{this};
  Output<Reductions> reductions_{this};
  Parameter<int> seed_{this, "seed", 1, "salt of the hash from the numbers to floats"};
  Parameter<bool> usesSharedMemory_{this, "shared_memory", true,
                                    "true: 256 threads with shared memory; false: 96 threads without"};
};
QUADRILLE_MODULE(Reduce, "Reduces the numbers of each event.");

class MakeMixedRows : public Producer {
 public:
  void produce(Batch& batch) const override {
    const auto numbers = batch[numbers_];
    const auto mixedRows = makeLike(batch, mixedRows_, numbers);
    forEachEvent(batch, "mark events", [=] QD_KERNEL(int event) { *mixedRows[event]->marker = 1; });
    forEachRow(batch, "fill rows", numbers, [=, seed = *seed_] QD_KERNEL(int event, int row) {
      const int value = numbers[event]->value[row];
      const auto target = mixedRows[event];
      target->key[row] = value;
      target->byte[row] = std::uint8_t(value + seed);
      target->triple[row] = {hashToFloat(value, seed), hashToFloat(value, seed + 1), hashToFloat(value, seed + 2)};
      target->quotient[row] = double(value) / (seed + 2);
    });
  }

 private:
  Input<Numbers> numbers_{this};
  Output<MixedRows> mixedRows_{this};
  Parameter<int> seed_{this, "seed", 1, "salt of the values", atLeast(0)};
};
QUADRILLE_MODULE(MakeMixedRows, "Makes a row with columns of several types from each number.");

class CopyOddRows : public Producer {
 public:
  void produce(Batch& batch) const override {
    const auto source = batch[source_];
    selectRows(
        batch, target_, 0.5 * source.capacity, source,
        [=] QD_KERNEL(int event, int row) { return source[event]->key[row] % 2 != 0; },
        [=] QD_KERNEL(int event, int row, const Rows<MixedRows>& target, int targetRow) {
          copyRow(target, targetRow, source[event], row);
        });
  }

 private:
  Input<MixedRows> source_{this};
  Output<MixedRows> target_{this};
};
QUADRILLE_MODULE(CopyOddRows, "Copies the rows whose key is odd.");

}  // namespace quadrille::testing
