#pragma once

#include <infolith/detail/regression/solve.hpp>
#include <infolith/regression/spike_and_slab.hpp>

namespace infolith {
namespace detail::regression {

/// One coefficient's factor of the mean-field posterior: normal with these odds, and otherwise 0.
struct SlabFactor {
  double log_odds = 0;
  double mean = 0;
  double deviation = 1;
};

/// Coordinate ascent (Carbonetto and Stephens 2012) on standardised columns and response. It finds
/// a local optimum, so it starts from the greedy fit with the best evidence.
class MeanField {
 public:
  MeanField(const Sample& sample, const Data& data, const RegressionFit& start,
            const SpikeAndSlabOptions& options)
      : options_(options),
        data_(data),
        rows_(standardised_rows(sample, weighted_rows(sample.weights), data.columns)),
        unit_(response_unit(data, 0)),
        residuals_(weighted_responses(sample, rows_, Vector::Zero(1)).col(0)),
        factors_(to_size(rows_.factors.size()), SlabFactor{-infinity, 0, 0}),
        means_(Vector::Zero(rows_.factors.size())) {
    for (Index column = 0; column < means_.size(); ++column) {
      if (data.gram->diagonal(column) > 0 && data.responses.spread(0) > 0) {
        order_.push_back(column);
      }
    }
    for (const Index column : start.support) {
      means_(column) = start.coefficients(column) / (unit_ * rows_.factors(column));
      add_scaled(residuals_, -means_(column), rows_.gather({&column, 1}));
    }
    const auto included = static_cast<double>(start.support.size());
    const double typical = order_.empty() ? 1 : data.gram->weight / data.gram->diagonal.mean();
    first_slab_ = start.support.empty() ? typical / 4 : sum_of_squares(means_) / included;
    set_hyperparameters(included, sum_of_squares(means_), start.noise_variance / unit_ / unit_);
  }

  /// Updates every factor and then the hyperparameters. Returns the greatest change.
  double sweep() {
    double change = 0;
    double included = 0;
    double slab_squares = 0;
    double fitted_variance = 0;
    const Chunks strips{std::ssize(order_), 1 + 16'384 / residuals_.size()};
    for (Index strip = 0; strip < strips.count(); ++strip) {
      const IndexSpan columns{&at(order_, strips[strip].begin), to_size(strips[strip].size)};
      const Matrix block = rows_.gather(columns);
      for (Index offset = 0; offset < block.cols(); ++offset) {
        const Index column = at(columns, offset);
        change = std::max(change, update(column, block.col(offset)));
        const SlabFactor& factor = at(factors_, column);
        const double chance = probability(factor);
        const double slab = chance * factor.deviation * factor.deviation;
        included += chance;
        slab_squares += slab + chance * factor.mean * factor.mean;
        fitted_variance += data_.gram->diagonal(column) *
                           (slab + chance * (1 - chance) * factor.mean * factor.mean);
      }
    }
    const auto free_rows = static_cast<double>(data_.gram->rows - (options_.intercept ? 1 : 0));
    set_hyperparameters(included, slab_squares,
                        (sum_of_squares(residuals_) + fitted_variance) / std::max(free_rows, 1.0));
    return change;
  }

  void describe(SpikeAndSlabFit& fit) const {
    fit.support = order_;
    fit.coefficients = unit_ * means_.cwiseProduct(rows_.factors);
    fit.column_means = data_.columns.mean;
    fit.intercept = data_.responses.mean(0) - dot(fit.coefficients, fit.column_means);
    for (Vector* values :
         {&fit.inclusion_probabilities, &fit.log_odds, &fit.slab_means, &fit.slab_deviations}) {
      values->resize(means_.size());
    }
    for (Index column = 0; column < means_.size(); ++column) {
      const SlabFactor& factor = at(factors_, column);
      fit.inclusion_probabilities(column) = probability(factor);
      fit.log_odds(column) = factor.log_odds;
      fit.slab_means(column) = unit_ * rows_.factors(column) * factor.mean;
      fit.slab_deviations(column) = unit_ * rows_.factors(column) * factor.deviation;
    }
    fit.prior_inclusion = inclusion_;
    fit.slab_variance = options_.slab_variance.value_or(slab_ * unit_ * unit_);
    fit.noise_variance = options_.noise_variance.value_or(noise_ * unit_ * unit_);
  }

 private:
  [[nodiscard]] static double probability(const SlabFactor& factor) {
    return 1 / (1 + std::exp(-factor.log_odds));
  }

  double update(Index column, const Matrix::ConstColXpr& values) {
    SlabFactor& factor = at(factors_, column);
    const double before = probability(factor);
    const double squares = data_.gram->diagonal(column);
    const double pivot = squares + noise_ / slab_;
    factor.mean = (dot(values, residuals_) + squares * means_(column)) / pivot;
    factor.deviation = std::sqrt(noise_ / pivot);
    factor.log_odds = std::log(inclusion_ / (1 - inclusion_) * std::sqrt(noise_ / pivot / slab_)) +
                      factor.mean * factor.mean * pivot / (2 * noise_);
    const double step = probability(factor) * factor.mean - means_(column);
    add_scaled(residuals_, -step, values);
    means_(column) += step;
    return std::max(std::abs(probability(factor) - before),
                    std::abs(step) / std::max(factor.deviation, 1e-6 * std::sqrt(slab_)));
  }

  /// One imagined column of the starting slab, and as many imagined spikes as there are columns,
  /// keep the estimates from drifting to a wide mixture of tiny effects when there is no signal.
  void set_hyperparameters(double included, double slab_squares, double noise) {
    const auto count = static_cast<double>(order_.size());
    const double least = epsilon * data_.gram->weight / static_cast<double>(data_.gram->rows);
    inclusion_ = options_.prior_inclusion.value_or((included + 1) / (2 * count + 2));
    slab_ = options_.slab_variance ? *options_.slab_variance / unit_ / unit_
                                   : (slab_squares + first_slab_) / (included + 1);
    noise_ =
        options_.noise_variance ? *options_.noise_variance / unit_ / unit_ : std::max(least, noise);
  }

  const SpikeAndSlabOptions& options_;
  const Data& data_;
  StandardisedRows rows_;
  double unit_;
  Vector residuals_;
  std::vector<SlabFactor> factors_;
  Vector means_;
  Indices order_;
  double first_slab_ = 0;
  double inclusion_ = 0;
  double slab_ = 0;
  double noise_ = 0;
};

INFOLITH_ENGINE SpikeAndSlabFit fit_spike_and_slab(const Checks& check, const Design& design,
                                                   Matrix response,
                                                   const SpikeAndSlabOptions& options) {
  check.open_unit("prior_inclusion", options.prior_inclusion.value_or(0.5));
  check.positive("slab_variance", options.slab_variance.value_or(1));
  check.positive("noise_variance", options.noise_variance.value_or(1));
  check.positive("tolerance", options.tolerance);
  check.at_least("max_sweeps", options.max_sweeps, 1);
  const RegressionOptions greedy{.noise_variance = options.noise_variance,
                                 .intercept = options.intercept,
                                 .standardise = options.standardise,
                                 .weights = options.weights,
                                 .size_rule = SizeRule::evidence,
                                 .executor = options.executor,
                                 .progress = options.progress};
  const Sample sample = make_sample(check, design, std::move(response), greedy);
  const Data data = data_of(sample, greedy);
  MeanField field{sample, data, solve(check, data, greedy).responses.front(), options};
  SpikeAndSlabFit fit;
  while (!fit.converged && fit.sweeps < options.max_sweeps) {
    fit.converged = field.sweep() < options.tolerance;
    report(options.executor, options.progress, {"mean field", ++fit.sweeps, options.max_sweeps});
  }
  field.describe(fit);
  return fit;
}

/// The posterior mean on the `kept` columns alone.
[[nodiscard]] inline SparseModel restricted(const SpikeAndSlabFit& fit, const Indices& kept) {
  SparseModel model{kept, Vector::Zero(fit.coefficients.size()), fit.intercept};
  set_entries(model.coefficients, kept, entries_at(fit.coefficients, kept));
  model.intercept += dot(Vector(fit.coefficients - model.coefficients), fit.column_means);
  return model;
}

}  // namespace detail::regression

INFOLITH_ENGINE SparseModel SpikeAndSlabFit::thresholded(double probability) const {
  detail::Checks{"SpikeAndSlabFit::thresholded"}.open_unit("probability", probability);
  std::vector<Index> kept = support;
  std::erase_if(kept, [&](Index column) { return inclusion_probabilities(column) <= probability; });
  return detail::regression::restricted(*this, kept);
}

INFOLITH_ENGINE SparseModel SpikeAndSlabFit::projected(Index support_size) const {
  detail::Checks{"SpikeAndSlabFit::projected"}.at_least("support_size", support_size, 0);
  std::vector<Index> kept = support;
  std::stable_sort(kept.begin(), kept.end(),
                   [&](Index left, Index right) { return log_odds(left) > log_odds(right); });
  kept.resize(std::min(kept.size(), detail::to_size(support_size)));
  std::sort(kept.begin(), kept.end());
  return detail::regression::restricted(*this, kept);
}

}  // namespace infolith
