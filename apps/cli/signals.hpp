#pragma once

namespace otdist::cli {

/// The exit status of a run that the same command will resume.
inline constexpr int kStopped = 75;

/// Holds SIGUSR1 and SIGTERM back, until it is known whether they are to be caught.
void hold_stop_signals();
void release_stop_signals();

/// While it lives, those signals ask the run to stop. A run that has not heeded one after a few
/// seconds exits where it is, and leaves the checkpoint as last saved.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  /// From here on they are ignored, so that they cannot cut the last save or the output short.
  ~StopSignals();

  static bool received();
};

}  // namespace otdist::cli
