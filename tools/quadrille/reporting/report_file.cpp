#include "report_file.h"

namespace quadrille::tools {
namespace {

/// Adds each string of `value` twice: a `Path` is resolved against the `directory` of its workflow file, and any other
/// string against the working directory.
void addPossiblePaths(const Value& value, const std::filesystem::path& directory, std::vector<std::string>& files) {
  if (const auto* text = std::get_if<std::string>(&value.data)) files.insert(files.end(), {*text, directory / *text});
  if (const auto* list = std::get_if<std::vector<Value>>(&value.data)) {
    for (const Value& entry : *list) addPossiblePaths(entry, directory, files);
  }
}

}  // namespace

JobContext collectJobFiles(const JobOptions& job, const Workflow& workflow) {
  JobContext files{.dataDirectory = job.dataDirectory, .inputs = job.inputs, .replaceFiles = job.replaceFiles};
  addWorkflowFiles(workflow, files);
  return files;
}

void addWorkflowFiles(const Workflow& workflow, JobContext& files) {
  files.configFiles.insert(files.configFiles.end(), workflow.files().begin(), workflow.files().end());
  for (const ModuleConfig& module : workflow.modules()) {
    for (const auto& [key, setting] : module.settings)
      addPossiblePaths(setting.value, setting.baseDirectory, files.configFiles);
  }
}

std::unique_ptr<PendingFile> openReport(const std::string& path, const JobContext& files) {
  return path.empty() ? nullptr : std::make_unique<PendingFile>(path, files, PendingFile::Kind::report);
}

}  // namespace quadrille::tools
