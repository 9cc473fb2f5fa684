#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "core/buffer.hpp"
#include "otdist/dataset.hpp"
#include "parallel/route.hpp"

namespace otdist {

/// Feature rows by reference, in the number type they came in. Selecting or reordering them
/// copies no values, and nothing is rounded until a kernel asks for centred rows.
class Rows {
 public:
  Rows() = default;
  explicit Rows(const Features& features);

  template <class T>
  Rows(Buffer<T> values, std::size_t width) : Rows(features_of(std::move(values), width)) {}

  [[nodiscard]] std::size_t size() const { return starts_.size(); }
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] bool holds_doubles() const { return doubles_; }

  /// Calls `use` with row `row` as a `const float*` or a `const double*`.
  template <class Use>
  decltype(auto) visit(std::size_t row, Use&& use) const {  // NOLINT(modernize-use-nodiscard)
    return doubles_ ? use(static_cast<const double*>(starts_[row]))
                    : use(static_cast<const float*>(starts_[row]));
  }

  /// out = (row − centre) · scale, computed in float64 and then rounded.
  void centred(std::size_t row, const double* centre, double scale, float* out) const;
  void centred(std::size_t row, const double* centre, double scale, double* out) const;

  /// sum += weight · row.
  void add_to(std::size_t row, double weight, double* sum) const;

  /// In float64, from the differences, so it is accurate however close the two are.
  [[nodiscard]] double squared_distance(std::size_t row, const double* point) const;
  [[nodiscard]] double squared_distance(std::size_t row, const Rows& other,
                                        std::size_t other_row) const;

  [[nodiscard]] Rows select(std::span<const std::size_t> rows) const;

  /// Collective. The rows that arrive over `route`. All ranks must hold one number type.
  [[nodiscard]] Rows forward(const Route& route) const;
  /// Collective. Sends these rows, one per arrival, back along `route` as replies.
  [[nodiscard]] Rows backward(const Route& route) const;
  /// Collective. All ranks' rows, in rank order.
  [[nodiscard]] Rows all_join(const Communicator& comm) const;

 private:
  template <class T>
  static Features features_of(Buffer<T> values, std::size_t width) {
    auto kept = std::make_shared<const Buffer<T>>(std::move(values));
    return {kept->data(), width == 0 ? 0 : kept->size() / width, width, kept};
  }

  [[nodiscard]] std::size_t row_bytes() const;
  void pack(std::byte* out) const;
  /// Rows of this width and type over `bytes`.
  [[nodiscard]] Rows over(Buffer<std::byte> bytes, std::size_t count) const;

  std::vector<const void*> starts_;
  std::size_t width_ = 0;
  bool doubles_ = false;
  std::shared_ptr<const void> owner_;
};

/// The fewest rows that are worth a thread, in a loop that reads each once.
inline std::size_t row_grain(const Rows& rows) { return 1 + (1U << 16) / (rows.width() + 8); }

}  // namespace otdist
