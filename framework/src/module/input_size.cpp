#include "quadrille/module/input_size.h"

#include "quadrille/streamed_source.h"
#include "scheduler/error_context.h"
#include "scheduler/job_setup.h"

namespace quadrille {

std::int64_t countEvents(const Workflow& workflow, JobOptions options) {
  options.sourceOnly = true;
  options.digest = options.transfer = false;
  const JobSetup resources(workflow, std::move(options));
  const GraphModule& module = resources.getGraph().modules()[resources.getGraph().source()];
  std::optional<std::int64_t> size;
  runWithModuleContext(module.label, [&] {
    auto* streamed = module.as<StreamedSource>();
    size = streamed != nullptr ? streamed->count() : module.as<Source>()->size();
    if (!size) throw ConfigurationError("the source cannot determine its event count");
  });
  return size.value_or(0);
}

}  // namespace quadrille
