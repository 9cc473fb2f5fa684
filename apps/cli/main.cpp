#include <new>

#include "cli/command_line.hpp"
#include "cli/launch.hpp"
#include "cli/launch_advice.hpp"
#include "cli/load_guard.hpp"
#include "cli/progress.hpp"
#include "cli/resumable.hpp"
#include "cli/signals.hpp"
#include "cli/terminal.hpp"
#include "otdist/error.hpp"
#include "parallel/cores.hpp"
#include "parallel/threads.hpp"

namespace otdist::cli {
namespace {

constexpr int kDone = 0;
constexpr int kFailed = 1;
constexpr int kBadInput = 2;
constexpr int kNotConverged = 3;

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  for (const std::vector<Command>& group :
       {measure_commands(), workflow_commands(), data_commands()}) {
    commands.insert(commands.end(), group.begin(), group.end());
  }
  return commands;
}

/// Collective.
Report run_command(const CommandLine& line, const Communicator& comm) {
  const CommonOptions& common = line.common;
  set_thread_count(common.threads ? static_cast<std::size_t>(*common.threads)
                                  : default_thread_count(comm));
  if (!common.quiet) warn_of_waste(comm, common.threads.has_value());
  ProgressDisplay display;
  Context context{.comm = comm, .memory = common.memory ? common.memory->count : 0};
  if (!common.quiet)
    context.on_progress = [&](const Progress& progress) { display.show(progress); };
  if (!common.checkpoint.empty()) return run_resumably(line, context);
  release_stop_signals();
  return line.command->run(line.arguments, context);
}

void print_report(const Report& report, bool json) {
  std::string text;
  for (const std::string& line : report.lines) text += printable(line) + '\n';
  print(json ? report.json + '\n' : text);
  if (!report.converged) {
    print_error(
        "stopped before the tolerance was met; raise --tolerance, or --max-iterations unless a "
        "note says that more would not help");
  }
}

/// Collective.
int run(std::span<char* const> words, const Communicator& comm) {
  const std::vector<Command> commands = all_commands();
  const CommandLine line = parse_command_line(commands, words);
  if (line.command == nullptr) {
    if (comm.rank() == 0) print(line.help);
    return kDone;
  }
  const Report report = run_command(line, comm);
  if (comm.rank() == 0) print_report(report, line.common.json);
  return report.converged ? kDone : kNotConverged;
}

int exit_status(std::span<char* const> words) {
  end_load_guard();
  hold_stop_signals();
  const Launch launch;
  try {
    return run(words, launch.comm());
  } catch (const Stopped& stop) {
    if (launch.comm().rank() == 0) print_note(stop.what());
    return kStopped;
  } catch (const Error& error) {
    if (launch.comm().rank() == 0) print_error(error.what());
    return dynamic_cast<const InputError*>(&error) != nullptr ? kBadInput : kFailed;
  } catch (const std::bad_alloc&) {
    launch.fail_alone("out of memory; run on more nodes, or set a lower --memory", kFailed);
  } catch (const std::exception& error) {
    launch.fail_alone(error.what(), kFailed);
  }
  return kFailed;
}

}  // namespace
}  // namespace otdist::cli

int main(int argc, char** argv) { return otdist::cli::exit_status({argv + 1, argv + argc}); }
