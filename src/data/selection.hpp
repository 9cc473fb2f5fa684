#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/function_ref.hpp"
#include "data/sample.hpp"

// Each function here changes which rows a sample has. Call `measure_sample` afterwards.
namespace otdist {

/// Keeps this rank's rows for which `wanted(row)` holds. Classes keep their indices.
void keep_rows(Sample& sample, FunctionRef<bool(std::size_t)> wanted);

/// Collective. Drops the classes of fewer than `least` rows, and returns how many those were.
std::size_t drop_small_classes(const Communicator& comm, Sample& sample, std::size_t least);

/// Keeps the classes that `wanted` names, and refuses a name that `source` lacks. Numbers match
/// by value, so "3.0" names class 3.
void keep_named_classes(Sample& sample, const std::vector<std::string>& wanted,
                        const std::string& source);

/// Collective. Marks exactly `count` of all ranks' distinct row `numbers`. With one seed, a smaller
/// choice lies within a larger one.
std::vector<bool> choose_rows(const Communicator& comm, std::span<const std::int64_t> numbers,
                              std::size_t count, std::uint64_t seed);

/// Collective. Keeps exactly `count` rows, chosen by `seed` and their input row numbers alone.
void keep_random_rows(const Communicator& comm, Sample& sample, std::size_t count,
                      std::uint64_t seed);

}  // namespace otdist
