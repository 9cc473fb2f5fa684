#include "parallel/limits.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "core/arithmetic.hpp"
#include "core/buffer.hpp"
#include "parallel/collectives.hpp"
#include "parallel/memory.hpp"
#include "support/world.hpp"

namespace otdist {
namespace {

using testing::world;

/// The memory and the CPUs that a control-group tree of these files allows.
std::pair<double, double> limits_of(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = ::testing::TempDir() + "cgroup-" + std::to_string(getpid());
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  const ControlGroups groups{.membership = root / "self", .mount = root};
  const std::pair limits(groups.memory_bytes(), groups.cpus());
  std::filesystem::remove_all(root);
  return limits;
}

TEST(ControlGroups, TheTightestAncestorRulesInVersion2) {
  EXPECT_EQ(limits_of({{"self", "0::/job/step"},
                       {"job/memory.max", "5000"},
                       {"job/cpu.max", "max 100000"},
                       {"job/step/memory.max", "max"},
                       {"job/step/cpu.max", "250000 100000"},
                       {"other/memory.max", "1"}}),
            std::pair(5000.0, 2.5));
}

TEST(ControlGroups, EachControllerHasItsOwnTreeInVersion1) {
  EXPECT_EQ(limits_of({{"self", "5:cpuset:/x\n4:cpu,cpuacct:/job\n3:memory:/outside/the/mount"},
                       {"memory/memory.limit_in_bytes", "7000"},
                       {"cpu/cpu.cfs_quota_us", "-1"},
                       {"cpu/cpu.cfs_period_us", "100000"},
                       {"cpu/job/cpu.cfs_quota_us", "50000"},
                       {"cpu/job/cpu.cfs_period_us", "100000"}}),
            std::pair(7000.0, 0.5));
}

TEST(ControlGroups, SetNoLimitWithoutFiles) {
  EXPECT_EQ(limits_of({{"self", "0::/"}}), std::pair(kInfinity, kInfinity));
}

TEST(MemoryOnRanks, TheRanksOfANodeShareIt) {
  const std::size_t budget = memory_budget({.comm = world()});
  EXPECT_EQ(all_max(world(), budget), budget);
  EXPECT_GT(budget, 0);
  EXPECT_LT(budget * world().size(), sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  EXPECT_EQ(memory_budget({.comm = world(), .memory = 1234}), 1234);
}

bool resident_memory_follows_a_block() {
  constexpr std::size_t kBytes = std::size_t{32} << 20;
  const std::size_t before = resident_memory();
  std::size_t held = 0;
  {
    const Buffer<char> block(kBytes, 1);
    held = resident_memory();
  }
  return held > before + kBytes / 2 && held < before + 2 * kBytes &&
         resident_memory() < held - kBytes / 2;
}

TEST(Memory, ResidentIsWhatThisProcessHoldsNowEvenAfterAFork) {
  EXPECT_TRUE(resident_memory_follows_a_block());
  const pid_t child = fork();
  if (child == 0) _exit(resident_memory_follows_a_block() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace otdist
