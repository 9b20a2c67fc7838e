#pragma once

#include <infolith/detail/numeric/contiguous.hpp>
#include <infolith/detail/numeric/normal.hpp>
#include <infolith/detail/regression/outcomes/link.hpp>
#include <infolith/detail/regression/posterior/new_rows.hpp>
#include <infolith/regression/support_posterior.hpp>

namespace infolith {

namespace detail::regression {

/// Quantiles of linear functions of the coefficients, from a posterior's draws.
class DrawQuantiles {
 public:
  DrawQuantiles(const Checks& check, const SupportPosterior& posterior, double confidence)
      : draws_(checked_draws(check, posterior)), tail_((1 - confidence) / 2) {
    check.open_unit("confidence", confidence);
    // Normal scores that are spread evenly leave less Monte Carlo error than random ones.
    normals_ = filled_vector(draws_.intercepts.size(), [](Index draw) {
      return normal_quantile(std::fmod(static_cast<double>(draw + 1) * std::numbers::phi, 1.0));
    });
    for (Index column = 0; column < draws_.factors.size(); ++column) {
      if (!draws_.loadings.empty() || !at(draws_.columns, column).draws.empty()) {
        used_.push_back(column);
      }
    }
  }

  [[nodiscard]] static const Draws& checked_draws(const Checks& check,
                                                  const SupportPosterior& posterior) {
    check.that(posterior.draws != nullptr, "the posterior must come from support_posterior");
    return *posterior.draws;
  }

  /// Each draw of the sum of `weights` times the standardised coefficients of `columns`. With a
  /// `row_weight`, of a new observation there. They are in the unit of y.
  [[nodiscard]] Vector values(IndexSpan columns, const Vector& weights,
                              std::optional<double> row_weight) const {
    Vector sums = row_weight ? draws_.intercepts : Vector::Zero(normals_.size());
    for (Index index = 0; index < weights.size(); ++index) {
      const ColumnDraws& own = at(draws_.columns, at(columns, index));
      for (std::size_t entry = 0; weights(index) != 0 && entry < own.draws.size(); ++entry) {
        sums(own.draws[entry]) += weights(index) * own.values[entry];
      }
    }
    double unseen = sum_of_squares(weights);
    for (std::size_t component = 0; component < draws_.loadings.size(); ++component) {
      const double seen = dot(weights, entries_at(draws_.loadings[component], columns));
      add_scaled(sums, seen, draws_.components[component]);
      unseen = std::max(unseen - seen * seen, 0.0);
    }
    for (Index draw = 0; draw < sums.size(); ++draw) {
      const double noise = row_weight ? draws_.noise_variances(draw) / *row_weight : 0.0;
      sums(draw) += normals_(draw) * std::sqrt(noise + unseen * draws_.unseen_variances(draw));
    }
    return draws_.response_unit * sums.array() + (row_weight ? draws_.response_centre : 0.0);
  }

  /// Sets one interval to the quantiles of `values`. Tails that are too thin for the draws to show
  /// have no bound.
  void set(RegressionIntervals& intervals, Index row, Vector values) const {
    const auto beyond = static_cast<Index>(tail_ * static_cast<double>(values.size() + 1));
    const auto ranked = [&](Index rank) {
      std::nth_element(values.begin(), values.begin() + rank, values.end());
      return values(rank);
    };
    intervals.lower(row) = beyond > 0 ? ranked(beyond - 1) : -infinity;
    intervals.upper(row) = beyond > 0 ? ranked(values.size() - beyond) : infinity;
  }

  /// Calls `visit` with each row of `design` and its `values`: as a combination of the
  /// coefficients, or with `row_weights` as a new observation.
  void for_each_row(const Design& design, const Vector* row_weights,
                    const std::function<void(Index, Vector)>& visit) const {
    const Chunks bands{design.rows(), 1 + 100'000 / (std::ssize(used_) + 1)};
    for (Index index = 0; index < bands.count(); ++index) {
      const Matrix block = design.gather(indices_of(bands[index]), used_);
      for (Index offset = 0; offset < block.rows(); ++offset) {
        const Index row = bands[index].begin + offset;
        const Vector weights = filled_vector(block.cols(), [&](Index slot) {
          const Index column = at(used_, slot);
          const double centre = row_weights != nullptr ? draws_.centres(column) : 0.0;
          return (block(offset, slot) - centre) * draws_.factors(column);
        });
        visit(row,
              values(used_, weights,
                     row_weights != nullptr ? std::optional((*row_weights)(row)) : std::nullopt));
      }
    }
  }

 private:
  const Draws& draws_;
  double tail_;
  Vector normals_;
  Indices used_;
};

/// The posterior mean, on the columns where it is not 0.
[[nodiscard]] inline SparseModel mean_model(const SupportPosterior& posterior, double intercept) {
  SparseModel model{indices_of({0, posterior.coefficients.size()}), posterior.coefficients,
                    intercept};
  std::erase_if(model.support, [&](Index column) { return model.coefficients(column) == 0; });
  return model;
}

INFOLITH_ENGINE RegressionIntervals
combination_intervals(const SupportPosterior& posterior, const Design& combinations,
                      const RegressionIntervalOptions& options) {
  const DrawQuantiles quantiles{Checks{"credible_intervals"}, posterior, options.confidence};
  const Vector means = predict(mean_model(posterior, 0), combinations);
  RegressionIntervals intervals{means, means, means};
  quantiles.for_each_row(combinations, nullptr, [&](Index row, Vector values) {
    quantiles.set(intervals, row, std::move(values));
  });
  return intervals;
}

INFOLITH_ENGINE RegressionIntervals new_row_intervals(const SupportPosterior& posterior,
                                                      const Design& design,
                                                      const RegressionIntervalOptions& options) {
  const Checks check{"predictive_intervals"};
  const DrawQuantiles quantiles{check, posterior, options.confidence};
  const Vector weights = new_weights(check, options.weights, design.rows());
  const Family family = posterior.family;
  const Vector offsets = with_offsets(Vector::Zero(design.rows()), options.offsets);
  const Vector centres = predict(mean_model(posterior, posterior.intercept), design) + offsets;
  RegressionIntervals intervals{centres, centres, centres};
  quantiles.for_each_row(design, &weights, [&](Index row, const Vector& predictors) {
    const Vector values = expected(family, predictors.array() + offsets(row));
    quantiles.set(intervals, row, values);
    if (family == Family::logistic || family == Family::poisson) {
      intervals.value(row) = values.mean();
    }
    if (family == Family::poisson) {
      const double mean = values.mean();
      const double variance =
          posterior.noise_variance * mean + (values.array() - mean).square().mean();
      intervals.lower(row) = count_quantile(mean, variance, (1 - options.confidence) / 2);
      intervals.upper(row) = count_quantile(mean, variance, (1 + options.confidence) / 2);
    }
  });
  return intervals;
}

}  // namespace detail::regression

INFOLITH_ENGINE RegressionIntervals credible_intervals(const SupportPosterior& posterior,
                                                       const RegressionIntervalOptions& options) {
  const detail::regression::DrawQuantiles quantiles{detail::Checks{"credible_intervals"}, posterior,
                                                    options.confidence};
  const Eigen::VectorXd& means = posterior.coefficients;
  RegressionIntervals intervals{means, means, means};
  for (Index column = 0; column < means.size(); ++column) {
    quantiles.set(intervals, column,
                  quantiles.values({&column, 1}, posterior.draws->factors.segment(column, 1), {}));
  }
  return intervals;
}

INFOLITH_ENGINE Eigen::VectorXd SupportPosterior::predict_design(
    const detail::regression::Design& design, const Eigen::VectorXd& offsets) const {
  namespace core = detail::regression;
  if (family == Family::logistic || family == Family::poisson) {
    return core::new_row_intervals(*this, design, {.offsets = offsets}).value;
  }
  return core::with_offsets(core::predict(core::mean_model(*this, intercept), design), offsets);
}

INFOLITH_ENGINE std::vector<Index> SupportPosterior::discoveries(
    double false_discovery_rate) const {
  using detail::at;
  const detail::Checks check{"SupportPosterior::discoveries"};
  check.open_unit("false_discovery_rate", false_discovery_rate);
  const detail::Indices& unit_of =
      detail::regression::DrawQuantiles::checked_draws(check, *this).unit_of;
  std::vector<Index> columns = detail::indices_of({0, std::ssize(unit_of)});
  std::erase_if(columns, [&](Index column) { return at(unit_of, column) < 0; });
  std::sort(columns.begin(), columns.end(), [&](Index left, Index right) {
    return std::pair(-inclusion_probabilities(left), at(unit_of, left)) <
           std::pair(-inclusion_probabilities(right), at(unit_of, right));
  });
  double allowance = 0;
  std::size_t count = 0;
  for (; count < columns.size(); ++count) {
    if (count == 0 || at(unit_of, columns[count]) != at(unit_of, columns[count - 1])) {
      allowance += false_discovery_rate - (1 - inclusion_probabilities(columns[count]));
    }
    if (allowance < 0) {
      break;
    }
  }
  columns.resize(count);
  std::sort(columns.begin(), columns.end());
  return columns;
}

}  // namespace infolith
