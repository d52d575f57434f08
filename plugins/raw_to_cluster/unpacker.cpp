// The module that converts raw events to calibrated digis and errors.
#include "fed_group_unpacker.h"
#include "quadrille/core/error.h"
#include "quadrille/histogram.h"

namespace quadrille::pixel {

class Unpacker : public Producer {
 public:
  /// Rejects a calibration with which a pixel's charge could exceed `kMaxPixelCharge`.
  void beginJob(const JobContext& job) override {
    for (const int layer : {0, 1}) {
      const float slope = calibration_.slope[layer], offset = calibration_.offset[layer];
      const double maxCharge = job[gains_]->scale->stored.getMaxCharge(slope, offset);
      if (maxCharge <= kMaxPixelCharge) continue;
      using detail::toLogText;
      throw ConfigurationError("with charge_slope = " + toLogText(slope) + " and charge_offset = " + toLogText(offset) +
                               ", gain.bin allows " + toLogText(float(maxCharge)) +
                               " electrons in a pixel; the limit is " + toLogText(kMaxPixelCharge) +
                               ". If its gains are in electrons, as CMS's are since Run 3, set " + label() +
                               ".charge_slope=1 " + label() + ".charge_offset=0");
    }
  }

  void produce(Batch& batch) const override {
    if (batch.events() > std::numeric_limits<int>::max() / kModuleCount / 2) {
      throw OutOfMemory("a batch of " + std::to_string(batch.events()) +
                        " events is too large for a 32-bit module index");
    }
    const int eventCount = batch.events(), maxWordCount = batch[raw_].capacity / 4;
    const int groupCount = eventCount * batch[cabling_].size(), moduleCount = eventCount * kModuleCount;
    const GrowingTable<Digis> digis = batch.makeGrowing(digis_, maxWordCount);
    const FedGroupUnpacker unpacker{.raw = batch[raw_],
                                    .fragments = batch[fragments_],
                                    .cabling = batch[cabling_],
                                    .gains = batch[gains_],
                                    .calibration = calibration_,
                                    .digis = digis.view,
                                    .errors = SortedList(batch, "unsorted errors", 16.0 * eventCount),
                                    .sorted = List<PackedDigi>(batch, "digis by FED group", maxWordCount),
                                    .payloads = batch.scratch<Payload>(batch[fragments_].capacity),
                                    .groups = batch.zeroed<FedGroupPayloads>(groupCount),
                                    .moduleRanges = batch.zeroed<Range>(moduleCount),
                                    .firstRows = batch.scratch<int>(moduleCount),
                                    .eventNumbers = batch.scratch<std::uint32_t>(batch[fragments_].capacity)};

    forEachRow(batch, "check fragments", unpacker.fragments,
               [=] QD_KERNEL(int event, int row) { unpacker.registerFragment(event, row); });
    forEachBlock<128, 4 * 1024>(batch, "check event numbers", eventCount,
                                [=] QD_KERNEL(Block & block, int event) { unpacker.checkEventNumber(block, event); });
    forEachBlock<256, 40 * 1024, 1024>(batch, "unpack FED groups", groupCount,
                                       [=] QD_KERNEL(Block & block, int item) { unpacker.unpackGroup(block, item); });
    scan(
        batch, "module offsets", moduleCount, digis.rows,
        [ranges = unpacker.moduleRanges] QD_KERNEL(int item) { return ranges[item].size(); },
        [=] QD_KERNEL(int item, int start, int count) { unpacker.recordModuleOffset(item, start, count); });
    static_assert(kModuleCount % FedGroupUnpacker::kModulesPerCopy == 0);
    forEachBlock<256>(batch, "copy digis", moduleCount / FedGroupUnpacker::kModulesPerCopy,
                      [=] QD_KERNEL(Block & block, int item) { unpacker.copyModules(block, item); });
    const auto codes = batch[errorCodes_];
    makeSorted(batch, errors_, unpacker.errors, [=] QD_KERNEL(const Rows<Errors>& rows, int row, std::uint64_t key) {
      FedGroupUnpacker::writeError(rows, row, key);
      codes.fill(rows->code[row]);
    });

    if (!batch.wants(identities_)) return;
    forEachEvent(batch, "copy event identities",
                 [source = digis.view, target = batch.make(identities_)] QD_KERNEL(int event) {
                   *target[event]->number = *source[event]->number;
                   *target[event]->words = *source[event]->words;
                 });
  }

 private:
  Input<RawBytes> raw_{this};
  Input<Fragments> fragments_{this};
  Condition<Cabling> cabling_{this};
  Condition<Gains> gains_{this};
  Output<Digis> digis_{this};
  Output<Errors> errors_{this};
  OptionalOutput<EventIdentity> identities_{this};
  CountByCode errorCodes_{this, "errors", kMaxErrorCode, "rows of the table of errors, by their code"};
  Calibration calibration_{this};
};

QUADRILLE_MODULE(Unpacker, "Validates the fragments, and decodes their words into calibrated digis and errors.");

}  // namespace quadrille::pixel
