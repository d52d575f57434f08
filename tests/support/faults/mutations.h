// Random corruption of raw events.
#pragma once

#include "choice_reader.h"
#include "fed_event.h"

namespace quadrille::testing {

/// Returns a simulated event with mutations that `choices` selects, until its bytes are exhausted or 32 are applied.
FedEvent makeMutatedEvent(ChoiceReader choices);

}  // namespace quadrille::testing
