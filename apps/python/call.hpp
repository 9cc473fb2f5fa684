#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <cstddef>
#include <exception>
#include <optional>
#include <string>

#include "catalog/binder.hpp"
#include "core/function_ref.hpp"
#include "otdist/context.hpp"

namespace otdist::python {

namespace nb = nanobind;

/// One call from Python into the library: its ranks, threads and way back into Python.
class Call {
 public:
  /// Takes the settings for threads and memory out of `settings`. `running` is the package's
  /// `Running`.
  Call(nb::handle running, catalog::Settings& settings);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  /// Collective. Does `work` without the GIL.
  void run(FunctionRef<void()> work);

  /// Within `work`, on its thread: does `step` with the GIL. A Python exception crosses the library
  /// as an `Error`, which other ranks can share, and leaves `run` as what it was.
  void in_python(FunctionRef<void()> step);

  Context context;

 private:
  using Clock = std::chrono::steady_clock;

  bool interrupted();
  void report(const Progress& progress);

  nb::object progress_;
  std::optional<int> comm_handle_;
  std::size_t threads_ = 0;
  /// Other libraries may share the OpenMP runtime, so its setting is put back.
  std::size_t threads_before_;
  Clock::time_point next_poll_;
  Clock::time_point next_report_;
  bool stopping_ = false;
  std::exception_ptr raised_;
  std::string raised_message_;
};

}  // namespace otdist::python
