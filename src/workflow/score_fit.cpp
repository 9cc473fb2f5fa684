#include "workflow/score_fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/arithmetic.hpp"
#include "core/words.hpp"
#include "distance/result_values.hpp"
#include "otdist/error.hpp"

namespace otdist {
namespace {

constexpr std::size_t kUnknowns = 3;
using Known = std::vector<const Ranking::Entry*>;

std::string_view without_folder(std::string_view path) {
  while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
  return path.substr(path.rfind('/') + 1);
}

std::size_t find_source(std::span<const std::string> sources, const std::string& name) {
  if (const auto exact = std::ranges::find(sources, name); exact != sources.end()) {
    return static_cast<std::size_t>(exact - sources.begin());
  }
  std::vector<std::size_t> matches;
  for (std::size_t k = 0; k < sources.size(); ++k) {
    const std::string_view file = without_folder(sources[k]);
    // A name with a folder must agree on it as far as both go.
    const bool same_path = sources[k].ends_with("/" + name) || name.ends_with("/" + sources[k]);
    if (same_path || name == file || name == file.substr(0, file.rfind('.'))) matches.push_back(k);
  }
  if (matches.size() == 1) return matches[0];
  throw InputError(fmt::format("--fit gives an accuracy for '{}', which {}; name one of {}", name,
                               matches.empty() ? "is no source" : "could be several sources",
                               quoted_list(sources)));
}

std::array<double, 3> least_squares(const Known& known) {
  const auto point = [](const Ranking::Entry* entry) {
    return std::array{*entry->result.domain_difference, *entry->result.task_difference,
                      *entry->accuracy};
  };
  const auto count = static_cast<double>(known.size());
  std::array<double, 3> mean{};
  for (const auto* entry : known) {
    for (std::size_t k = 0; k < 3; ++k) mean[k] += point(entry)[k] / count;
  }
  const auto covariance = [&](std::size_t i, std::size_t j) {
    double sum = 0;
    for (const auto* entry : known)
      sum += (point(entry)[i] - mean[i]) * (point(entry)[j] - mean[j]);
    return sum / count;
  };
  // A difference that varies by less than the solver resolves, or only with the other, gets 0.
  constexpr double kResolution = 1e-6;
  const auto varies = [&](double variance, std::size_t k) {
    return variance > square(kResolution * std::max(mean[k], k == 1 ? 1.0 : 0.0));
  };
  const double per_domain = varies(covariance(0, 0), 0) ? 1 / covariance(0, 0) : 0;
  const double slope = covariance(0, 1) * per_domain;
  const double own_variance = covariance(1, 1) - slope * covariance(0, 1);
  const double task =
      varies(own_variance, 1) ? (covariance(1, 2) - slope * covariance(0, 2)) / own_variance : 0;
  const double domain = covariance(0, 2) * per_domain - slope * task;
  return {domain, task, mean[2] - domain * mean[0] - task * mean[1]};
}

double held_out_error(const Known& known) {
  double sum = 0;
  for (const auto* held_out : known) {
    Known others = known;
    std::erase(others, held_out);
    sum += square(score_of(held_out->result, least_squares(others)) - *held_out->accuracy);
  }
  return std::sqrt(sum / static_cast<double>(known.size()));
}

}  // namespace

std::vector<std::optional<double>> accuracies_of(std::span<const std::string> sources,
                                                 const RankOptions& known) {
  std::vector<std::optional<double>> accuracies(sources.size());
  if (known.accuracies.empty()) return accuracies;
  for (const auto& [name, accuracy] : known.accuracies) {
    std::optional<double>& place = accuracies[find_source(sources, name)];
    if (place) throw InputError(fmt::format("--fit gives '{}' two accuracies; keep one", name));
    if (!std::isfinite(accuracy)) {
      throw InputError(
          fmt::format("--fit gives '{}' the accuracy {}; leave it out", name, accuracy));
    }
    place = accuracy;
  }
  if (known.accuracies.size() < kUnknowns) {
    throw InputError(
        fmt::format("--fit needs the accuracies of three sources or more, and has {}; add some",
                    known.accuracies.size()));
  }
  const auto differs = [&](const auto& entry) {
    return entry.second != known.accuracies[0].second;
  };
  if (std::ranges::none_of(known.accuracies, differs)) {
    throw InputError("--fit has one accuracy for all sources, which ranks none; leave it out");
  }
  return accuracies;
}

Ranking::Fit fit_scores(std::span<Ranking::Entry> entries) {
  Known known;
  for (const Ranking::Entry& entry : entries) {
    if (entry.accuracy) known.push_back(&entry);
  }
  Ranking::Fit fit{.coefficients = least_squares(known), .sources = known.size()};
  for (Ranking::Entry& entry : entries)
    entry.result.score = score_of(entry.result, fit.coefficients);

  const auto count = static_cast<double>(known.size());
  double mean = 0;
  for (const auto* entry : known) mean += *entry->accuracy / count;
  double residual = 0;
  double total = 0;
  for (const auto* entry : known) {
    residual += square(*entry->result.score - *entry->accuracy);
    total += square(*entry->accuracy - mean);
  }
  fit.r_squared = 1 - residual / total;
  fit.rms_error = std::sqrt(residual / count);
  if (known.size() > kUnknowns) fit.held_out_rms_error = held_out_error(known);
  return fit;
}

}  // namespace otdist
