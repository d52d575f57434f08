// Emulating a program of pixeltrack-standalone, when started through a symbolic link with its name.
#pragma once

#include <filesystem>

#include "commands/command.h"

namespace quadrille::tools {

/// Whether `program`, which is `argv[0]`, is named `serial` or `cuda`.
bool isPixeltrackProgram(const std::filesystem::path& program);

/// Runs `quadrille run` with `arguments`, and with the backend, workflow, defaults and data directory of `program`.
/// Requires `isPixeltrackProgram(program)`. Returns the exit status, or throws.
int runAsPixeltrack(const std::filesystem::path& program, const Arguments& arguments);

}  // namespace quadrille::tools
