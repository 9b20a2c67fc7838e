// Predictions for a second table.

#include <map>
#include <set>

#include "sparse_regression/command_line.hpp"

namespace regression_program {
namespace {

using Levels = std::set<std::string>;

/// The level that `text` spells, whatever its letter case or its way to write a number.
std::optional<std::string> level_spelled(std::string_view text, const Levels& known) {
  const Names levels(known.begin(), known.end());
  std::vector<Index> matches = matching_names(text, levels);
  if (const std::optional<double> number = parse_number(text); number && matches.empty()) {
    matches = indices_below(std::ssize(levels));
    std::erase_if(matches, [&](Index level) { return parse_number(at(levels, level)) != number; });
  }
  return matches.size() == 1 ? std::optional(at(levels, matches[0])) : std::nullopt;
}

/// Each row's level. A value that the fit never saw would pass for another, so its row gets no
/// prediction.
Names levels_in(const Table& table, Index column, const Levels& known, NewRows& rows) {
  const Categories written = table.categories(column);
  const auto spelled = mapped(written.levels, [&](const std::string& text) {
    return known.contains(text) ? std::optional(text) : level_spelled(text, known);
  });
  Names levels;
  Index count = 0;
  for (Index row = 0; row < table.rows(); ++row) {
    const std::optional<std::string>& level = at(spelled, at(written.codes, row));
    levels.push_back(level.value_or(""));
    if (!level) {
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
  return levels;
}

/// Another unit or decimal mark shows as a value far beyond those that were fitted.
void warn_of_extrapolation(const Table& table, const std::vector<Predictor>& predictors,
                           const Eigen::MatrixXd& x) {
  for (Index k = 0; k < x.cols(); ++k) {
    const std::vector<double>& range = at(predictors, k).range;
    Index row = 0;
    if (range.size() == 2 &&
        (x.col(k).array() - (range[0] + range[1]) / 2).abs().maxCoeff(&row) > range[1] - range[0]) {
      warn(
          "{}: {} lies far outside the fitted {} to {}; check its unit, for the model may not hold "
          "there",
          table.place(row, at(predictors, k).column), x(row, k), range[0], range[1]);
      return;
    }
  }
}

/// The table needs the columns of the `used` predictors alone. The others are 0.
NewRows rows_in(Table& table, const Settings& settings, const Outcome& outcome,
                const std::vector<Predictor>& predictors, const std::vector<Index>& used) {
  std::vector<Predictor> found;
  std::map<Index, Levels> levels;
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
  Eigen::MatrixXd x = values_of(table, found);
  warn_of_extrapolation(table, found, x);
  for (const auto& [column, known] : levels) {
    const Names spelled = levels_in(table, column, known, rows);
    for (Index k = 0; k < x.cols(); ++k) {
      for (Index row = 0; at(found, k).column == column && row < x.rows(); ++row) {
        x(row, k) = at(spelled, row) == at(found, k).level ? 1 : 0;
      }
    }
  }
  rows.x(Eigen::seqN(0, table.rows()), used) = x;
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
    const Names spelled =
        levels_in(table, table.column(outcome.strata), {names.begin(), names.end()}, rows);
    rows.strata = mapped(spelled, [&](const std::string& name) -> Index {
      return std::find(names.begin(), names.end() - 1, name) - names.begin();
    });
  }
  return rows;
}

NewRows read_new_rows(const Settings& settings, const Outcome& outcome,
                      const std::vector<Predictor>& predictors, const std::vector<Index>& used) {
  NewRows rows;
  use_second_table(settings.predict, [&](Table& table) {
    rows = rows_in(table, settings, outcome, predictors, used);
  });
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
    const auto& baselines = model.fits.front().baselines;
    if (std::all_of(baselines.begin(), baselines.end(), [&](const auto& own) {
          return own.times.empty() || own.times.back() < time;
        })) {
      warn("no event was seen as late as {}, so the survival there is that at the last one", time);
    }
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
