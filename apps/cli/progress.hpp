#pragma once

#include <chrono>
#include <string>

#include "otdist/context.hpp"

namespace otdist::cli {

/// Shows progress on standard error: a bar on a terminal, and an occasional line in a log. A short
/// run shows nothing. The bar is gone once the display is.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  void show(const Progress& progress);

 private:
  [[nodiscard]] double seconds() const;
  [[nodiscard]] std::string time_left(double now) const;
  void draw_bar(const std::string& status);

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool terminal_;
  bool bar_drawn_ = false;
  double next_showing_;

  std::string phase_;
  double fraction_ = 0;
  // When and where the current stretch of steady progress began.
  double stretch_start_ = 0;
  double stretch_fraction_ = 0;
};

}  // namespace otdist::cli
