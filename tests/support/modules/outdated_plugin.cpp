// A plugin that reports an earlier version of the plugin interface.
#include "quadrille/portable.h"

extern "C" QD_EXPORT const int* quadrillePlugin() {
  static const int kAbiVersion = 0;
  return &kAbiVersion;
}
