#pragma once

#include <string>

// What the system allows this process and the others of its job on this node. Each limit is
// infinite where there is none.
namespace otdist {

/// A process's control groups, in version 1 or 2. A limit on any ancestor counts too.
struct ControlGroups {
  std::string membership = "/proc/self/cgroup";
  std::string mount = "/sys/fs/cgroup";

  [[nodiscard]] double memory_bytes() const;
  /// The CPU time that they may use per unit of time.
  [[nodiscard]] double cpus() const;
};

/// What SLURM allocated on this node, whether or not it enforces that.
double slurm_memory_bytes();
double slurm_cpus();

}  // namespace otdist
