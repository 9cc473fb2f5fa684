#include "cli/signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>

namespace otdist::cli {
namespace {

constexpr unsigned kSecondsToHeed = 8;

std::atomic<bool>& stop_flag() {
  static constinit std::atomic<bool> flag = false;
  return flag;
}

void mask(int how) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(how, &signals, nullptr);
}

void handle(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

void request_stop(int /*signal*/) {
  if (!stop_flag().exchange(true)) alarm(kSecondsToHeed);
}

void stop_now(int /*signal*/) {
  static constexpr std::string_view kLine =
      "otdist: stopped without a last save; the same command resumes from the one before\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kLine.data(), kLine.size());
  _exit(kStopped);
}

}  // namespace

void hold_stop_signals() { mask(SIG_BLOCK); }
void release_stop_signals() { mask(SIG_UNBLOCK); }

StopSignals::StopSignals() {
  handle(SIGALRM, stop_now);
  for (const int signal : {SIGUSR1, SIGTERM}) handle(signal, request_stop);
  release_stop_signals();
}

StopSignals::~StopSignals() {
  for (const int signal : {SIGUSR1, SIGTERM, SIGALRM}) handle(signal, SIG_IGN);
}

bool StopSignals::received() { return stop_flag(); }

}  // namespace otdist::cli
