#include "solver/saved_guess.hpp"

#include "parallel/checkpoint.hpp"
#include "parallel/route.hpp"

namespace otdist {
namespace {

struct Potential {
  std::size_t sample_row;
  double value;
};

std::string rows_name(const std::string& name) { return name + ", row potentials"; }
std::string columns_name(const std::string& name) { return name + ", column potentials"; }
std::string stage_name(const std::string& name) { return name + ", stage"; }

std::vector<Potential> by_sample_row(const Cloud& cloud, const Vector& values) {
  std::vector<Potential> potentials(values.size());
  for (std::size_t k = 0; k < values.size(); ++k) potentials[k] = {cloud.sample_rows[k], values[k]};
  return potentials;
}

/// Collective. Rank 0 has all the `saved`.
Vector piece_of(const std::vector<Potential>& saved, const Cloud& cloud, const Communicator& comm) {
  Vector all(saved.size());
  for (const auto& [row, value] : saved) all.at(row) = value;
  const Route route(comm, std::vector<int>(cloud.size(), 0));
  const std::vector<std::size_t> rows = route.forward(cloud.sample_rows);
  return route.backward(tabulate(rows.size(), [&](std::size_t k) { return all.at(rows[k]); }));
}

}  // namespace

void keep_guess(const Guess& guess, const CostMatrix& matrix, const std::string& name, Run& run) {
  Checkpoint& checkpoint = run.checkpoint();
  if (name.empty() || !checkpoint.active()) return;
  checkpoint.replace(rows_name(name), by_sample_row(matrix.rows().piece, guess.potentials.rows));
  checkpoint.replace(columns_name(name),
                     by_sample_row(matrix.columns().piece, guess.potentials.columns));
  checkpoint.keep(stage_name(name), std::tie(guess.epsilon, guess.unsolved));
}

std::optional<Guess> recall_guess(const CostMatrix& matrix, const std::string& name, Run& run) {
  const Checkpoint& checkpoint = run.checkpoint();
  Guess guess;
  if (name.empty() ||
      !checkpoint.recall(stage_name(name), std::tie(guess.epsilon, guess.unsolved))) {
    return std::nullopt;
  }
  guess.potentials = {
      piece_of(checkpoint.held<Potential>(rows_name(name)), matrix.rows().piece, run.comm()),
      piece_of(checkpoint.held<Potential>(columns_name(name)), matrix.columns().piece, run.comm())};
  return guess;
}

}  // namespace otdist
