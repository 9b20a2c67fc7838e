#include "sparse_regression/command_line.hpp"

namespace regression_program {
namespace {

using Members = std::vector<Json::Member>;

/// For the rows of the second file.
struct Predictions {
  std::vector<Index> lines;
  std::vector<std::string> names{};
  std::vector<Eigen::VectorXd> columns{};
};

std::string rounded(double value) { return fmt::format("{:.5g}", value); }

/// The same model, for a table that has only the columns of its support.
template <class Model>
Model on_support(Model model) {
  model.coefficients = model.coefficients(model.support).eval();
  std::iota(model.support.begin(), model.support.end(), 0);
  return model;
}

Json by_name(const Problem& problem, const std::vector<Index>& support,
             const Eigen::VectorXd& values) {
  return Json::object(problem.names(support), values);
}

Members members_of(const Problem& problem, const infolith::SparseModel& model) {
  return {{"support", problem.names(model.support)},
          {"coefficients", by_name(problem, model.support, model.coefficients(model.support))},
          {"intercept", model.intercept}};
}

Members members_of(const Settings& settings, const Problem& problem,
                   const infolith::RegressionFit& fit) {
  const auto intervals = infolith::credible_intervals(fit, {settings.confidence});
  std::vector<Index> order;
  for (const infolith::PathStep& step : fit.path) {
    order.insert(order.end(), step.columns.begin(), step.columns.end());
  }
  Members members = members_of(problem, fit);
  members.insert(members.end(), {{"lower", by_name(problem, fit.support, intervals.lower)},
                                 {"upper", by_name(problem, fit.support, intervals.upper)},
                                 {"order", problem.names(order)},
                                 {"noise_variance", fit.noise_variance},
                                 {"prior_strength", fit.prior_strength},
                                 {"validation_error", fit.validation_error},
                                 {"proven_optimal", fit.proven_optimal},
                                 {"gap", fit.gap}});
  return members;
}

void write_predictions(const Settings& settings, const Predictions& predictions) {
  std::vector<CsvCell> cells{"line"};
  cells.insert(cells.end(), predictions.names.begin(), predictions.names.end());
  std::string text = csv_line(cells);
  for (Index row = 0; row < std::ssize(predictions.lines); ++row) {
    cells.assign(1, static_cast<double>(at(predictions.lines, row)));
    for (const Eigen::VectorXd& column : predictions.columns) {
      cells.emplace_back(column(row));
    }
    text += csv_line(cells);
  }
  write_file(settings.output, text);
}

void print_predictions(const Predictions& predictions) {
  std::vector<std::string> header = predictions.names;
  header.insert(header.begin(), "line");
  TextRows rows;
  for (Index row = 0; row < std::ssize(predictions.lines); ++row) {
    rows.push_back({std::to_string(at(predictions.lines, row))});
    for (const Eigen::VectorXd& column : predictions.columns) {
      rows.back().push_back(rounded(column(row)));
    }
  }
  fmt::print("\n");
  print_table(header, rows);
}

/// Puts out the result, by `print` or as the JSON `members`, and any predictions.
void deliver(const Settings& settings, Members members, const std::function<void()>& print,
             const Predictions& predictions) {
  if (!settings.output.empty()) {
    write_predictions(settings, predictions);
  }
  if (settings.output == "-") {
    return;
  }
  const bool shows_predictions = !settings.predict.empty() && settings.output.empty();
  if (!settings.json) {
    print();
    if (shows_predictions) {
      print_predictions(predictions);
    }
    return;
  }
  if (shows_predictions) {
    members.emplace_back("predictions", Json::object(predictions.names, predictions.columns));
    members.emplace_back("prediction_lines", predictions.lines);
  }
  print_json(Json::object(members));
}

void warn_about(const Problem& problem, const infolith::RegressionFit& fit) {
  if (!fit.constant_columns.empty()) {
    note("left out, because constant: {}", listed(problem.names(fit.constant_columns)));
  }
  if (!fit.duplicate_columns.empty()) {
    const infolith::DuplicateColumn first = fit.duplicate_columns.front();
    note("{} repeats {} (repeated columns in all: {})",
         in_quotes(at(problem.predictors, first.column).name),
         in_quotes(at(problem.predictors, first.original).name), fit.duplicate_columns.size());
  }
  if (fit.size_was_cut) {
    warn("the size was cut to {}, as nothing more can enter", fit.path.size());
  }
  if (fit.size_at_limit) {
    warn("the error was still falling at the greatest size tried; raise --max-size");
  }
}

double spread_of(const Eigen::VectorXd& values) {
  return Eigen::VectorXd(values.array() - values.mean()).stableNorm() /
         std::sqrt(static_cast<double>(values.size()));
}

void print_summary(const Settings& settings, const Problem& problem, Index response,
                   const infolith::RegressionFit& fit) {
  fmt::print("\nThe noise has a standard deviation of {:.4g}.", std::sqrt(fit.noise_variance));
  const double variance = std::pow(spread_of(problem.y.col(response)), 2);
  if (fit.validation_error && variance > 0 && settings.weights.empty()) {
    fmt::print(" Cross-validated R² is {:.3f}, a little high as it chose the model.",
               1 - *fit.validation_error / variance);
  }
  fmt::print("\nThe {:g}% intervals take these columns as given.\n", 100 * settings.confidence);
  if (fit.proven_optimal) {
    fmt::print("It is proven that no other choice of this size is better.\n");
  } else if (fit.gap) {
    fmt::print("The node budget ran out: another choice may be better by up to {:.3g} nats.\n",
               *fit.gap);
  }
}

void print_fit(const Settings& settings, const Problem& problem, Index response,
               const infolith::RegressionFit& fit) {
  const auto intervals = infolith::credible_intervals(fit, {settings.confidence});
  Eigen::VectorXd effects = intervals.value.cwiseAbs();
  for (Index rank = 0; rank < effects.size(); ++rank) {
    effects(rank) *= spread_of(problem.x.col(at(fit.support, rank)));
  }
  TextRows rows;
  for (const infolith::PathStep& step : fit.path) {
    for (const Index column : step.columns) {
      const Index rank =
          std::lower_bound(fit.support.begin(), fit.support.end(), column) - fit.support.begin();
      rows.push_back({at(problem.predictors, column).name, rounded(intervals.value(rank)),
                      rounded(intervals.lower(rank)), rounded(intervals.upper(rank)),
                      bar(effects(rank) / effects.maxCoeff())});
    }
  }
  rows.push_back({"(intercept)", rounded(fit.intercept), "", "", ""});
  fmt::print("{}{} from {} of {} predictors, on {} rows, in the order of entry\n\n",
             response > 0 ? "\n" : "", in_quotes(at(problem.responses, response)),
             fit.support.size(), problem.x.cols(), problem.x.rows());
  print_table({"column", "coefficient", "lower", "upper", "effect of one sd"}, rows);
  print_summary(settings, problem, response, fit);
}

Predictions predict(const Settings& settings, const Problem& problem,
                    const infolith::MultiResponseFit& fit) {
  const NewRows rows = read_new_rows(settings, problem, fit.support);
  Predictions predictions{rows.lines};
  for (Index response = 0; response < std::ssize(fit.responses); ++response) {
    const auto intervals = infolith::predictive_intervals(on_support(at(fit.responses, response)),
                                                          rows.x, {settings.confidence});
    const std::string& name = at(problem.responses, response);
    predictions.names.insert(predictions.names.end(), {name, name + " lower", name + " upper"});
    predictions.columns.insert(predictions.columns.end(),
                               {intervals.value, intervals.lower, intervals.upper});
  }
  return predictions;
}

}  // namespace

void report(const Settings& settings, const Problem& problem,
            const infolith::MultiResponseFit& fit) {
  warn_about(problem, fit.responses[0]);
  Members members = members_of(settings, problem, fit.responses[0]);
  Members others;
  for (std::size_t response = 1; response < fit.responses.size(); ++response) {
    others.emplace_back(problem.responses[response],
                        Json::object(members_of(settings, problem, fit.responses[response])));
  }
  if (!others.empty()) {
    members.emplace_back("more_responses", Json::object(others));
  }
  const auto print = [&] {
    for (Index response = 0; response < std::ssize(fit.responses); ++response) {
      print_fit(settings, problem, response, at(fit.responses, response));
    }
  };
  deliver(settings, members, print,
          settings.predict.empty() ? Predictions{} : predict(settings, problem, fit));
}

void report(const Settings& settings, const Problem& problem, const infolith::SpikeAndSlabFit& fit,
            const infolith::SparseModel& model) {
  if (!fit.converged) {
    warn("the fit had not converged after {} sweeps", fit.sweeps);
  }
  Members members = members_of(problem, model);
  members.emplace_back("inclusion_probabilities",
                       by_name(problem, fit.support, fit.inclusion_probabilities(fit.support)));
  members.emplace_back("noise_variance", fit.noise_variance);
  const auto print = [&] {
    TextRows rows;
    for (const Index column : model.support) {
      const double probability = fit.inclusion_probabilities(column);
      rows.push_back({at(problem.predictors, column).name, rounded(model.coefficients(column)),
                      fmt::format("{:.3f}", probability), bar(probability)});
    }
    rows.push_back({"(intercept)", rounded(model.intercept), "", ""});
    print_table({"column", "coefficient", "probability", ""}, rows);
    fmt::print("\nThese are mean-field probabilities, which tend to be too close to 0 or 1.\n");
  };
  Predictions predictions;
  if (!settings.predict.empty()) {
    const NewRows rows = read_new_rows(settings, problem, model.support);
    predictions = {rows.lines, {problem.responses[0]}, {on_support(model).predict(rows.x)}};
  }
  deliver(settings, members, print, predictions);
}

}  // namespace regression_program
