// Usage: mpirun -np 4 compare A B
#include <cstdio>
#include <otdist/mpi.hpp>
#include <otdist/otdist.hpp>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const otdist::Context context{.comm = otdist::from_mpi(MPI_COMM_WORLD)};
  const otdist::Dataset a = otdist::Source(argv[1], {}, context).read(context);
  const otdist::Dataset b = otdist::Source(argv[2], {}, context).read(context);
  const otdist::Result result = otdist::otdd(a, b, {}, context);
  if (context.comm.rank() == 0) std::printf("%.9g\n", result.distance.value_or(0));
  MPI_Finalize();
}
