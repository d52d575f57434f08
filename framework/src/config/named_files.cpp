#include "named_files.h"

namespace quadrille {

std::vector<std::string> listProtectedFiles(const Workflow& workflow, const Graph& graph, const GraphModule& module) {
  std::vector<std::string> files = workflow.files();
  for (const GraphModule& other : graph.modules()) {
    if (&other == &module) continue;
    for (const ParameterInfo& parameter : other.module->declarations().parameters) {
      if (const auto* text = std::get_if<std::string*>(&parameter.storage)) files.push_back(**text);
      if (const auto* list = std::get_if<std::vector<std::string>*>(&parameter.storage)) {
        files.insert(files.end(), (*list)->begin(), (*list)->end());
      }
    }
  }
  return files;
}

}  // namespace quadrille
