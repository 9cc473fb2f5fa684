#include "parallel/collectives.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "parallel/handle.hpp"

namespace otdist {
namespace {

static_assert(sizeof(std::size_t) == sizeof(std::uint64_t));

constexpr std::size_t kLargestCount = std::numeric_limits<int>::max();

struct Counters {
  std::atomic<std::int64_t> bytes = 0;
  std::atomic<std::int64_t> calls = 0;
  std::atomic<double> seconds = 0;
};

Counters& counters() {
  static Counters totals;
  return totals;
}

/// Counts the MPI call in its scope.
class Call {
 public:
  explicit Call(std::size_t bytes_sent) {
    counters().bytes += static_cast<std::int64_t>(bytes_sent);
    ++counters().calls;
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { counters().seconds += MPI_Wtime() - start_; }

 private:
  double start_ = MPI_Wtime();
};

int narrow(std::size_t count) {
  if (count > kLargestCount) {
    throw std::length_error("a message holds more than 2^31 items; run on more ranks");
  }
  return static_cast<int>(count);
}

/// Counts and offsets as MPI takes them.
struct Partition {
  explicit Partition(std::span<const std::size_t> sizes) {
    std::size_t offset = 0;
    for (const std::size_t size : sizes) {
      counts.push_back(narrow(size));
      offsets.push_back(narrow(offset));
      offset += size;
    }
  }

  std::vector<int> counts;
  std::vector<int> offsets;
};

/// Counting in items instead of bytes lets a message pass 2 GB.
class ItemType {
 public:
  explicit ItemType(std::size_t bytes) {
    MPI_Type_contiguous(narrow(bytes), MPI_BYTE, &type_);
    MPI_Type_commit(&type_);
  }
  ItemType(const ItemType&) = delete;
  ItemType& operator=(const ItemType&) = delete;
  ~ItemType() { MPI_Type_free(&type_); }

  [[nodiscard]] MPI_Datatype get() const { return type_; }

 private:
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

MPI_Op operation(Reduce how) {
  if (how == Reduce::sum) return MPI_SUM;
  return how == Reduce::min ? MPI_MIN : MPI_MAX;
}

template <class T>
void reduce_in_place(const Communicator& comm, std::span<T> values, MPI_Datatype type, Reduce how) {
  if (comm.size() == 1) return;
  const Call call(values.size_bytes());
  MPI_Allreduce(MPI_IN_PLACE, values.data(), narrow(values.size()), type, operation(how),
                comm.handle().comm);
}

void copy_bytes(const void* from, void* to, std::size_t bytes) {
  if (bytes > 0 && from != to) std::memcpy(to, from, bytes);
}

std::size_t own_count(const Communicator& comm, std::span<const std::size_t> counts) {
  return counts[static_cast<std::size_t>(comm.rank())];
}

}  // namespace

Traffic traffic() { return {counters().bytes, counters().calls, counters().seconds}; }

void all_reduce(const Communicator& comm, std::span<double> values, Reduce how) {
  reduce_in_place(comm, values, MPI_DOUBLE, how);
}

void all_reduce(const Communicator& comm, std::span<float> values, Reduce how) {
  reduce_in_place(comm, values, MPI_FLOAT, how);
}

void all_reduce(const Communicator& comm, std::span<std::int64_t> values, Reduce how) {
  reduce_in_place(comm, values, MPI_INT64_T, how);
}

void all_reduce(const Communicator& comm, std::span<std::size_t> values, Reduce how) {
  reduce_in_place(comm, values, MPI_UINT64_T, how);
}

std::size_t sum_before(const Communicator& comm, std::size_t value) {
  if (comm.size() == 1) return 0;
  std::size_t through_here = 0;
  const Call call(sizeof(value));
  MPI_Scan(&value, &through_here, 1, MPI_UINT64_T, MPI_SUM, comm.handle().comm);
  return through_here - value;
}

void reduce_scatter(const Communicator& comm, std::span<const double> values,
                    std::span<const std::size_t> counts, std::span<double> mine, Reduce how) {
  if (comm.size() == 1) {
    copy_bytes(values.data(), mine.data(), mine.size_bytes());
    return;
  }
  const Call call(values.size_bytes() - mine.size_bytes());
  MPI_Reduce_scatter(values.data(), mine.data(), Partition(counts).counts.data(), MPI_DOUBLE,
                     operation(how), comm.handle().comm);
}

void raw::broadcast(const Communicator& comm, void* items, std::size_t count,
                    std::size_t item_bytes, int root) {
  if (comm.size() == 1) return;
  const Call call(comm.rank() == root ? count * item_bytes : 0);
  MPI_Bcast(items, narrow(count), ItemType(item_bytes).get(), root, comm.handle().comm);
}

void raw::all_gather(const Communicator& comm, const void* mine, void* all,
                     std::span<const std::size_t> counts, std::size_t item_bytes) {
  const std::size_t before = total_of(counts.first(static_cast<std::size_t>(comm.rank())));
  copy_bytes(mine, static_cast<char*>(all) + before * item_bytes,
             own_count(comm, counts) * item_bytes);
  if (comm.size() == 1) return;
  const Partition parts(counts);
  const Call call(own_count(comm, counts) * item_bytes * (counts.size() - 1));
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, parts.counts.data(), parts.offsets.data(),
                 ItemType(item_bytes).get(), comm.handle().comm);
}

void raw::gather(const Communicator& comm, const void* mine, void* all,
                 std::span<const std::size_t> counts, std::size_t item_bytes, int root) {
  if (comm.size() == 1) {
    copy_bytes(mine, all, counts[0] * item_bytes);
    return;
  }
  const Partition parts(counts);
  const ItemType item(item_bytes);
  const Call call(comm.rank() != root ? own_count(comm, counts) * item_bytes : 0);
  MPI_Gatherv(mine, narrow(own_count(comm, counts)), item.get(), all, parts.counts.data(),
              parts.offsets.data(), item.get(), root, comm.handle().comm);
}

void raw::all_to_all(const Communicator& comm, const void* sent,
                     std::span<const std::size_t> send_counts, void* received,
                     std::span<const std::size_t> receive_counts, std::size_t item_bytes) {
  if (comm.size() == 1) {
    copy_bytes(sent, received, send_counts[0] * item_bytes);
    return;
  }
  const Partition out(send_counts);
  const Partition in(receive_counts);
  const ItemType item(item_bytes);
  const Call call((total_of(send_counts) - own_count(comm, send_counts)) * item_bytes);
  MPI_Alltoallv(sent, out.counts.data(), out.offsets.data(), item.get(), received, in.counts.data(),
                in.offsets.data(), item.get(), comm.handle().comm);
}

std::vector<std::string> split_texts(const std::vector<char>& letters,
                                     const std::vector<std::size_t>& lengths) {
  std::vector<std::string> texts;
  const char* next = letters.data();
  for (const std::size_t length : lengths) {
    texts.emplace_back(next, next + length);
    next += length;
  }
  return texts;
}

std::vector<std::string> all_join(const Communicator& comm, const std::vector<std::string>& mine) {
  std::vector<std::size_t> lengths;
  std::vector<char> letters;
  for (const std::string& text : mine) {
    lengths.push_back(text.size());
    letters.insert(letters.end(), text.begin(), text.end());
  }
  letters = all_join(comm, letters);
  return split_texts(letters, all_join(comm, lengths));
}

}  // namespace otdist
