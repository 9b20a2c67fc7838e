#pragma once

#include <deque>

#include <infolith/detail/regression/data/gram.hpp>

namespace infolith::detail::regression {

/// Room for vectors of one size, cut from a few large blocks. Memory that is not written costs
/// nothing. With many small blocks instead, glibc returns a call's memory to the system when it
/// ends, and page faults then take a quarter of the next call's time.
class VectorPool {
 public:
  explicit VectorPool(Index size) : size_(size) {}

  /// If none is free, a new block gets room for `per_block`.
  [[nodiscard]] double* take(Index per_block) {
    if (free_.empty()) {
      Matrix& block = blocks_.emplace_back(size_, std::min(size_, per_block));
      for (Index index = block.cols() - 1; index >= 0; --index) {
        free_.push_back(block.col(index).data());
      }
    }
    double* vector = free_.back();
    free_.pop_back();
    ++taken_;
    return vector;
  }

  /// The blocks are freed with the last one.
  void give_back(double* vector) {
    free_.push_back(vector);
    if (--taken_ == 0) {
      free_.clear();
      blocks_.clear();
    }
  }

 private:
  Index size_;
  Index taken_ = 0;
  std::deque<Matrix> blocks_;
  std::vector<double*> free_;
};

/// Plays a greedy search ahead on a few `columns` alone, whose Gram matrix is `block`. It starts
/// with the first `chosen` of them, and goes on while `take` returns true for its pick. It also
/// stops once the gains are far below those that won a place here, since other columns then do
/// better.
inline void rehearse(const Forecast& forecast, IndexSpan columns, const Matrix& block, Index chosen,
                     const std::function<bool(Index)>& take) {
  constexpr double stale_share = 0.5;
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
      if (const double* values = at(cache_, other).values) {
        return values[column];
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
      drop_if([](Index) { return true; });
    }
    if (!caches_) {
      return times_through_rows(directions);
    }
    if (!missing.empty()) {
      fetch(missing, forecast);
    }
    const auto column_at = [this](Index column) { return at(cache_, column).values; };
    return sum_columns(directions, diagonal.size(), column_at, executor_);
  }

  void keep_only(IndexSpan columns) override {
    drop_if([&](Index column) {
      return std::find(columns.begin(), columns.end(), column) == columns.end();
    });
    in_use_ = std::count_if(listed_.begin(), listed_.end(),
                            [this](Index column) { return at(cache_, column).in_use; });
    standardised_.clear();
  }

 private:
  struct Cached {
    double* values = nullptr;  ///< In the pool, once they are fetched.
    bool is_listed = false;
    bool in_use = false;
  };

  /// Returns whether the column is new.
  bool enlist(Index column) {
    const bool is_new = !std::exchange(at(cache_, column).is_listed, true);
    if (is_new) {
      listed_.push_back(column);
    }
    return is_new;
  }

  void drop_if(const std::function<bool(Index)>& is_dropped) {
    std::erase_if(listed_, [&](Index column) {
      if (!is_dropped(column)) {
        return false;
      }
      if (double* values = std::exchange(at(cache_, column), {}).values) {
        pool_.give_back(values);
      }
      return true;
    });
  }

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
        in_use_ += std::exchange(at(cache_, column).in_use, true) ? 0 : 1;
        if (enlist(column)) {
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
      if (std::ssize(columns) < width && enlist(column)) {
        columns.push_back(column);
      }
      return std::ssize(columns) < width;
    };
    if (rehearses) {
      Indices cast = columns;
      cast.insert(cast.end(), likely.begin(), likely.end());
      rehearse(forecast, cast, block(cast), missing,
               [&](Index pick) { return take(at(cast, pick)); });
    }
    // After a rehearsal that ended early another pass will follow, so this one is narrowed to the
    // nearest whole packet.
    if (rehearses && std::ssize(columns) < missing + forecast.needed) {
      width = Chunks{std::max(missing, std::ssize(columns) - lanes / 2), lanes}.count() * lanes;
      for (; std::ssize(columns) > width; columns.pop_back()) {
        at(cache_, columns.back()) = {};
        listed_.pop_back();
      }
    }
    std::for_each(likely.begin(), likely.end(), take);

    // A large block is for a search that will go on. The sampler's brief ones would scatter the
    // heap.
    const Index per_block = forecast.needed > 0 ? 48 : 1;
    const auto room_for = [&](Index column) {
      return at(cache_, column).values = pool_.take(per_block);
    };
    sample_.pass(sample_.gather(columns), mapped(columns, room_for));
  }

  /// Once wrong forecasts take much memory, only those that are still `likely` stay.
  void drop_stale(IndexSpan likely) {
    const Index unused = std::ssize(listed_) - in_use_;
    if (unused > std::max(rows / 32, (Index{1} << 22) / diagonal.size())) {
      drop_if([&](Index column) {
        return !at(cache_, column).in_use &&
               std::find(likely.begin(), likely.end(), column) == likely.end();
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
    standardised_.resize(to_size(diagonal.size()));
    Vector& values = at(standardised_, column);
    if (values.size() == 0) {
      values = sample_.gather({&column, 1}).col(0);
    }
    return values;
  }

  StandardisedRows sample_;
  Executor executor_;
  VectorPool pool_{diagonal.size()};
  std::vector<Cached> cache_ = std::vector<Cached>(to_size(diagonal.size()));  ///< By column.
  Indices listed_;                    ///< The columns that are cached, or about to be.
  std::vector<Vector> standardised_;  ///< By column; empty until it is asked for.
  Index in_use_ = 0;
  bool caches_ = true;
};

}  // namespace infolith::detail::regression
