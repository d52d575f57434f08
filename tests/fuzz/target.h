// Support code for the libFuzzer targets. Each target defines `fuzz`, and tools/fuzz runs them.
#pragma once

#include <filesystem>
#include <string>

#include "quadrille/job.h"
#include "support/faults/checked_workflow.h"
#include "support/faults/choice_reader.h"

namespace quadrille::testing {

/// Runs the target on one fuzzer input. An exception that escapes is a finding.
void fuzz(ChoiceReader choices);

/// Returns options for one CPU thread without a memory cache, so that AddressSanitizer knows the bounds of each array.
JobOptions makeFuzzOptions();

/// Runs `workflow` with `options`, and returns false if the job throws an `Error`. A violated invariant is rethrown.
bool tryRunJob(const Workflow& workflow, const JobOptions& options);

/// Returns a temporary directory that is removed at exit.
const std::filesystem::path& getScratchDirectory();
std::string readBytes(const std::filesystem::path& path);
void writeBytes(const std::filesystem::path& path, std::string_view bytes);

/// Overwrites up to 4 bytes of `bytes`, with a bias toward the start, or changes its length, as `choices` selects.
void corruptBytes(std::string& bytes, ChoiceReader& choices);

}  // namespace quadrille::testing
