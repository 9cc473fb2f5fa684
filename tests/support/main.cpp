#include <gtest/gtest.h>
#include <mpi.h>

#include <cstdlib>
#include <iostream>
#include <string>

#include "otdist/mpi.hpp"
#include "support/world.hpp"

namespace {

otdist::Communicator& world_storage() {
  static otdist::Communicator comm;
  return comm;
}

}  // namespace

const otdist::Communicator& otdist::testing::world() { return world_storage(); }

int main(int argc, char** argv) {
  const bool launched = std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr;
  if (launched) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    world_storage() = otdist::from_mpi(MPI_COMM_WORLD);
  }
  // Processes that a launcher fails to join would each pass alone, and test nothing about ranks.
  const char* ranks = std::getenv("OTDIST_TEST_RANKS");
  if (ranks != nullptr && ranks != std::to_string(world_storage().size())) {
    std::cerr << "expected " << ranks << " ranks, but this process has " << world_storage().size()
              << '\n';
    return EXIT_FAILURE;
  }
  GTEST_FLAG_SET(brief, world_storage().rank() > 0);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  world_storage() = {};
  if (launched) MPI_Finalize();
  return status;
}
