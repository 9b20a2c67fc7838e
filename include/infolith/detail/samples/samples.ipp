#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>

#include <infolith/detail/samples/conditional_fit.hpp>
#include <infolith/detail/samples/lower_bound.hpp>

namespace infolith::detail {

[[nodiscard]] inline double effective_rows(const SampleTable& table, IndexSpan rows) {
  double sum = 0;
  double squares = 0;
  for (const Index row : rows) {
    sum += table.weight(row);
    squares += table.weight(row) * table.weight(row);
  }
  return squares > 0 ? sum * sum / squares : 0;
}

/// The rows that have weight, in random order.
[[nodiscard]] inline Indices shuffled_rows(const SampleTable& table, std::uint64_t key) {
  constexpr double negligible = 1e-9;  // of the greatest weight
  table.check.at_most("the number of columns", std::ssize(table.columns), most_sample_columns);
  const double least = table.weights.size() > 0 ? negligible * table.weights.maxCoeff() : 0;
  Indices rows = indices_of({0, table.rows});
  std::erase_if(rows, [&](Index row) { return table.weight(row) <= least; });
  const double count = effective_rows(table, rows);
  table.check.that(count > least_sample_rows - 1e-6, "information from samples needs at least ",
                   least_sample_rows, " rows, but ",
                   table.weights.size() > 0 ? "the weights leave in effect " : "there are ",
                   static_cast<Index>(count + 1e-6));
  Rng rng{key};
  shuffle(rows, rng);
  return rows;
}

/// Enough of the rows for a fit: the first ones, and more of them if their weights are uneven.
[[nodiscard]] inline IndexSpan rows_to_fit(const SampleTable& table, IndexSpan rows) {
  const double each = effective_rows(table, rows) / static_cast<double>(rows.size());
  const double wanted = static_cast<double>(TableFit::most_rows) * std::max(1.0, 0.25 / each);
  return rows.first(static_cast<std::size_t>(std::min(wanted, static_cast<double>(rows.size()))));
}

/// The terms of rows beyond those that were fitted, as if they had the others' optimism.
inline void add_further_terms(const SampleTable& table, const TableFit& fit, const FitResult& best,
                              IndexSpan rows, const FitPlan& plan, Eigen::ArrayXd& terms) {
  const RowLayout layout = fit.table.layout(best.view);
  const Chunks chunks{std::ssize(rows), 4096};
  for_each_local(plan.executor, chunks.count(), [&](Index chunk) {
    const IndexSpan some = rows.subspan(to_size(chunks[chunk].begin), to_size(chunks[chunk].size));
    const RankedRows ranked =
        fit.table.ranked(table, some, Rng::stream(plan.key, chunk)(), Executor::serial());
    const RowDensities found(at(best.fits, chunk % std::ssize(best.fits)).mixture(), layout,
                             fit.table.scored(ranked, best.view));
    for (Index k = 0; k < std::ssize(some); ++k) {
      terms[at(some, k)] = found.terms[k] + best.optimism - best.spurious;
    }
  });
}

INFOLITH_ENGINE SampleEstimate estimate_from_samples(const SampleTable& table,
                                                     const FitPlan& plan) {
  const Indices rows = shuffled_rows(table, plan.key);
  const IndexSpan fitted = rows_to_fit(table, rows);
  const TableFit fit(table, fitted, FitUse::estimate, plan);
  Eigen::ArrayXd terms = Eigen::ArrayXd::Zero(table.rows);
  if (!fit.best) {
    return {0, terms};
  }
  const FitResult& best = *fit.best;
  Eigen::ArrayXd shares = terms;
  for (Index k = 0; k < std::ssize(rows); ++k) {
    shares[at(rows, k)] = table.weight(at(rows, k));
    terms[at(rows, k)] = k < best.terms.size() ? best.terms[k] : 0;
  }
  shares /= shares.sum();
  add_further_terms(table, fit, best, IndexSpan(rows).subspan(fitted.size()), plan, terms);
  const double value = (shares * terms).sum();
  // A mixture's misfit is of the order of what its last components gained and cost.
  return {value, shares * (terms - value), (best.strain + std::max(best.last_gain, 0.0)) / 2,
          fit.is_poor()};
}

/// By a critic that knows one half of the rows, on the other half.
[[nodiscard]] inline double valid_lower_bound(const SampleTable& table, double risk,
                                              const FitPlan& plan) {
  const Indices rows = shuffled_rows(table, plan.key);
  const IndexSpan fitted = rows_to_fit(table, IndexSpan(rows).first(rows.size() / 2));
  const Index given =
      std::count_if(table.columns.begin(), table.columns.end(),
                    [](const SampleColumn& column) { return column.side == Side::given; });
  if (effective_rows(table, fitted) <
      static_cast<double>(std::max(least_sample_rows / 2, 5 * (given + 3)))) {
    return 0;
  }
  const TableFit critic(table, fitted, FitUse::prediction, plan);
  if (!critic.best) {
    return 0;
  }
  // Keeping each row with a chance in proportion to its weight leaves a sample without weights.
  Indices held(rows.begin() + std::ssize(fitted), rows.end());
  if (table.weights.size() > 0) {
    Rng rng{~plan.key};
    std::erase_if(held, [&, greatest = table.weights.maxCoeff()](Index row) {
      return rng.uniform() * greatest > table.weight(row);
    });
  }
  return ContrastBound(table, critic, *critic.best, fitted, plan)(held, risk);
}

/// What the entropy of a side may be, if its values are so few that the rows show them all.
[[nodiscard]] inline double entropy_limit(const SampleTable& table, Side side, double risk) {
  constexpr Index rows_for_each = 20;
  constexpr Index glance = 4 * most_sample_classes;
  const auto cells_among = [&](Index rows) { return cells_of(table, side, indices_of({0, rows})); };
  const auto count_of = [](const Indices& cells) {
    return *std::max_element(cells.begin(), cells.end()) + 1;
  };
  if (count_of(cells_among(std::min(table.rows, glance))) > most_sample_classes) {
    return infinity;
  }
  const Indices cells = cells_among(table.rows);
  const double rows = effective_rows(table, indices_of({0, table.rows}));
  Eigen::ArrayXd shares = Eigen::ArrayXd::Zero(count_of(cells));
  if (static_cast<double>(rows_for_each * shares.size()) > rows) {
    return infinity;
  }
  for (Index row = 0; row < table.rows; ++row) {
    shares[at(cells, row)] += table.weight(row);
  }
  shares /= shares.sum();
  const double plain = entropy(shares);
  double variance = 0;
  for (const double share : shares) {
    variance += share > 0 ? share * std::pow(std::log(share) + plain, 2) : 0;
  }
  const auto count = static_cast<double>(shares.size());
  return std::min(std::log(count), plain + (count - std::log(risk)) / rows -
                                       normal_quantile(risk) * std::sqrt(variance / rows));
}

INFOLITH_ENGINE SampleInformation bounded_from_samples(const SampleTable& table, double confidence,
                                                       const FitPlan& plan) {
  const SampleEstimate estimate = estimate_from_samples(table, plan);
  const double risk = (1 - confidence) / 2;
  SampleInformation result;
  result.lower = valid_lower_bound(table, risk, plan);
  result.upper = std::max(result.lower, std::min(entropy_limit(table, Side::first, risk),
                                                 entropy_limit(table, Side::second, risk)));
  result.value = std::clamp(estimate.value, result.lower, result.upper);
  result.standard_error = estimate.standard_error();
  result.poor_fit = estimate.poor_fit;
  return result;
}

INFOLITH_ENGINE ConditionalFit fit_conditional(const SampleTable& table,
                                               std::span<const double> observed,
                                               const FitPlan& plan) {
  const Indices rows = shuffled_rows(table, plan.key);
  const IndexSpan fitted = rows_to_fit(table, rows);
  TableFit fit(table, fitted, FitUse::prediction, plan);
  ConditionalFit found{{}, fit.is_poor()};
  const Index inputs = std::ssize(table.columns) - std::ssize(observed);
  for (Index k = 0; k < std::ssize(observed); ++k) {
    const ColumnScale scale(table, {inputs + k}, fitted);
    found.outside = found.outside || scale.is_outside(at(observed, k));
    // A class with a few rows says little of where it occurs.
    constexpr double least_rows = 20;
    found.poor_fit = found.poor_fit ||
                     (scale.distinct() <= few_values && scale.count(at(observed, k)) < least_rows);
  }
  found.log_densities = ConditionalDensity(table, std::move(fit), observed, plan.key);
  return found;
}

}  // namespace infolith::detail
