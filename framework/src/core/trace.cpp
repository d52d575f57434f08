#include "quadrille/trace.h"

#include <atomic>

#ifdef QUADRILLE_NVTX
#include <nvtx3/nvToolsExt.h>

#include <cstdlib>
#include <string>
#include <vector>
#endif

namespace quadrille::trace {
namespace {

#ifdef QUADRILLE_NVTX
class NvtxListener : public Listener {
 public:
  /// A module's range is named by its label alone, so that Nsight aggregates its calls. An outer range names the batch.
  void begin(Kind kind, const char* name, Number number) override {
    const bool isModule = kind == Kind::module;
    if (isModule) pushRange("batch from event " + std::to_string(number.value_or(0)), number);
    const bool isKernel = (kind == Kind::launch || kind == Kind::hostKernel) && !getOpenRanges().empty();
    pushRange(isKernel ? getOpenRanges().front().name + ": " + name : name, number);
    getOpenRanges().push_back({name, isModule});
  }

  void end() noexcept override {
    nvtxRangePop();
    if (getOpenRanges().back().isModule) nvtxRangePop();
    getOpenRanges().pop_back();
  }

 private:
  struct OpenRange {
    std::string name;
    bool isModule;
  };

  static std::vector<OpenRange>& getOpenRanges() {
    thread_local std::vector<OpenRange> ranges;
    return ranges;
  }

  static void pushRange(const std::string& message, Number number) {
    nvtxEventAttributes_t attributes{};
    attributes.version = NVTX_VERSION;
    attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
    attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
    attributes.message.ascii = message.c_str();
    attributes.payloadType = number ? NVTX_PAYLOAD_TYPE_INT64 : NVTX_PAYLOAD_UNKNOWN;
    attributes.payload.llValue = number.value_or(0);
    nvtxRangePushEx(&attributes);
  }
};
#endif

/// NVTX locates its profiler through this variable. Without a profiler, formatting the range names is wasted work.
Listener* getDefaultListener() noexcept {
#ifdef QUADRILLE_NVTX
  static NvtxListener nvtx;
  if (std::getenv("NVTX_INJECTION64_PATH") != nullptr) return &nvtx;
#endif
  return nullptr;
}

std::atomic<Listener*> currentListener = getDefaultListener();

}  // namespace

void listen(Listener* listener) { currentListener = listener != nullptr ? listener : getDefaultListener(); }

Range::Range(Kind kind, const char* name, Number number) : listener_(currentListener.load(std::memory_order_acquire)) {
  if (listener_ != nullptr) listener_->begin(kind, name, number);
}

}  // namespace quadrille::trace
