#include "python/call.hpp"

#include <utility>

#include "catalog/declarations.hpp"
#include "otdist/error.hpp"
#include "parallel/cores.hpp"
#include "parallel/host.hpp"
#include "parallel/threads.hpp"

namespace otdist::python {
namespace {

/// Taking the GIL from a busy thread takes 5 ms.
constexpr std::chrono::milliseconds kBetweenVisits(100);

bool is_due(std::chrono::steady_clock::time_point& next) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next) return false;
  next = now + kBetweenVisits;
  return true;
}

}  // namespace

Call::Call(nb::handle running, catalog::Settings& settings)
    : progress_(running.attr("progress")),
      threads_before_(thread_count()),
      next_poll_(Clock::now() + kBetweenVisits) {
  catalog::Binder bind(std::move(settings));
  catalog::Resources resources;
  catalog::declare_resources(bind, resources);
  settings = bind.unused();
  threads_ = static_cast<std::size_t>(resources.threads.value_or(0));
  context.memory = resources.memory.value_or(catalog::Bytes{}).count;
  context.stop_requested = [this] { return interrupted(); };
  if (!progress_.is_none()) context.on_progress = [this](const Progress& now) { report(now); };
  if (const nb::object comm = running.attr("comm"); !comm.is_none()) {
    comm_handle_ = nb::cast<int>(comm.attr("py2f")());
  }
}

Call::~Call() { set_thread_count(threads_before_); }

void Call::run(FunctionRef<void()> work) {
  try {
    const nb::gil_scoped_release without_gil;
    if (comm_handle_) context.comm = from_handle(*comm_handle_);
    const std::size_t share = default_thread_count(context.comm);
    set_thread_count(threads_ > 0 ? threads_ : share);
    work();
  } catch (const Error& error) {
    if (raised_ && (stopping_ || raised_message_ == error.what())) std::rethrow_exception(raised_);
    throw;
  }
  if (stopping_) std::rethrow_exception(raised_);
}

void Call::in_python(FunctionRef<void()> step) {
  const nb::gil_scoped_acquire with_gil;
  try {
    step();
  } catch (const nb::python_error& error) {
    raised_ = std::current_exception();
    raised_message_ = nb::str(error.value()).c_str();
    if (error.matches(PyExc_ValueError)) throw InputError(raised_message_);
    if (error.matches(PyExc_Exception)) throw Error(raised_message_);
    stopping_ = true;
    throw Stopped("stopped on request");
  }
}

bool Call::interrupted() {
  if (stopping_ || !is_due(next_poll_)) return stopping_;
  try {
    in_python([] {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    });
  } catch (const Error&) {
    stopping_ = true;
  }
  return stopping_;
}

void Call::report(const Progress& progress) {
  if (stopping_ || !is_due(next_report_)) return;
  try {
    in_python([&] {
      progress_(nb::str(progress.phase.data(), progress.phase.size()), progress.fraction);
    });
  } catch (const Error&) {
    stopping_ = true;  // Only rank 0 reports, so the others must hear of it at the next poll.
  }
}

}  // namespace otdist::python
