#include "parallel/limits.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "core/arithmetic.hpp"
#include "core/function_ref.hpp"

namespace otdist {
namespace {

/// "max", -1 and a missing file all mean that there is no limit.
double limit_in(const std::string& path) {
  double value = 0;
  return std::ifstream(path) >> value && value > 0 ? value : kInfinity;
}

double cpu_quota_in(const std::string& folder) {
  double quota = 0;
  double period = 0;
  if (std::ifstream(folder + "/cpu.max") >> quota >> period) return quota / period;
  period = limit_in(folder + "/cpu.cfs_period_us");
  return period == kInfinity ? kInfinity : limit_in(folder + "/cpu.cfs_quota_us") / period;
}

/// The least of `limit(folder)` over the groups that govern `controller`.
double tightest(const ControlGroups& groups, const std::string& controller,
                FunctionRef<double(const std::string&)> limit) {
  double least = kInfinity;
  std::ifstream lines(groups.membership);
  std::string hierarchy;
  std::string controllers;
  std::string path;
  while (std::getline(lines, hierarchy, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, path)) {
    const bool unified = controllers.empty();
    const bool governs =
        ("," + controllers + ",").find("," + controller + ",") != std::string::npos;
    if (!unified && !governs) continue;
    const std::string root = unified ? groups.mount : groups.mount + "/" + controller;
    for (std::size_t end = path.size(); end != std::string::npos; end = path.rfind('/')) {
      path.resize(end);
      least = std::min(least, limit(root + path));
    }
  }
  return least;
}

double environment_number(const char* name) {
  const char* text = std::getenv(name);
  const double value = text == nullptr ? 0 : std::strtod(text, nullptr);
  return value > 0 ? value : kInfinity;
}

}  // namespace

double ControlGroups::memory_bytes() const {
  return tightest(*this, "memory", [](const std::string& folder) {
    return std::min(limit_in(folder + "/memory.max"), limit_in(folder + "/memory.limit_in_bytes"));
  });
}

double ControlGroups::cpus() const {
  return tightest(*this, "cpu", [](const std::string& folder) { return cpu_quota_in(folder); });
}

double slurm_cpus() { return environment_number("SLURM_CPUS_ON_NODE"); }

double slurm_memory_bytes() {
  const double mebibytes = std::min(environment_number("SLURM_MEM_PER_NODE"),
                                    environment_number("SLURM_MEM_PER_CPU") * slurm_cpus());
  return mebibytes * (1 << 20);
}

}  // namespace otdist
