#include "cli/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace otdist::cli {
namespace {

// In seconds.
constexpr double kFirstBar = 0.3;
constexpr double kBarInterval = 0.1;
constexpr double kFirstLine = 5;
constexpr double kLongestLineInterval = 300;

constexpr std::size_t kBarCells = 24;
constexpr const char* kClearLine = "\r\033[K";

std::string duration_text(double seconds) {
  const std::int64_t whole = std::llround(std::ceil(std::min(seconds, 1e9)));
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressDisplay::ProgressDisplay()
    : terminal_(isatty(STDERR_FILENO) != 0), next_showing_(terminal_ ? kFirstBar : kFirstLine) {}

ProgressDisplay::~ProgressDisplay() {
  if (bar_drawn_) std::fputs(kClearLine, stderr);
}

double ProgressDisplay::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

std::string ProgressDisplay::time_left(double now) const {
  const double gained = fraction_ - stretch_fraction_;
  if (gained <= 0) return "";
  return fmt::format(", {} left", duration_text((now - stretch_start_) / gained * (1 - fraction_)));
}

void ProgressDisplay::draw_bar(const std::string& status) {
  const std::string filled(static_cast<std::size_t>(fraction_ * kBarCells), '#');
  const std::string line = fmt::format("[{:<{}}] {}", filled, kBarCells, status);
  // A line that wraps could not be overwritten.
  std::fputs((kClearLine + line.substr(0, terminal_columns() - 1)).c_str(), stderr);
  bar_drawn_ = true;
}

void ProgressDisplay::show(const Progress& progress) {
  const double now = seconds();
  const double fraction = progress.fraction > 0 ? std::min(progress.fraction, 1.0) : 0;
  if (progress.phase != phase_ || fraction < fraction_) {
    phase_ = progress.phase;
    stretch_start_ = now;
    stretch_fraction_ = fraction;
  }
  fraction_ = fraction;
  if (now < next_showing_) return;

  const std::string status = fmt::format("{} {:.0f}%{}", phase_, 100 * fraction_, time_left(now));
  if (terminal_) {
    draw_bar(status);
    next_showing_ = now + kBarInterval;
  } else {
    std::fputs(fmt::format("otdist: after {}: {}\n", duration_text(now), status).c_str(), stderr);
    next_showing_ = now + std::clamp(now / 2, kFirstLine, kLongestLineInterval);
  }
}

}  // namespace otdist::cli
