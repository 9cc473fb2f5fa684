#include "cli/resumable.hpp"

#include "cli/identity.hpp"
#include "cli/signals.hpp"
#include "cli/terminal.hpp"
#include "io/checkpoint_folder.hpp"
#include "otdist/error.hpp"
#include "parallel/agreement.hpp"

namespace otdist::cli {
namespace {

Checkpoint::Store open_store(const CommandLine& line) {
  const std::string& path = line.common.checkpoint;
  const auto folder =
      std::make_shared<io::CheckpointFolder>(path, identity_of(line), line.arguments.operands);
  Checkpoint::Lists lists =
      folder->read([&](const Identity& saved) { return difference(saved, line); });
  for (const std::string& file : folder->damaged()) {
    print_warning(file + " is damaged, and is passed over");
  }
  if (!line.common.quiet && !lists.empty()) print_note("resuming from " + folder->latest());
  return {path, std::move(lists), [folder](const Checkpoint::Lists& now) { folder->write(now); }};
}

}  // namespace

Report run_resumably(const CommandLine& line, Context context) {
  const std::string& path = line.common.checkpoint;
  Report report;
  try {
    const StopSignals signals;
    Checkpoint::Store store{path};
    agree_on_failure(context.comm, [&] {
      if (context.comm.rank() == 0) store = open_store(line);
    });
    context.checkpoint = std::make_shared<Checkpoint>(context.comm, std::move(store),
                                                      line.common.checkpoint_interval);
    context.stop_requested = StopSignals::received;
    report = line.command->run(line.arguments, context);
  } catch (const Stopped&) {
    context.checkpoint->save();
    throw Stopped("stopped at a checkpoint in " + path + "; the same command resumes");
  }
  try {
    context.checkpoint->save();
  } catch (const Error& error) {  // The answer is no worse for it.
    if (context.comm.rank() == 0) print_warning(error.what());
  }
  return report;
}

}  // namespace otdist::cli
