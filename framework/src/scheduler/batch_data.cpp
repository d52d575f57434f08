#include "batch_data.h"

namespace quadrille {

std::unique_ptr<BatchData> BatchData::makePart(int first, int count) const {
  Source::Reservation part{count, nullptr, reservation.entryBytes};
  if (const auto* entries = static_cast<const std::byte*>(reservation.data.get())) {
    part.data = {reservation.data, entries + first * reservation.entryBytes};
  }
  if (!reservation.statuses.empty()) {
    part.statuses.assign(reservation.statuses.begin() + first, reservation.statuses.begin() + first + count);
  }
  auto batch = std::make_unique<BatchData>(sequence + first, firstInputIndex + first, part, products.size());
  if (first == 0) {
    batch->rerunCount = rerunCount;
    batch->outOfMemoryCount = outOfMemoryCount;
  }
  batch->wasFinished = wasFinished;
  return batch;
}

}  // namespace quadrille
