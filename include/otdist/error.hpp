#pragma once

#include <stdexcept>

namespace otdist {

/// A failure that a collective call throws on every rank alike. Any other exception may have
/// struck one rank alone, and the caller must then end the whole job.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bad data or options. The message is one line with the place and the remedy.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The run ended early because `Context::stop_requested` said so.
class Stopped : public Error {
 public:
  using Error::Error;
};

}  // namespace otdist
