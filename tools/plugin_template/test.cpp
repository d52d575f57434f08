#include <quadrille/module_test.h>
#include <quadrille/pixel/products.h>

#include "tables.h"

using namespace quadrille;

int main() {
  return runTest([] {
    ModuleTest test("@NAME@/SelectTracks", {"min_pt=3"});
    const auto tracks = test.give<pixel::Tracks>({2, 0, 1});  // the row counts of three events
    tracks[0]->pt[0] = 1;
    tracks[0]->pt[1] = 4.5;
    tracks[2]->pt[0] = 2.5;

    test.run();  // runs on each backend, and fails if the results differ

    const auto hard = test.output<HardTracks>();
    QD_EXPECT(hard[0].size() == 1);
    QD_EXPECT(hard[0]->track[0] == 1);
    QD_EXPECT(hard[0]->pt[0] == 4.5);
    QD_EXPECT(hard[1].size() == 0);
    QD_EXPECT(hard[2].size() == 0);
  });
}
