#include <Eigen/Core>

#include "small_workflows.h"

namespace quadrille::testing {
namespace {

struct Mixed {
  static constexpr auto kName = "mixed";
  Column<std::uint8_t, "flag"> flag;
  EventColumn<double, "weight", "pb"> weight;
  Column<std::array<std::int16_t, 3>, "triple"> triple;
  Column<Eigen::Matrix<float, 2, 3>, "matrix", "cm"> matrix;
};

TEST_CASE("A table type is derived from its declaration") {
  const TableType& type = tableType<Mixed>();
  REQUIRE(type.columns.size() == 4);
  const auto getProperties = [&](int index) {
    const ColumnType& column = type.columns[index];
    return std::tuple(column.name, column.unit, column.kind, column.scalarBytes, column.shape, column.perEvent);
  };
  using Properties = decltype(getProperties(0));
  CHECK(getProperties(0) == Properties{"flag", "", ScalarKind::unsignedInteger, 1, {}, false});
  CHECK(getProperties(1) == Properties{"weight", "pb", ScalarKind::floating, 8, {}, true});
  CHECK(getProperties(2) == Properties{"triple", "", ScalarKind::signedInteger, 2, {3}, false});
  CHECK(getProperties(3) == Properties{"matrix", "cm", ScalarKind::floating, 4, {3, 2}, false});
}

/// Makes no output for every third event.
struct MixedProducer : HostProducer {
  void produceEvent(Event& event) const override {
    if (event.inputIndex() % 3 == 0) return;
    const auto rows = event.make(mixed, int(event.inputIndex() % 11));
    *rows->weight = 0.5 * double(event.inputIndex());
    for (int row = 0; row < rows.size(); ++row) {
      rows->flag[row] = row;
      rows->triple[row] = {1, std::int16_t(row), std::int16_t(event.inputIndex())};
      rows->matrix[row].setConstant(float(row));
      if (event.inputIndex() == changeAt && row == 0) rows->matrix[row](1, 2) = 1;
    }
  }

  Output<Mixed> mixed{this};
  Parameter<int> changeAt{this, "change_at", -1, "the input index of the event in which one value differs"};
};

Workflow makeMixedWorkflow() {
  Workflow workflow = parseWorkflow(kSourceOnly, {"workflow.digest=mixed"});
  workflow.add("mixed", [] { return std::make_unique<MixedProducer>(); });
  return workflow;
}

TEST_CASE("Columns of every kind keep their values while a table grows") {
  JobOptions options = makeOptions("cpu");
  options.batch = 37;
  Workflow workflow = makeMixedWorkflow();
  addCallbackSink<Mixed>(workflow, [](const Event& event, const Rows<const Mixed>& rows) {
    const bool isMade = event.inputIndex() % 3 != 0;
    REQUIRE(rows.size() == (isMade ? event.inputIndex() % 11 : 0));
    CHECK(*rows->weight == (isMade ? 0.5 * double(event.inputIndex()) : 0));
    for (int row = 0; row < rows.size(); ++row) {
      CHECK(rows->flag[row] == row);
      CHECK(rows->triple[row] == std::array<std::int16_t, 3>{1, std::int16_t(row), std::int16_t(event.inputIndex())});
      CHECK(rows->matrix[row].sum() == 6.0F * float(row));
    }
  });
  CHECK(runJob(workflow, options).eventCount == 100);
}

TEST_CASE("Changing a single value changes the digest") {
  JobOptions options = makeOptions("cpu");
  options.digest = true;
  Workflow changed = makeMixedWorkflow();
  changed.set("mixed.change_at=50");
  CHECK(runJob(makeMixedWorkflow(), options).digest != runJob(changed, options).digest);
}

}  // namespace
}  // namespace quadrille::testing
