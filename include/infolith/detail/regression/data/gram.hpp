#pragma once

#include <infolith/detail/regression/data/kernels.hpp>

namespace infolith::detail::regression {

/// Weights on a few columns.
struct Direction {
  IndexSpan columns;
  Vector weights;
};

/// The columns that will probably be needed next.
struct Forecast {
  Index needed = 0;                           ///< About how many more will be.
  std::function<Indices(Index)> likeliest{};  ///< About so many, in order.
  std::span<const double> residuals{};  ///< By column, for a single search with a single response.
  std::span<const double> pivots{};     ///< Likewise.
};

/// What is known of G = Zᵀ W Z and of the standardised responses Y from the start.
struct GramMargins {
  Vector diagonal;  ///< Of G; 0 for a column that is constant on these rows.
  Matrix cross;     ///< Zᵀ W Y.
  Vector total;     ///< The diagonal of Yᵀ W Y.
  double weight = 0;
  Index rows = 0;  ///< Of positive weight.
};

/// The Gram matrix of the standardised columns over some rows, a few columns at a time.
class Gram : public GramMargins {
 public:
  explicit Gram(GramMargins margins) : GramMargins(std::move(margins)) {}
  virtual ~Gram() = default;

  /// The entries of `column` in the rows `others`.
  [[nodiscard]] virtual Vector entries(IndexSpan others, Index column) = 0;

  /// G restricted to `columns`.
  [[nodiscard]] virtual Matrix block(IndexSpan columns) const = 0;

  /// G times each direction.
  [[nodiscard]] virtual std::vector<Vector> times(const std::vector<Direction>& directions,
                                                  const Forecast& forecast) = 0;

  /// Frees what is cached for all other columns.
  virtual void keep_only(IndexSpan /*columns*/) {}
};

/// Each direction's weighted sum of the stored columns, of `size` entries.
[[nodiscard]] inline std::vector<Vector> sum_columns(
    const std::vector<Direction>& directions, Index size,
    const std::function<const double*(Index)>& column_at, const Executor& executor) {
  const auto sums = mapped(directions, [&](const Direction& direction) {
    return WeightedSum{mapped(direction.columns, column_at), span_of(direction.weights)};
  });
  const Chunks stretches{size, 1024};
  return written_vectors(std::ssize(directions), size, [&](Targets targets) {
    for_each_local(executor, stretches.count(), [&](Index stretch) {
      for (Index index = 0; index < std::ssize(targets); ++index) {
        at(sums, index).write(stretches[stretch], at(targets, index));
      }
    });
  });
}

/// A Gram matrix that is held whole, as the leading block of `products`.
class StoredGram final : public Gram {
 public:
  StoredGram(GramMargins margins, Matrix products)
      : Gram(std::move(margins)), products_(std::move(products)) {}

  [[nodiscard]] Vector entries(IndexSpan others, Index column) override {
    return filled_vector(std::ssize(others),
                         [&](Index row) { return products_(at(others, row), column); });
  }

  [[nodiscard]] Matrix block(IndexSpan columns) const override {
    return submatrix(products_, columns);
  }

  [[nodiscard]] std::vector<Vector> times(const std::vector<Direction>& directions,
                                          const Forecast& /*forecast*/) override {
    const auto column_at = [this](Index column) { return &products_(0, column); };
    return sum_columns(directions, diagonal.size(), column_at, Executor::serial());
  }

 private:
  Matrix products_;
};

/// Some rows of X, with what turns them into rows of W^½ Z.
struct StandardisedRows {
  const Design* design = nullptr;
  Indices rows;  ///< Ascending.
  Vector roots;  ///< Of their weights.
  Vector means;
  Vector factors;
  bool far_from_zero = false;  ///< A column's mean dwarfs its spread, so passes must centre X.

  /// So many rows at a time stay in the cache.
  [[nodiscard]] Chunks bands() const { return {std::ssize(rows), 504}; }

  [[nodiscard]] Matrix gather(IndexSpan columns) const {
    return gather({0, std::ssize(rows)}, columns);
  }

  [[nodiscard]] Matrix gather(Chunk band, IndexSpan columns) const {
    Matrix block = design->gather(part_of(rows, band), columns);
    for (Index index = 0; index < block.cols(); ++index) {
      const Index column = at(columns, index);
      centre_and_weigh(block.col(index).data(), means(column), factors(column),
                       part_of(roots, band));
    }
    return block;
  }

  /// W^½ Z times `weights` on some `columns`.
  [[nodiscard]] Vector times(IndexSpan columns, const Vector& weights) const {
    Vector sum = Vector::Zero(std::ssize(rows));
    for (Index index = 0; index < weights.size(); ++index) {
      add_scaled(sum, weights(index), gather(columns.subspan(to_size(index), 1)));
    }
    return sum;
  }

  /// Zᵀ W^½ `vectors`, which must be centred if Z is.
  void pass(Matrix vectors, Targets targets) const {
    for (Index column = 0; column < vectors.cols(); ++column) {
      centre_and_weigh(vectors.col(column).data(), 0, 1, span_of(roots));
    }
    design->multiply({rows, vectors, far_from_zero ? span_of(means) : std::span<const double>{},
                      span_of(factors)},
                     targets);
  }

  [[nodiscard]] std::vector<Vector> pass(Matrix vectors) const {
    return written_vectors(vectors.cols(), design->columns(),
                           [&](Targets targets) { pass(std::move(vectors), targets); });
  }
};

}  // namespace infolith::detail::regression
