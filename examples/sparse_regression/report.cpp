// The report of a fit on one support.

#include "sparse_regression/terms.hpp"

namespace regression_program {
namespace {

/// Only bounds cut an interval short, and a fit within bounds has no indicator for a baseline.
infolith::RegressionIntervals intervals_of(const Settings& settings, const Terms& terms,
                                           const Fit& fit) {
  return terms.baselines.empty()
             ? credible_intervals(fit, {settings.confidence})
             : credible_intervals(fit, terms.combinations, {settings.confidence});
}

double intercept_of(const Terms& terms, const infolith::SparseModel& model) {
  return model.intercept + model.coefficients(terms.baselines).sum();
}

Members members_of(const Settings& settings, const Problem& problem, const Fit& fit) {
  const Terms terms = terms_of(problem.predictors, fit.support);
  const Eigen::VectorXd unshrunk = terms.combinations * fit.unshrunk.coefficients;
  Members members =
      members_of(problem, terms, intercept_of(terms, fit), intervals_of(settings, terms, fit));
  members.insert(members.end(),
                 {{"order", problem.names(terms_of(problem.predictors, order_of(fit)).columns)},
                  {"unshrunk_coefficients", Json::object(problem.names(terms.columns), unshrunk)},
                  {"unshrunk_intercept", intercept_of(terms, fit.unshrunk)},
                  {"noise_variance", fit.noise_variance},
                  {"prior_strength", fit.prior_strength},
                  {"validation_error", fit.validation_error},
                  {"proven_optimal", fit.proven_optimal},
                  {"gap", fit.gap}});
  if (problem.outcome.family != Family::gaussian) {
    members.insert(members.end(),
                   {{"log_likelihood", fit.log_likelihood}, {"separated", fit.separated}});
  }
  return members;
}

void warn_about(const Problem& problem, const Fit& fit) {
  if (!fit.constant_columns.empty()) {
    note("left out, because constant: {}", listed(problem.names(fit.constant_columns)));
  }
  if (!fit.duplicate_columns.empty()) {
    const infolith::DuplicateColumn first = fit.duplicate_columns.front();
    note("{} repeats {} (repeated columns in all: {})",
         in_quotes(at(problem.predictors, first.column).name),
         in_quotes(at(problem.predictors, first.original).name), fit.duplicate_columns.size());
  }
  if (fit.separated) {
    warn(
        "these columns separate the outcomes perfectly, so only the prior keeps the coefficients "
        "finite");
  }
  if (fit.size_was_cut) {
    warn("the size was cut to {}, as nothing more can enter", fit.path.size());
  }
  if (fit.size_at_limit) {
    warn("the error was still falling at the greatest size tried; raise --max-size");
  }
}

void print_summary(const Settings& settings, const Problem& problem, Index response,
                   const Fit& fit) {
  const Family family = problem.outcome.family;
  fmt::print("\n");
  if (family == Family::gaussian) {
    fmt::print("The noise has a standard deviation of {:.4g}{}.", std::sqrt(fit.noise_variance),
               settings.weights.empty() ? "" : " in a row of weight 1");
    const double variance = std::pow(spread_of(problem.y.col(response)), 2);
    if (fit.validation_error && variance > 0 && settings.weights.empty()) {
      fmt::print(" Cross-validated R² is {:.3f}, a little high as it chose the model.",
                 1 - *fit.validation_error / variance);
    }
    fmt::print("\n");
  } else if (family == Family::poisson) {
    fmt::print("The variance of a count is {:.3g} times its mean.\n", fit.noise_variance);
  }
  print_meaning(problem.outcome);
  fmt::print(
      "The {:g}% intervals take these columns as given. To learn how surely each matters, pass "
      "--fdr 0.1.\n",
      100 * settings.confidence);
  if (fit.proven_optimal && settings.least_squares) {
    fmt::print("It is proven that no other choice of this size has less squared error.\n");
  } else if (fit.proven_optimal) {
    fmt::print(
        "It is proven that no other choice of this size is more probable under this prior and "
        "noise.\n"
        "One may have less squared error; --least-squares finds that.\n");
  } else if (fit.gap) {
    fmt::print(
        "The node budget ran out: another choice may be more probable by up to {:.3g} nats.\n",
        *fit.gap);
  } else if (settings.options.search == infolith::Search::exact) {
    fmt::print("The node budget ran out: another choice may have less squared error.\n");
  }
}

void print_fit(const Settings& settings, const Problem& problem, Index response, const Fit& fit) {
  const Terms terms = terms_of(problem.predictors, fit.support);
  const auto intervals = intervals_of(settings, terms, fit);
  Eigen::VectorXd effects = intervals.value.cwiseAbs();
  for (Index rank = 0; rank < effects.size(); ++rank) {
    effects(rank) *= spread_of(problem.x.col(at(terms.columns, rank)));
  }
  TextRows rows;
  for (const Index column : terms_of(problem.predictors, order_of(fit)).columns) {
    const Index rank = std::lower_bound(terms.columns.begin(), terms.columns.end(), column) -
                       terms.columns.begin();
    rows.push_back({at(problem.predictors, column).name, rounded(intervals.value(rank)),
                    rounded(intervals.lower(rank)), rounded(intervals.upper(rank)),
                    bar(effects(rank) / effects.maxCoeff())});
  }
  if (problem.outcome.family != Family::cox) {
    rows.push_back({"(intercept)", rounded(intercept_of(terms, fit)), "", "", ""});
  }
  const Names names = problem.outcome.fit_names();
  fmt::print("{}{} from {} of {} predictors, on {} rows, in the order of entry\n\n",
             response > 0 ? "\n" : "", in_quotes(at(names, response)), terms.columns.size(),
             terms_of(problem.predictors, indices_below(problem.x.cols())).columns.size(),
             problem.x.rows());
  print_table({"column", "coefficient", "lower", "upper", "effect of one sd"}, rows);
  print_summary(settings, problem, response, fit);
}

}  // namespace

double spread_of(const Eigen::VectorXd& values) {
  return Eigen::VectorXd(values.array() - values.mean()).stableNorm() /
         std::sqrt(static_cast<double>(values.size()));
}

std::vector<Index> order_of(const infolith::RegressionFit& fit) {
  std::vector<Index> order;
  for (const infolith::PathStep& step : fit.path) {
    order.insert(order.end(), step.columns.begin(), step.columns.end());
  }
  return order;
}

void report(const Settings& settings, const Problem& problem, const std::vector<Fit>& fits) {
  warn_about(problem, fits[0]);
  Members members = members_of(settings, problem, fits[0]);
  const Names names = problem.outcome.fit_names();
  Members others;
  for (std::size_t response = 1; response < fits.size(); ++response) {
    others.emplace_back(names[response],
                        Json::object(members_of(settings, problem, fits[response])));
  }
  if (!others.empty()) {
    members.emplace_back("more_responses", Json::object(others));
  }
  const Terms terms = terms_of(problem.predictors, fits[0].support);
  std::vector<Plot> plots = plots_of(problem, fits[0]);
  plots.insert(plots.begin(),
               effects_plot(settings, problem, terms, intervals_of(settings, terms, fits[0])));
  const auto print = [&] {
    for (Index response = 0; response < std::ssize(fits); ++response) {
      print_fit(settings, problem, response, at(fits, response));
    }
  };
  const Model model = model_of(problem, fits);
  // The new rows may be refused, so no file is written before they are read.
  const Predictions predictions =
      settings.predict.file.empty() ? Predictions{} : predict(settings, model);
  add_plots(settings, problem, plots, members);
  if (!settings.save.empty()) {
    save_model(settings.save, model);
  }
  deliver(settings, members, print, predictions);
}

void report(const Settings& settings, const Model& model) {
  const auto print = [&] {
    fmt::print("{} by the {} model in {}\n", printable(listed(model.outcome.responses)),
               name_of(model.outcome.family), printable(settings.model));
  };
  deliver(settings, {{"family", name_of(model.outcome.family)}}, print, predict(settings, model));
}

}  // namespace regression_program
