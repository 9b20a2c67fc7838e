// The plots of a fit and of a posterior.

#include <map>

#include "sparse_regression/terms.hpp"

namespace regression_program {
namespace {

/// More would not have colours of their own.
constexpr Index most_series = 9;

double column_spread(const Problem& problem, Index column) {
  return spread_of(problem.x.col(column));
}

/// The lowest score at each size, over the priors that were tried.
Plot tuning_plot(const Fit& fit) {
  Series lowest{"score"};
  bool validated = false;
  for (const infolith::TuningCurve& curve : fit.tuning) {
    lowest.points.resize(
        std::max(lowest.points.size(), static_cast<std::size_t>(curve.scores.size())),
        {0, HUGE_VAL});
    validated |= !curve.standard_errors.isZero(0);
    for (Index size = 0; size < curve.scores.size(); ++size) {
      const double score = curve.scores(size);
      const double error = curve.standard_errors(size);
      if (PlotPoint& point = at(lowest.points, size); score < point.y) {
        point = {static_cast<double>(size), score, {{score - error, score + error}}};
      }
    }
  }
  Plot plot = validated
                  ? Plot{"validation", "Error on held-out rows",
                         "At each size, under the best prior. The band is one standard error.",
                         "size", "share of the error with no columns"}
                  : Plot{"validation", "Evidence by size",
                         "Lower is more probable, and 3 nats are odds of 20. The rows were not "
                         "cross-validated.",
                         "size", "-log probability, up to a constant"};
  if (fit.path.size() < lowest.points.size()) {
    const PlotPoint& chosen = lowest.points[fit.path.size()];
    plot.series = {lowest, {"chosen", Mark::dots, {{chosen.x, chosen.y}}}};
  }
  return plot;
}

Plot path_plot(const Problem& problem, const Fit& fit) {
  Plot plot{"path", "The path",
            "How the effects of the first columns change as others join. A line that jumps shares "
            "its effect with a similar column.",
            "size", "effect of one standard deviation"};
  const std::vector<Index> order = order_of(fit);
  for (Index rank = 0; rank < std::min(std::ssize(order), most_series); ++rank) {
    Series& line = plot.series.emplace_back(
        Series{at(problem.predictors, at(order, rank)).name, Mark::line, {{0, 0}}});
    const double spread = column_spread(problem, at(order, rank));
    for (const infolith::PathStep& step : fit.path) {
      const double effect = rank < step.coefficients.size() ? spread * step.coefficients(rank) : 0;
      line.points.push_back({static_cast<double>(line.points.size()), effect, {}, line.name});
    }
  }
  return plot;
}

}  // namespace

Plot effects_plot(const Settings& settings, const Problem& problem, const Terms& terms,
                  const infolith::RegressionIntervals& intervals) {
  Plot plot{"effects", "The greatest effects",
            fmt::format("With {:g}% intervals, which {}.", 100 * settings.confidence,
                        settings.samples_supports() ? "allow for the choice of columns"
                                                    : "take these columns as given"),
            "", "effect of one standard deviation"};
  const std::vector<double> spreads =
      mapped(terms.columns, [&](Index column) { return column_spread(problem, column); });
  const auto size = [&](Index rank) { return std::abs(at(spreads, rank) * intervals.value(rank)); };
  for (const Index rank : highest(indices_below(std::ssize(spreads)), size, most_ranked)) {
    const double spread = at(spreads, rank);
    plot.rank(at(problem.predictors, at(terms.columns, rank)).name, spread * intervals.value(rank),
              {{spread * intervals.lower(rank), spread * intervals.upper(rank)}});
  }
  return plot;
}

std::vector<Plot> plots_of(const Problem& problem, const Fit& fit) {
  return {path_plot(problem, fit), tuning_plot(fit)};
}

std::vector<Plot> plots_of(const Problem& problem, const infolith::SupportPosterior& posterior) {
  const Eigen::VectorXd& probabilities = posterior.inclusion_probabilities;
  const std::vector<Index> likeliest =
      highest(terms_of(problem.predictors, indices_below(probabilities.size())).columns,
              probabilities, most_points);
  Plot all{"inclusion",
           "Inclusion probabilities",
           "Columns of one colour form a credible set: at least one of them matters, with a "
           "probability of 95% or more.",
           "position among the predictors",
           "probability",
           {{"in no set", Mark::dots}}};
  std::map<Index, std::size_t> series_of;
  for (const infolith::CredibleSet& set : posterior.credible_sets) {
    const std::string& first =
        at(problem.predictors, highest(set.columns, probabilities).front()).name;
    if (std::ssize(all.series) <= most_series) {
      all.series.push_back({set.columns.size() > 1
                                ? fmt::format("{} and {} more", first, set.columns.size() - 1)
                                : first,
                            Mark::dots});
    } else {
      all.series.back().name = "further sets";
    }
    for (const Index column : set.columns) {
      series_of[column] = all.series.size() - 1;
    }
  }
  Plot leaders{"likeliest", "The likeliest columns", "With two Monte Carlo errors to either side.",
               "", "probability"};
  for (const Index column : likeliest) {
    const std::string& name = at(problem.predictors, column).name;
    const double probability = probabilities(column);
    const double margin = 2 * posterior.standard_errors(column);
    all.series[series_of[column]].points.push_back(
        {static_cast<double>(column + 1), probability, {}, name});
    if (probability >= 0.02) {
      leaders.rank(name, probability,
                   {{std::max(probability - margin, 0.0), std::min(probability + margin, 1.0)}});
    }
  }
  return {all, leaders};
}

}  // namespace regression_program
