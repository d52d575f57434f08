#include "quadrille/module.h"

namespace quadrille::testing {

struct Empty : Producer {
  void produce(Batch& /*batch*/) const override {}
};
QUADRILLE_MODULE(Empty, "Does nothing, to measure the overhead of a module call.");

}  // namespace quadrille::testing
