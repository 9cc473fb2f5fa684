#pragma once

#include <string_view>

#include "otdist/communicator.hpp"

namespace otdist::cli {

/// The ranks of this job. MPI runs while it lives, but only if a launcher started several
/// processes: starting MPI takes longer than many whole jobs.
class Launch {
 public:
  Launch();
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch();

  [[nodiscard]] const Communicator& comm() const { return comm_; }

  /// Reports a failure that other ranks may not know of, and ends them all with `status`. It
  /// returns only where there are none. Of several ranks that fail at once, one reports.
  void fail_alone(std::string_view message, int status) const;

 private:
  bool started_ = false;
  Communicator comm_;
};

}  // namespace otdist::cli
