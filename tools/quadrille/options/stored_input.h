// Recognising output files, and the tables that they contain.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "quadrille/workflow.h"

namespace quadrille::tools {

/// Returns whether `directory` has the module table of the TrackML layout.
bool hasModuleTable(const std::string& directory);

/// Whether `path` has the HDF5 signature or the extension .h5. False for a pipe or a device.
bool isHdf5File(const std::string& path);

/// Whether `inputs` are output files. Throws a `ConfigurationError` if they mix raw and output files, or if standard
/// input is HDF5.
bool areOutputFiles(const std::vector<std::string>& inputs);

/// Returns the names of the tables of which `workflow.write` lists all or some columns.
std::set<std::string> getWrittenTables(const Workflow& workflow);

}  // namespace quadrille::tools
