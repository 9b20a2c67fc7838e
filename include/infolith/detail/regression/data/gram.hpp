#pragma once

#include <map>
#include <unordered_map>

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

/// Plays a greedy search ahead on a few `columns` alone, whose Gram matrix is `block`. It starts
/// with the first `chosen` of them, and goes on while `take` returns true for its pick. It also
/// stops once the gains are far below those that won a place here, since other columns then do
/// better.
inline void rehearse(const Forecast& forecast, IndexSpan columns, const Matrix& block, Index chosen,
                     const std::function<bool(Index)>& take) {
  constexpr double stale_share = 0.25;
  Vector residuals = entries_at(forecast.residuals, columns);
  Vector pivots = entries_at(forecast.pivots, columns);
  const auto gain = [&](Index index) {
    return pivots(index) > 0 ? residuals(index) * residuals(index) / pivots(index) : 0.0;
  };
  const double least_gain = stale_share * gain(block.cols() - 1);
  std::vector<Vector> factor;
  for (Index step = 0; step < block.cols(); ++step) {
    Index pick = step;
    if (step >= chosen && filled_vector(block.cols(), gain).maxCoeff(&pick) < least_gain) {
      return;
    }
    if (!(pivots(pick) > 0) || !take(pick)) {
      return;
    }
    Vector column = block.col(pick);
    for (const Vector& earlier : factor) {
      add_scaled(column, -earlier(pick), earlier);
    }
    const double root = std::sqrt(pivots(pick));
    column /= root;
    add_scaled(residuals, -residuals(pick) / root, column);
    pivots -= column.cwiseAbs2();
    pivots(pick) = 0;
    factor.push_back(std::move(column));
  }
}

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
  std::vector<Vector> results = uninitialised_vectors(std::ssize(directions), size);
  const Chunks stretches{size, 1024};
  for_each_local(executor, stretches.count(), [&](Index stretch) {
    for (Index index = 0; index < std::ssize(results); ++index) {
      at(sums, index).write(stretches[stretch], at(results, index));
    }
  });
  return results;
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
  [[nodiscard]] std::vector<Vector> pass(Matrix vectors) const {
    for (Index column = 0; column < vectors.cols(); ++column) {
      centre_and_weigh(vectors.col(column).data(), 0, 1, span_of(roots));
    }
    return design->multiply({rows, vectors,
                             far_from_zero ? span_of(means) : std::span<const double>{},
                             span_of(factors)});
  }
};

/// A Gram matrix whose columns cost a pass over X. A pass is bound by memory, so it also computes
/// the columns that are likely to be asked for next. Once the columns in use outnumber the rows,
/// G v is cheaper as Zᵀ (Z v), and none are kept.
class LazyGram final : public Gram {
 public:
  LazyGram(GramMargins margins, StandardisedRows sample, Executor executor)
      : Gram(std::move(margins)), sample_(std::move(sample)), executor_(std::move(executor)) {}

  [[nodiscard]] Vector entries(IndexSpan others, Index column) override {
    const Vector* own = nullptr;
    return filled_vector(std::ssize(others), [&](Index row) {
      const Index other = at(others, row);
      const auto found = cache_.find(other);
      if (found != cache_.end()) {
        return found->second.values(column);
      }
      own = own != nullptr ? own : &standardised(column);
      return dot(standardised(other), *own);
    });
  }

  [[nodiscard]] Matrix block(IndexSpan columns) const override {
    Matrix sums = Matrix::Zero(std::ssize(columns), std::ssize(columns));
    add_self_product(sample_.gather(columns), sums, executor_);
    return sums;
  }

  [[nodiscard]] std::vector<Vector> times(const std::vector<Direction>& directions,
                                          const Forecast& forecast) override {
    const Indices missing = caches_ ? mark_in_use(directions) : Indices{};
    if (caches_ && in_use_ > cache_limit()) {
      caches_ = false;
      cache_.clear();
    }
    if (!caches_) {
      return times_through_rows(directions);
    }
    if (!missing.empty()) {
      fetch(missing, forecast);
    }
    const auto column_at = [this](Index column) { return cache_.at(column).values.data(); };
    return sum_columns(directions, diagonal.size(), column_at, executor_);
  }

  void keep_only(IndexSpan columns) override {
    std::erase_if(cache_, [&](const auto& entry) {
      return std::find(columns.begin(), columns.end(), entry.first) == columns.end();
    });
    in_use_ = std::count_if(cache_.begin(), cache_.end(),
                            [](const auto& entry) { return entry.second.in_use; });
    standardised_.clear();
  }

 private:
  struct Cached {
    Vector values;
    bool in_use = false;
  };

  [[nodiscard]] Index cache_limit() const {
    const Index columns = diagonal.size();
    const Index affordable = (Index{1} << 25) / std::max<Index>(columns, 1);
    return rows > columns ? columns : std::min(rows, std::max(rows / 4, affordable));
  }

  /// Returns the columns that are not cached yet.
  [[nodiscard]] Indices mark_in_use(const std::vector<Direction>& directions) {
    Indices missing;
    for (const Direction& direction : directions) {
      for (const Index column : direction.columns) {
        const auto [entry, fresh] = cache_.try_emplace(column);
        in_use_ += std::exchange(entry->second.in_use, true) ? 0 : 1;
        if (fresh) {
          missing.push_back(column);
        }
      }
    }
    return missing;
  }

  void fetch(Indices columns, const Forecast& forecast) {
    const Index missing = std::ssize(columns);
    Index width = std::min(Chunks{missing + lanes, panel_width}.count() * panel_width,
                           Chunks{missing + forecast.needed, lanes}.count() * lanes);
    const bool rehearses = !forecast.pivots.empty() && diagonal.size() >= 256 * width;
    Indices likely;
    if (forecast.needed > 0) {
      likely = forecast.likeliest((rehearses ? 6 : 2) * width);
    }
    drop_stale(IndexSpan(likely).first(std::min(likely.size(), to_size(2 * width))));
    const auto take = [&](Index column) {
      if (std::ssize(columns) < width && cache_.try_emplace(column).second) {
        columns.push_back(column);
      }
      return std::ssize(columns) < width;
    };
    if (rehearses) {
      Indices pool = columns;
      pool.insert(pool.end(), likely.begin(), likely.end());
      rehearse(forecast, pool, block(pool), missing,
               [&](Index pick) { return take(at(pool, pick)); });
    }
    // After a rehearsal that ended early another pass will follow, so this one is narrowed to the
    // nearest whole packet.
    if (rehearses && std::ssize(columns) < missing + forecast.needed) {
      width = Chunks{std::max(missing, std::ssize(columns) - lanes / 2), lanes}.count() * lanes;
      for (; std::ssize(columns) > width; columns.pop_back()) {
        cache_.erase(columns.back());
      }
    }
    std::for_each(likely.begin(), likely.end(), take);

    std::vector<Vector> products = sample_.pass(sample_.gather(columns));
    for (Index index = 0; index < std::ssize(products); ++index) {
      cache_.at(at(columns, index)).values = std::move(at(products, index));
    }
  }

  /// Once wrong forecasts take much memory, only those that are still `likely` stay.
  void drop_stale(IndexSpan likely) {
    const Index unused = std::ssize(cache_) - in_use_;
    if (unused > std::max(rows / 32, (Index{1} << 22) / diagonal.size())) {
      std::erase_if(cache_, [&](const auto& entry) {
        return !entry.second.in_use &&
               std::find(likely.begin(), likely.end(), entry.first) == likely.end();
      });
    }
  }

  [[nodiscard]] std::vector<Vector> times_through_rows(const std::vector<Direction>& directions) {
    const auto column_at = [this](Index column) { return standardised(column).data(); };
    const std::vector<Vector> fitted = sum_columns(directions, rows, column_at, executor_);
    Matrix vectors(rows, std::ssize(fitted));
    for (Index index = 0; index < vectors.cols(); ++index) {
      vectors.col(index) = at(fitted, index);
    }
    return sample_.pass(std::move(vectors));
  }

  [[nodiscard]] const Vector& standardised(Index column) {
    const auto [entry, fresh] = standardised_.try_emplace(column);
    if (fresh) {
      entry->second = sample_.gather({&column, 1}).col(0);
    }
    return entry->second;
  }

  StandardisedRows sample_;
  Executor executor_;
  std::map<Index, Cached> cache_;
  std::unordered_map<Index, Vector> standardised_;
  Index in_use_ = 0;
  bool caches_ = true;
};

}  // namespace infolith::detail::regression
