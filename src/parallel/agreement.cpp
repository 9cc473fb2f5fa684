#include "parallel/agreement.hpp"

#include <new>
#include <string>

#include "otdist/error.hpp"
#include "parallel/collectives.hpp"

namespace otdist {

void agree_on_failure(const Communicator& comm, FunctionRef<void()> local_work) {
  enum class Kind : std::uint8_t { none, input, stopped, other };
  Kind kind = Kind::none;
  std::string message;
  try {
    local_work();
  } catch (const InputError& error) {
    kind = Kind::input;
    message = error.what();
  } catch (const Stopped& error) {
    kind = Kind::stopped;
    message = error.what();
  } catch (const std::bad_alloc&) {
    kind = Kind::other;
    message = "rank " + std::to_string(comm.rank()) + " ran out of memory; run on more nodes";
  } catch (const std::exception& error) {
    kind = Kind::other;
    message = error.what();
  }
  const std::int64_t first =
      all_min(comm, std::int64_t{kind == Kind::none ? comm.size() : comm.rank()});
  if (first == comm.size()) return;
  broadcast(comm, kind, static_cast<int>(first));
  broadcast(comm, message, static_cast<int>(first));
  if (kind == Kind::input) throw InputError(message);
  if (kind == Kind::stopped) throw Stopped(message);
  throw Error(message);
}

}  // namespace otdist
