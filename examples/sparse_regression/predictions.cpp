// Predictions for a second table.

#include <map>
#include <set>

#include "sparse_regression/command_line.hpp"

namespace regression_program {
namespace {

/// A value that the fit never saw would pass for another. Its row gets no prediction.
void mark_unknown(const Table& table, Index column, const std::set<std::string, std::less<>>& known,
                  NewRows& rows) {
  Index count = 0;
  for (Index row = 0; row < table.rows(); ++row) {
    if (!known.contains(table.text(row, column))) {
      at(rows.known, row) = false;
      if (count++ == 0) {
        warn("{}: {} does not occur in the table that was fitted, so the row has no prediction",
             table.place(row, column), in_quotes(table.text(row, column)));
      }
    }
  }
  if (count > 1) {
    warn("so it is for {} rows in all, by {}", count, in_quotes(table.name(column)));
  }
}

/// The table needs the columns of the `used` predictors alone. The others are 0.
NewRows read_new_rows(const Settings& settings, const Outcome& outcome,
                      const std::vector<Predictor>& predictors, const std::vector<Index>& used) {
  Table table = read_table(settings.table.beside(settings.predict));
  std::vector<Predictor> found;
  std::map<Index, std::set<std::string, std::less<>>> levels;
  for (const Index index : used) {
    Predictor& predictor = found.emplace_back(at(predictors, index));
    predictor.column = table.column(predictor.source);
    if (predictor.level) {
      levels[predictor.column].insert(
          {*predictor.level, predictor.baseline.value_or(*predictor.level)});
    }
  }
  const bool has_weights =
      outcome.family == Family::gaussian && !outcome.weights.empty() && table.find(outcome.weights);
  const bool has_strata = !outcome.strata.empty() && !settings.survival_times.empty();
  std::vector<Index> needed = mapped(found, &Predictor::column);
  for (const std::string& name :
       {has_weights ? outcome.weights : "", outcome.offset, has_strata ? outcome.strata : ""}) {
    if (!name.empty()) {
      needed.push_back(table.column(name));
    }
  }
  table.complete(needed);
  NewRows rows{Eigen::MatrixXd::Zero(table.rows(), std::ssize(predictors)),
               table.lines(),
               std::vector<bool>(table.lines().size(), true),
               {settings.confidence},
               {}};
  rows.x(Eigen::seqN(0, table.rows()), used) = values_of(table, found);
  rows.options.weights.setConstant(table.rows(), outcome.typical_weight);
  if (has_weights) {
    const Eigen::VectorXd own = table.weights(table.column(outcome.weights));
    rows.options.weights = (own.array() > 0).select(own, rows.options.weights);
  }
  if (!outcome.offset.empty()) {
    rows.options.offsets = table.numbers(table.column(outcome.offset));
  }
  if (has_strata) {
    const Names& names = outcome.stratum_names;
    const Index column = table.column(outcome.strata);
    levels[column] = {names.begin(), names.end()};
    rows.strata = mapped(indices_below(table.rows()), [&](Index row) -> Index {
      return std::find(names.begin(), names.end() - 1, table.text(row, column)) - names.begin();
    });
  }
  for (const auto& [column, known] : levels) {
    mark_unknown(table, column, known, rows);
  }
  return rows;
}

void add_column(const NewRows& rows, const std::string& name, Eigen::VectorXd values,
                Predictions& predictions) {
  for (Index row = 0; row < values.size(); ++row) {
    values(row) = at(rows.known, row) ? values(row) : std::nan("");
  }
  predictions.names.push_back(name);
  predictions.columns.push_back(std::move(values));
}

void add_intervals(const NewRows& rows, const Outcome& outcome, Index response,
                   const infolith::RegressionIntervals& intervals, Predictions& predictions) {
  const std::string name =
      outcome.family == Family::cox ? "log hazard ratio" : at(outcome.responses, response);
  add_column(rows, name, intervals.value, predictions);
  add_column(rows, name + " lower", intervals.lower, predictions);
  add_column(rows, name + " upper", intervals.upper, predictions);
}

infolith::RegressionIntervals intervals_of(Family family, const Fit& fit, const NewRows& rows) {
  switch (family) {
    case Family::logistic:
      return predictive_intervals(infolith::LogisticFit{fit}, rows.x, rows.options);
    case Family::poisson:
      return predictive_intervals(infolith::PoissonFit{fit}, rows.x, rows.options);
    case Family::cox:
      return predictive_intervals(fit, rows.x, rows.options);
    default:
      return predictive_intervals(static_cast<const infolith::RegressionFit&>(fit), rows.x,
                                  rows.options);
  }
}

}  // namespace

Model model_of(const Problem& problem, std::vector<Fit> fits) {
  Model model{
      mapped(fits.front().support, [&](Index column) { return at(problem.predictors, column); }),
      problem.outcome, std::move(fits)};
  for (Fit& fit : model.fits) {
    fit.coefficients = fit.coefficients(fit.support).eval();
    std::iota(fit.support.begin(), fit.support.end(), 0);
  }
  return model;
}

Predictions predict(const Settings& settings, const Model& model) {
  const Outcome& outcome = model.outcome;
  if (!settings.survival_times.empty() && outcome.family != Family::cox) {
    fail("--survival-at needs a model of survival times");
  }
  const NewRows rows =
      read_new_rows(settings, outcome, model.predictors, model.fits.front().support);
  Predictions predictions{rows.lines};
  if (outcome.has_classes()) {
    const infolith::MultinomialFit fit{{}, {}, {model.fits.begin(), model.fits.end()}};
    const Eigen::MatrixXd chances = fit.predict(rows.x);
    for (Index own = 0; own < chances.cols(); ++own) {
      add_column(rows, outcome.fit_names().at(static_cast<std::size_t>(own)), chances.col(own),
                 predictions);
    }
    return predictions;
  }
  for (Index response = 0; response < std::ssize(model.fits); ++response) {
    add_intervals(rows, outcome, response,
                  intervals_of(outcome.family, at(model.fits, response), rows), predictions);
  }
  for (const double time :
       std::set(settings.survival_times.begin(), settings.survival_times.end())) {
    add_column(rows, fmt::format("survival at {}", time),
               model.fits.front().survival(rows.x, {time}, rows.strata), predictions);
  }
  return predictions;
}

Predictions predict(const Settings& settings, const Problem& problem,
                    const infolith::SupportPosterior& posterior) {
  std::vector<Index> used = indices_below(problem.x.cols());
  std::erase_if(used, [&](Index column) { return posterior.coefficients(column) == 0; });
  const NewRows rows = read_new_rows(settings, problem.outcome, problem.predictors, used);
  Predictions predictions{rows.lines};
  add_intervals(rows, problem.outcome, 0, predictive_intervals(posterior, rows.x, rows.options),
                predictions);
  return predictions;
}

}  // namespace regression_program
