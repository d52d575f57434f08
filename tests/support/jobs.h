// Running jobs inside a test.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "quadrille/job.h"
#include "quadrille/module.h"

namespace quadrille::testing {

/// Returns whether a GPU is available. If not, and QUADRILLE_REQUIRE_GPU is set, the test case fails.
bool hasGpu();

/// Skips the test case if no GPU is available.
void requireGpu();

/// "cpu", "simulated" and, if there is a GPU, "cuda". Use it as `GENERATE(from_range(getBackends()))`.
const std::vector<std::string>& getBackends();

/// The vector levels that this processor runs and that were built.
std::vector<std::string> getBuiltLevels();

/// Options for one of `getBackends()`, with the test modules on the plugin path.
JobOptions makeOptions(const std::string& backend, unsigned seed = 1);

std::string getTestPluginDirectory();

/// Parses the TOML `text`, which may extend a built-in workflow, and applies `settings` of the form MODULE.KEY=VALUE.
Workflow parseWorkflow(const std::string& text, const std::vector<std::string>& settings = {});

JobSummary runJob(const Workflow& workflow, const JobOptions& options);

/// Adds a sink that calls `callback(event, rows of each table...)`.
template <class... Tables, class Callback>
void addCallbackSink(Workflow& workflow, const Callback& callback, const std::string& label = "callback") {
  class CallbackSink : public Sink {
   public:
    explicit CallbackSink(Callback callback) : callback_(std::move(callback)) {}
    void consume(const Event& event) override {
      std::apply([&](const auto&... inputs) { callback_(event, event[inputs]...); }, inputs_);
    }

   private:
    Callback callback_;
    std::tuple<Input<Tables>...> inputs_{static_cast<std::conditional_t<true, Module*, Tables>>(this)...};
  };
  workflow.add(label, [callback] { return std::make_unique<CallbackSink>(callback); });
}

/// Returns the values of `column`, which belongs to `rows`.
template <class Table, class Column>
std::vector<typename Column::Value> copyValues(const Rows<Table>& rows, const Column& column) {
  return {column.data, column.data + rows.size()};
}

}  // namespace quadrille::testing
