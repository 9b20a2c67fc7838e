// The report of a posterior over supports.

#include <set>

#include "sparse_regression/terms.hpp"

namespace regression_program {
namespace {

using infolith::SupportPosterior;

/// The forced columns, and then the discoveries; or for --spike-and-slab the --size likeliest
/// columns or groups, or those above one half. Ascending.
std::vector<Index> listed_columns(const Settings& settings, const Problem& problem,
                                  const SupportPosterior& posterior) {
  const std::vector<Index>& groups = problem.options.groups;
  const Eigen::VectorXd& probabilities = posterior.inclusion_probabilities;
  std::set<Index> kept;
  const auto keep = [&](const std::vector<Index>& columns) {
    for (const Index column : columns) {
      kept.insert(at(groups, column));
    }
  };
  keep(problem.options.forced);
  std::vector<Index> columns = indices_below(probabilities.size());
  if (settings.false_discovery_rate) {
    keep(posterior.discoveries(*settings.false_discovery_rate));
  } else {
    // Of columns that are all but certain, the one with the greater effect comes first.
    const auto merits = mapped(columns, [&](Index column) {
      return std::pair(std::min(probabilities(column), 1 - 1e-6),
                       std::abs(posterior.coefficients(column)) * spread_of(problem.x.col(column)));
    });
    std::vector<Index> ranked = columns;
    std::stable_sort(ranked.begin(), ranked.end(),
                     [&](Index left, Index right) { return at(merits, left) > at(merits, right); });
    const std::optional<Index>& size = settings.options.support_size;
    for (const Index column : ranked) {
      if (size ? std::ssize(kept) < *size : probabilities(column) > 0.5) {
        keep({column});
      }
    }
  }
  const std::set<Index> constant(posterior.constant_columns.begin(),
                                 posterior.constant_columns.end());
  const std::set<Index> forbidden(problem.options.forbidden.begin(),
                                  problem.options.forbidden.end());
  std::erase_if(columns, [&](Index column) {
    return !kept.contains(at(groups, column)) || constant.contains(column) ||
           forbidden.contains(column);
  });
  return columns;
}

/// The posterior mean on some columns, with the others at their means.
infolith::SparseModel restricted(const Problem& problem, const SupportPosterior& posterior,
                                 const std::vector<Index>& columns) {
  infolith::SparseModel model{columns, Eigen::VectorXd::Zero(problem.x.cols()),
                              posterior.intercept};
  model.coefficients(columns) = posterior.coefficients(columns);
  const Eigen::VectorXd rest = problem.x * (posterior.coefficients - model.coefficients);
  const Eigen::VectorXd& weights = problem.options.weights;
  if (problem.options.intercept) {
    model.intercept += weights.size() > 0 ? rest.dot(weights) / weights.sum() : rest.mean();
  }
  return model;
}

void warn_about(const Problem& problem, const SupportPosterior& posterior) {
  if (!posterior.constant_columns.empty()) {
    note("left out, because constant: {}", listed(problem.names(posterior.constant_columns)));
  }
  if (!posterior.converged) {
    warn("the chains still disagree, and a probability may be off by {:.2f}; raise --max-rounds",
         2 * posterior.standard_errors.maxCoeff());
  }
  if (posterior.size_at_limit) {
    warn("more columns matter than the greatest size allows; raise --max-size");
  }
  if (std::isfinite(posterior.noise_degrees_of_freedom)) {
    note("some rows lie far out, so the noise is taken to have heavy tails");
  }
}

Names names_in(const Problem& problem, const infolith::CredibleSet& set) {
  return problem.names(terms_of(problem.predictors, set.columns).columns);
}

void print_findings(const Settings& settings, const Problem& problem,
                    const SupportPosterior& posterior, const Terms& terms,
                    const infolith::RegressionIntervals& intervals) {
  TextRows rows;
  for (Index rank = 0; rank < std::ssize(terms.columns); ++rank) {
    const double probability = posterior.inclusion_probabilities(at(terms.columns, rank));
    rows.push_back({at(problem.predictors, at(terms.columns, rank)).name,
                    rounded(intervals.value(rank)), rounded(intervals.lower(rank)),
                    rounded(intervals.upper(rank)), fmt::format("{:.3f}", probability),
                    bar(probability)});
  }
  fmt::print("{} from {} predictors, on {} rows", in_quotes(problem.outcome.responses[0]),
             terms_of(problem.predictors, indices_below(problem.x.cols())).columns.size(),
             problem.x.rows());
  if (settings.false_discovery_rate) {
    fmt::print(". Of these columns, at most {:g}% are expected not to matter",
               100 * *settings.false_discovery_rate);
  }
  fmt::print("\n\n");
  print_table({"column", "coefficient", "lower", "upper", "probability", ""}, rows);
  fmt::print("\nThe {:g}% intervals allow for the choice of columns.\n", 100 * settings.confidence);
  print_meaning(problem.outcome);
  for (const infolith::CredibleSet& set : posterior.credible_sets) {
    if (problem.options.groups.at(static_cast<std::size_t>(set.columns.front())) !=
        problem.options.groups.at(static_cast<std::size_t>(set.columns.back()))) {
      fmt::print("With probability {:.3f}, at least one of these matters: {}\n", set.probability,
                 printable(listed(names_in(problem, set))));
    }
  }
  if (posterior.background_probability > 0.5) {
    fmt::print("Other columns probably have effects too, each too small to be seen alone.\n");
  }
  if (posterior.approximate) {
    fmt::print("For this family the probabilities rest on Laplace's approximation.\n");
  }
}

}  // namespace

void report(const Settings& settings, const Problem& problem, const SupportPosterior& posterior) {
  warn_about(problem, posterior);
  const infolith::SparseModel model =
      restricted(problem, posterior, listed_columns(settings, problem, posterior));
  const Terms terms = terms_of(problem.predictors, model.support);
  const auto intervals = credible_intervals(posterior, terms.combinations, {settings.confidence});
  Members members = members_of(
      problem, terms, model.intercept + model.coefficients(terms.baselines).sum(), intervals);
  const std::vector<Index> all =
      terms_of(problem.predictors, indices_below(problem.x.cols())).columns;
  const auto set_of = [&](const infolith::CredibleSet& set) {
    return Json::object({{"columns", names_in(problem, set)}, {"probability", set.probability}});
  };
  members.insert(members.end(),
                 {{"inclusion_probabilities",
                   Json::object(problem.names(all), posterior.inclusion_probabilities(all))},
                  {"credible_sets", mapped(posterior.credible_sets, set_of)},
                  {"converged", posterior.converged},
                  {"approximate", posterior.approximate},
                  {"noise_variance", posterior.noise_variance}});
  if (settings.false_discovery_rate) {
    const Terms found =
        terms_of(problem.predictors, posterior.discoveries(*settings.false_discovery_rate));
    members.emplace_back("discoveries", problem.names(found.columns));
  }
  std::vector<Plot> plots = plots_of(problem, posterior);
  plots.push_back(effects_plot(settings, problem, terms, intervals));
  Predictions predictions;
  if (!settings.predict.file.empty() && settings.false_discovery_rate) {
    predictions = predict(settings, problem, posterior);
  } else if (!settings.predict.file.empty()) {
    // The listed columns alone give a prediction, and no interval.
    const Index size = std::ssize(model.support);
    const infolith::RegressionFit plain{model, Eigen::MatrixXd::Zero(size, size),
                                        Eigen::VectorXd::Zero(size)};
    predictions = predict(settings, model_of(problem, {Fit{{plain}}}));
    predictions.names.resize(1);
    predictions.columns.resize(1);
  }
  add_plots(settings, problem, plots, members);
  deliver(
      settings, members, [&] { print_findings(settings, problem, posterior, terms, intervals); },
      predictions);
}

}  // namespace regression_program
