#include "quadrille/module.h"

#include "quadrille/any_table.h"

namespace quadrille {

Module::~Module() = default;

InputPort::InputPort(Module* owner, const TableType& type, Kind kind, const char* name)
    : type(&type), kind(kind), name(name) {
  owner->declarations().inputs.push_back(this);
}

OutputPort::OutputPort(Module* owner, const TableType& type, Kind kind) : type(&type), kind(kind) {
  owner->declarations().outputs.push_back(this);
}

TotalPort::TotalPort(Module* owner, const char* name, const char* help, std::optional<Binning> axis)
    : total{name, help, axis} {
  owner->declarations().totals.push_back(this);
}

StatePort::StatePort(Module* owner, std::shared_ptr<void> (*makeState)())
    : index(int(owner->declarations().states.size())) {
  owner->declarations().states.push_back(makeState);
}

void declareParameter(Module* owner, ParameterInfo parameter) {
  owner->declarations().parameters.push_back(std::move(parameter));
}

void declareLimit(Module* owner, EventLimit limit) { owner->declarations().limits.push_back(std::move(limit)); }

void HostProducer::produce(Batch& batch) const {
  batch.eachHostEvent([this](Event& event) { produceEvent(event); });
}

void Analyser::produce(Batch& batch) const {
  batch.eachHostEvent([this](const Event& event) { analyse(event); });
}

void Sink::consumeBatch(FinishedBatch& batch) {
  batch.eachEvent([this](const Event& event) { consume(event); });
}

void HostFilter::produce(Batch& batch) const {
  batch.eachHostEvent([this, decision = batch[decision_]](Event& event) {
    if (!passes(event)) decision.reject(event.index());
  });
}

}  // namespace quadrille
