// The signals that stop the event loop.
#pragma once

namespace quadrille::tools {

/// Makes SIGINT, SIGTERM and the other termination signals request a stop of the job, however often they arrive.
/// A second Ctrl-C terminates the process immediately.
void installStopSignalHandlers();

}  // namespace quadrille::tools
