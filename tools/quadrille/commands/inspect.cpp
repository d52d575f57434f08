#include <fmt/core.h>

#include <filesystem>
#include <map>

#include "inspection/file_listing.h"
#include "options/run_options.h"
#include "options/stored_input.h"
#include "quadrille/module.h"
#include "quadrille/pixel/data_directory.h"
#include "quadrille/pixel/products.h"

namespace quadrille::tools {
namespace {

namespace fs = std::filesystem;

struct RawTotals {
  std::int64_t eventCount = 0, fragmentCount = 0, byteCount = 0, wordCount = 0, digiCount = 0;
  std::map<int, std::int64_t> errorCountsByCode;
};

class FragmentLister : public Sink {
 public:
  FragmentLister(RawTotals& totals, bool printsDetails) : totals_(totals), printsDetails_(printsDetails) {}

  void consume(const Event& event) override {
    const auto fragments = event[fragments_];
    ++totals_.eventCount;
    totals_.fragmentCount += fragments.size();
    if (printsDetails_)
      fmt::print("Event {}: {} fragments\n{:>12}{:>12}\n", event.inputIndex(), fragments.size(), "fed", "bytes");
    for (int row = 0; row < fragments.size(); ++row) {
      totals_.byteCount += fragments->size[row];
      if (printsDetails_) fmt::print("{:>12}{:>12}\n", fragments->fed[row], fragments->size[row]);
    }
  }

 private:
  Input<pixel::Fragments> fragments_{this};
  RawTotals& totals_;
  bool printsDetails_;
};

class ErrorLister : public Sink {
 public:
  ErrorLister(RawTotals& totals, bool printsDetails) : totals_(totals), printsDetails_(printsDetails) {}

  void consume(const Event& event) override {
    const auto errors = event[errors_];
    totals_.wordCount += *event[digis_]->words;
    totals_.digiCount += event[digis_].size();
    for (int row = 0; row < errors.size(); ++row) {
      ++totals_.errorCountsByCode[errors->code[row]];
      if (printsDetails_)
        fmt::print("Error {} in FED {}, word {:08x}\n", errors->code[row], errors->fed[row], errors->word[row]);
    }
  }

 private:
  Input<pixel::Errors> errors_{this};
  HeaderInput<pixel::Digis> digis_{this};
  RawTotals& totals_;
  bool printsDetails_;
};

class LayerLister : public Sink {
 public:
  void beginJob(const JobContext& job) override {
    const auto geometry = job[geometry_];
    const pixel::Layers& layers = *geometry->layers;
    fmt::print("Detector: {} modules in {} layers. Lengths are in cm.\n", geometry.size(), layers.count);
    fmt::print("  layer  volume_id  layer_id  modules  kind      r or z      from        to\n");
    for (int index = 0; index < layers.count; ++index) {
      const pixel::Layer& layer = layers[index];
      const pixel::ModuleId& id = geometry->ids[layer.firstModule];
      fmt::print("  {:5}  {:9}  {:8}  {:7}  {:6}{:10.2f}{:10.2f}{:10.2f}\n", index, id.volume, id.layer,
                 layer.endModule - layer.firstModule, layers.isBarrel(index) ? "barrel" : "disk", layer.position,
                 layer.minExtent, layer.maxExtent);
    }
  }
  void consume(const Event& /*event*/) override {}

 private:
  Condition<pixel::Geometry> geometry_{this};
};

/// Prints the layers of the module table in `directory`, as the conditions number them.
void listLayers(const fs::path& directory) {
  Workflow workflow;
  for (const char* setting :
       {"source.type=simulation/DigiEvents", "conditions.type=csv/Detector", "conditions.field=1"})
    workflow.set(setting);
  workflow.add("layers", [] { return std::make_unique<LayerLister>(); });
  JobOptions options;
  options.dataDirectory = directory;
  options.backend = Backend::cpu;
  options.maxEvents = 0;
  Job(workflow, options).run();
}

void listDirectory(const fs::path& directory) {
  std::map<std::string, std::uintmax_t> sizes;
  for (const auto& entry : fs::directory_iterator(directory)) {
    if (entry.is_regular_file()) sizes[entry.path().filename()] = entry.file_size();
  }
  fmt::print("{}: a directory with {} files\n", directory.string(), sizes.size());
  for (const auto& [name, size] : sizes)
    fmt::print("  {:<24}{:>14} bytes\n", inspection::replaceControlCharacters(name), size);

  if (hasModuleTable(directory)) return listLayers(directory);
  const pixel::StoredConditions conditions = pixel::readConditions(directory);
  int cabledCount = 0, maskedCount = 0;
  for (const pixel::CablingSlot& slot : conditions.cabling) {
    cabledCount += int(slot.isCabled());
    maskedCount += int(slot.isCabled() && (slot.bad || slot.skip));
  }
  fmt::print("Conditions: {} FEDs, {} modules, {} chips of which {} are masked; beam spot at ({}, {}, {}) cm\n",
             conditions.fedIds.size(), conditions.modules.size(), cabledCount, maskedCount, conditions.beamSpot.x,
             conditions.beamSpot.y, conditions.beamSpot.z);
  if (sizes.contains("digicluster.bin"))
    fmt::print("Expected counts: {} events\n", pixel::readExpectedCounts(directory).size());
}

/// Reads all events, or the one at `eventIndex`, as a run does, and unpacks them if `options` has conditions. For a
/// corrupt file, it prints the totals of the intact events before it throws.
void listRawEvents(JobOptions options, std::optional<std::int64_t> eventIndex) {
  RawTotals totals;
  const bool unpacks = !options.dataDirectory.empty();
  Workflow workflow;
  workflow.set("source.type=source/RawFiles");
  workflow.add("fragments", [&] { return std::make_unique<FragmentLister>(totals, eventIndex.has_value()); });
  if (unpacks) {
    workflow.set("conditions.type=conditions/DataDirectory");
    workflow.set("digis.type=raw_to_cluster/Unpacker");
    workflow.set("digis.charge_slope=1");  // suits gains in any unit, and no charge is shown
    workflow.add("errors", [&] { return std::make_unique<ErrorLister>(totals, eventIndex.has_value()); });
  }
  options.backend = Backend::cpu;
  Job job(workflow, eventIndex ? selectSingleEvent(options, *eventIndex) : options);

  const auto printTotals = [&] {
    fmt::print("Raw data: {} events, {} fragments, {} bytes in fragments\n", totals.eventCount, totals.fragmentCount,
               totals.byteCount);
    if (unpacks) fmt::print("Words: {}, digis: {}\n", totals.wordCount, totals.digiCount);
    fmt::print("Errors: {}\n",
               unpacks ? inspection::describeErrors(totals.errorCountsByCode) : "not checked without --data");
  };
  try {
    job.run();
  } catch (const Error&) {
    if (totals.eventCount > 0) printTotals();
    throw;
  }
  printTotals();
}

int runInspect(const Arguments& arguments) {
  std::string path;
  std::optional<std::int64_t> eventIndex;
  JobOptions job;
  bool printsConfigOnly = false;
  po::options_description options(kHelpWidth);
  // clang-format off
  options.add_options()
      ("path", po::value(&path)->value_name("PATH")->required(), "a data directory, raw file or output file; the word --path may be left out")
      ("event", bindNumber<std::int64_t>("event", eventIndex, 0), "zero-based index of an event to print in full")
      ("data", po::value(&job.dataDirectory)->value_name("DIR"), "data directory whose conditions are used to find the errors in a raw file")
      ("print-config", po::bool_switch(&printsConfigOnly), "print only the configuration of an output file");
  // clang-format on
  if (!parseCommandLine(arguments, "quadrille inspect PATH [options]", options, "path")) return 0;

  if (isHdf5File(path)) {
    inspection::StoredEvents stored(path);
    auto attributes = stored.getFile().attributes;
    fmt::print("{}", printsConfigOnly ? inspection::replaceControlCharacters(attributes["config"])
                     : eventIndex     ? dumpEvent(stored, *eventIndex)
                                      : listFile(stored));
    return 0;
  }
  if (printsConfigOnly)
    throw ConfigurationError(
        fmt::format("--print-config: {} is not an output file, so it has no stored configuration", path));
  if (fs::is_directory(path)) {
    job.dataDirectory = path;
    if (!eventIndex) listDirectory(path);
    if (!eventIndex && !fs::exists(fs::path(path) / "raw.bin")) return 0;
  } else {
    job.inputs = {path};
  }
  listRawEvents(job, eventIndex);
  return 0;
}

const Command kInspect("inspect", "list a data directory, raw file or output file", runInspect);

}  // namespace
}  // namespace quadrille::tools
