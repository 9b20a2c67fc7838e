#include "sparse_regression/terms.hpp"

namespace regression_program {
namespace {

void write_predictions(const Settings& settings, const Predictions& predictions) {
  std::vector<CsvCell> cells{"line"};
  cells.insert(cells.end(), predictions.names.begin(), predictions.names.end());
  std::string text = csv_line(cells);
  for (Index row = 0; row < std::ssize(predictions.lines); ++row) {
    cells.assign(1, static_cast<double>(at(predictions.lines, row)));
    for (const Eigen::VectorXd& column : predictions.columns) {
      cells.push_back(std::isnan(column(row)) ? CsvCell{""} : CsvCell{column(row)});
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
      rows.back().push_back(std::isnan(column(row)) ? "" : rounded(column(row)));
    }
  }
  print_table(header, rows);
}

}  // namespace

Terms terms_of(const std::vector<Predictor>& predictors, const std::vector<Index>& columns) {
  Terms terms;
  std::vector<Eigen::Triplet<double, Index>> entries;
  for (const Index column : columns) {
    if (at(predictors, column).is_baseline()) {
      terms.baselines.push_back(column);
      continue;
    }
    entries.emplace_back(std::ssize(terms.columns), column, 1);
    if (!terms.baselines.empty() &&
        at(predictors, terms.baselines.back()).source == at(predictors, column).source) {
      entries.emplace_back(std::ssize(terms.columns), terms.baselines.back(), -1);
    }
    terms.columns.push_back(column);
  }
  terms.combinations.resize(std::ssize(terms.columns), std::ssize(predictors));
  for (const auto& entry : entries) {
    terms.combinations.insert(entry.row(), entry.col()) = entry.value();
  }
  return terms;
}

std::string rounded(double value) {
  const double size = std::abs(value);
  return size >= 1e4 && size < 1e15 ? fmt::format("{:.1f}", value) : fmt::format("{:.5g}", value);
}

Members members_of(const Problem& problem, const Terms& terms, double intercept,
                   const infolith::RegressionIntervals& intervals) {
  const Names names = problem.names(terms.columns);
  Members members{{"support", names},
                  {"coefficients", Json::object(names, intervals.value)},
                  {"intercept", intercept},
                  {"lower", Json::object(names, intervals.lower)},
                  {"upper", Json::object(names, intervals.upper)},
                  {"family", name_of(problem.outcome.family)}};
  if (!problem.outcome.classes.empty()) {
    members.emplace_back("classes", problem.outcome.classes);
  }
  return members;
}

void print_meaning(const Outcome& outcome) {
  if (outcome.has_classes()) {
    fmt::print(
        "A coefficient is the change in this class's log probability, less the classes' mean.\n");
  } else if (outcome.family != Family::gaussian) {
    fmt::print("A coefficient is the logarithm of {} for one unit more.\n",
               outcome.family == Family::logistic  ? "an odds ratio"
               : outcome.family == Family::poisson ? "a rate ratio"
                                                   : "a hazard ratio");
  }
}

void add_plots(const Settings& settings, const Problem& problem, const std::vector<Plot>& plots,
               Members& members) {
  write_report(settings.report, "What explains " + in_quotes(problem.outcome.fit_names().front()),
               plots);
  members.emplace_back("plots", json_of(plots));
}

void deliver(const Settings& settings, Members members, const std::function<void()>& print,
             const Predictions& predictions) {
  if (!settings.output.empty()) {
    write_predictions(settings, predictions);
  }
  if (settings.output == "-") {
    return;
  }
  const bool shows_predictions = !settings.predict.file.empty() && settings.output.empty();
  if (!settings.json) {
    print();
    if (shows_predictions) {
      fmt::print("\n");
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

}  // namespace regression_program
