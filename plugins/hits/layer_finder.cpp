// The module that adds each hit's layer to the hits.
#include "quadrille/kernels.h"
#include "quadrille/pixel/geometry.h"
#include "quadrille/pixel/products.h"

namespace quadrille::pixel {

class LayerFinder : public Producer {
 public:
  void produce(Batch& batch) const override {
    const View<const Hits> hits = batch[hits_];
    const Rows<const Geometry> geometry = batch[geometry_];
    const View<HitLayers> layers = makeLike(batch, layers_, hits);
    forEachRow(batch, "find layers", layers, [=] QD_KERNEL(int event, int row) {
      layers[event]->layer[row] = geometry->layer[hits[event]->module[row]];
    });
  }

 private:
  Input<Hits> hits_{this};
  Condition<Geometry> geometry_{this};
  Output<HitLayers> layers_{this};
};

QUADRILLE_MODULE(LayerFinder, "Looks up the layer of each hit.");

}  // namespace quadrille::pixel
