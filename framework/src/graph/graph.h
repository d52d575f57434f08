// The dependency graph of a workflow: the producer and the consumers of each product.
#pragma once

#include <string>
#include <vector>

#include "config/module_instance.h"
#include "quadrille/any_table.h"

namespace quadrille {

/// An output of one module, and where it is needed.
struct Product {
  /// The part of a table that is needed on the host.
  enum class HostNeed { none, header, allColumns };

  std::string name;  ///< the table name, or LABEL.TABLE if several modules produce the table
  const OutputPort* port;
  int module;  ///< the index of its producer
  bool isCondition, madeOnDevice;

  HostNeed hostNeed = HostNeed::none;
  bool neededOnDevice = false;
  bool keptOnHost = false;  ///< until its batch is committed
  bool digested = false;

  /// Returns false only for an optional output that has no consumer.
  bool isRequested() const {
    return port->kind != OutputPort::Kind::optional || hostNeed != HostNeed::none || neededOnDevice || digested;
  }
};

/// A module and its edges. All indices refer to `Graph::products()`.
struct GraphModule : ModuleInstance {
  std::vector<int> reads;  ///< its inputs other than conditions, and its `masks`
  /// The masks that together hide events from it. Each mask includes the masks that applied to its producer.
  std::vector<int> masks;
  std::vector<int> makes;
  std::vector<int> chosen;           ///< the inputs that a sink selected in `chooseInputs`
  int failures = -1, decision = -1;  ///< its output masks, or -1
};

/// Which of a workflow's product lists take effect, and whether only the sources are instantiated.
struct GraphRequests {
  bool transfer = false, digest = false, sourceOnly = false;
};

class Graph {
 public:
  /// Instantiates and connects the modules of `workflow`. `device` is null in a CPU-only job. Throws a
  /// `ConfigurationError` for an invalid setting or connection.
  Graph(const Workflow& workflow, const PluginLoader& plugins, const Device* device, const JobContext& job,
        GraphRequests requests);

  /// The modules, in the workflow's order.
  const std::vector<GraphModule>& modules() const { return modules_; }
  /// The module indices, in topological order.
  const std::vector<int>& order() const { return order_; }
  const std::vector<Product>& products() const { return products_; }
  /// The tables that are written to `JobOptions::output`.
  const std::vector<std::string>& written() const { return written_; }
  /// The module index of the source.
  int source() const { return source_; }
  bool hasSinks() const;
  bool computesDigests() const { return computesDigests_; }
  bool forbidsRepeats() const { return forbidsRepeats_; }

 private:
  void findSource();
  void collectProducts();
  int getModuleIndex(const std::string& label, const std::string& context) const;
  int resolveInput(int reader, const InputPort& input) const;
  void connectInputs(int reader);
  void checkRowReferences(const GraphModule& reader) const;
  void visitTopologically(int module, std::vector<int>& path);
  void propagateMasks();
  void recordRead(const GraphModule& reader, int product, bool headerOnly);
  /// Returns the tables that are missing from the source's input.
  std::vector<std::string> chooseSourceOutputs(const Workflow& workflow, const JobContext& job);
  std::set<std::string> findUpstreamModules(const std::string& label) const;
  std::vector<InputChoice::Product> listEventTables() const;
  void collectWrittenTables(const InputChoice& available);
  void chooseSinkInputs(const JobContext& job, const InputChoice& available);
  static std::vector<int> resolveProductList(const InputChoice& available, const std::string& listKey);

  std::vector<GraphModule> modules_;
  std::vector<int> order_;
  std::vector<Product> products_;
  std::vector<std::string> written_;
  int source_ = -1;
  bool computesDigests_, forbidsRepeats_ = false;
  LogCallback onLog_;
};

}  // namespace quadrille
