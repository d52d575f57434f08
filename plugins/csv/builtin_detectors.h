// The module tables of the built-in detectors, from rounded dimensions.
#pragma once

#include "format/module_file.h"

namespace quadrille::csv {

/// The pixel detector of the TrackML challenge, in volumes 7 to 9. The rows are sorted by id.
std::vector<ModuleRow> makeTrackMlModules();
/// The CMS Phase-2 pixel detector, in volumes 1 to 3. The rows are sorted by id.
std::vector<ModuleRow> makeCmsPhase2Modules();

}  // namespace quadrille::csv
