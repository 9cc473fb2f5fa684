#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>

#include "otdist/communicator.hpp"
#include "otdist/details.hpp"

namespace otdist {

class Checkpoint;
class FactorCache;

struct Progress {
  std::string_view phase;
  double fraction = 0;  ///< Of this phase, from 0 to 1.
};

/// Where and how a computation runs. Nothing in it changes the answer.
struct Context {
  Communicator comm;
  /// Bytes that each rank may use. 0 takes most of its share of the machine.
  std::size_t memory = 0;
  /// Called now and then on rank 0, from the calling thread.
  std::function<void(const Progress&)> on_progress;
  /// Polled from the calling thread. True on any rank makes all of them throw `Stopped`.
  std::function<bool()> stop_requested;
  /// Set by the command line's --checkpoint, for one computation.
  std::shared_ptr<Checkpoint> checkpoint;
  /// The same on every rank.
  DetailRequest details;
  /// Set by `matrix` and `rank`, whose runs meet the same datasets again and again.
  std::shared_ptr<FactorCache> factor_cache;
};

}  // namespace otdist
