#pragma once

#include <infolith/detail/regression/sampler/background.hpp>
#include <infolith/detail/regression/sampler/chains.hpp>
#include <infolith/detail/regression/sampler/credible_sets.hpp>

namespace infolith::detail::regression {

/// The chains' draws, column by column.
[[nodiscard]] inline Draws draws_by_column(const Task& task, const std::vector<Draw>& draws) {
  Draws table{task.data.columns.mean, task.data.columns.factors(task.options.standardise),
              task.data.responses.mean(0), response_unit(task.data, 0), task.space.unit_of};
  for (Index column = 0; column < table.factors.size(); ++column) {
    table.factors(column) = at(table.unit_of, column) < 0 ? 0 : table.factors(column);
  }
  for (const Index column : task.space.columns_of(task.space.forced)) {
    at(table.unit_of, column) = -1;
  }
  table.columns.resize(table.unit_of.size());
  const Index count = std::ssize(draws);
  for (Index index = 0; index < count; ++index) {
    const Draw& draw = at(draws, index);
    for (Index slot = 0; slot < draw.coefficients.size(); ++slot) {
      ColumnDraws& own = at(table.columns, at(draw.columns, slot));
      own.draws.push_back(index);
      own.values.push_back(draw.coefficients(slot));
    }
  }
  table.intercepts = filled_vector(count, [&](Index index) { return at(draws, index).intercept; });
  table.noise_variances =
      filled_vector(count, [&](Index index) { return at(draws, index).noise_variance; });
  table.unseen_variances.setZero(count);
  return table;
}

/// Adds the background to the table of draws and to the mean coefficients. Returns its probability.
inline double add_background(const Task& task, const StandardisedRows& rows,
                             const Background& background, Tally& means, Draws& table) {
  const auto has_it = [](const Draw& draw) { return draw.background.size() > 0; };
  const Index present = std::count_if(means.draws.begin(), means.draws.end(), has_it);
  if (present == 0) {
    return 0;
  }
  table.loadings = loadings_of(task.space, rows, background.duals);
  const Index count = std::ssize(means.draws);
  for (Index component = 0; component < std::ssize(table.loadings); ++component) {
    table.components.push_back(filled_vector(count, [&](Index index) {
      const Draw& draw = at(means.draws, index);
      return has_it(draw) ? draw.background(component) : 0.0;
    }));
    add_scaled(means.coefficients, means.background(component), at(table.loadings, component));
  }
  for (Index index = 0; background.is_whole && index < count; ++index) {
    table.unseen_variances(index) = at(means.draws, index).background_variance;
  }
  return static_cast<double>(present) / static_cast<double>(count);
}

/// What every kind of outcome reports, in the user's units.
[[nodiscard]] inline SupportPosterior summarise(const Task& task, const SupportPrior& prior,
                                                const StandardisedRows& rows, const Pooled& pooled,
                                                Draws table) {
  const Tally& means = pooled.means;
  SupportPosterior posterior;
  const auto by_column = [&](const Vector& values, double if_forced) {
    return filled_vector(table.factors.size(), [&](Index column) {
      const Index unit = at(task.space.unit_of, column);
      return unit < 0                        ? 0.0
             : at(table.unit_of, column) < 0 ? if_forced
                                             : std::min(values(unit), 1.0);
    });
  };
  posterior.inclusion_probabilities = by_column(means.probabilities, 1);
  posterior.standard_errors = by_column(pooled.errors, 0);
  posterior.credible_sets = SetFinder{task.space, rows, means.draws}.sets();
  posterior.converged = pooled.converged;
  posterior.rounds = pooled.rounds;
  posterior.coefficients = table.response_unit * means.coefficients.cwiseProduct(table.factors);
  posterior.intercept = table.response_centre + table.response_unit * means.intercept -
                        dot(posterior.coefficients, table.centres);
  const auto is_full = [&](const Draw& draw) { return std::ssize(draw.support) == prior.most; };
  posterior.size_at_limit =
      prior.most < prior.free &&
      20 * std::count_if(means.draws.begin(), means.draws.end(), is_full) > std::ssize(means.draws);
  posterior.constant_columns = task.space.constant_columns;
  posterior.draws = std::make_shared<const Draws>(std::move(table));
  return posterior;
}

}  // namespace infolith::detail::regression
