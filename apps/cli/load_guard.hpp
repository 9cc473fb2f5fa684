#pragma once

namespace otdist::cli {

/// While it loads, before `main`, OpenBLAS maps a large buffer for each core, and retries for ever
/// if `ulimit` forbids that. A timer turns that hang into an error. `main` calls this to stop it.
void end_load_guard();

}  // namespace otdist::cli
