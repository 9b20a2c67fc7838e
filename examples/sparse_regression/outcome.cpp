// The response of each family, from the table's text or numbers.

#include <set>

#include "sparse_regression/command_line.hpp"

namespace regression_program {
namespace {

/// 1 where the class is `positive`, which becomes the last of them, and 0 elsewhere.
Eigen::VectorXd indicator_of(Categories& classes, const std::string& positive) {
  const std::vector<Index> found = matching_names(positive, classes.levels);
  if (found.empty()) {
    fail("--positive: {} does not occur; {}", in_quotes(positive),
         suggestion(positive, classes.levels));
  }
  std::swap(at(classes.levels, found[0]), classes.levels.back());
  return Eigen::VectorXd::NullaryExpr(std::ssize(classes.codes), [&](Index row) {
    return at(classes.codes, row) == found[0] ? 1.0 : 0.0;
  });
}

bool lies_within(const Eigen::VectorXd& values, double least, double most) {
  return values.minCoeff() >= least && values.maxCoeff() <= most;
}

bool is_whole(const Eigen::VectorXd& values) { return values.array().round().matrix() == values; }

/// Which value says that the event came is never guessed: "2" and "survived" both sort last.
Eigen::VectorXd read_events(const Settings& settings, const Table& table) {
  const Index column = table.column(settings.event);
  if (settings.positive.empty() && folded(settings.event).find("cens") != std::string::npos) {
    warn(
        "1 or yes in {} is taken to mean that the event came; if it means censored, pass the other "
        "value to --positive",
        in_quotes(settings.event));
  }
  if (settings.positive.empty() && table.holds_numbers(column)) {
    Eigen::VectorXd events = table.numbers(column);
    if (is_whole(events) && lies_within(events, 0, 1)) {
      return events;
    }
  }
  Categories classes = table.classes(column);
  if (!settings.positive.empty()) {
    Eigen::VectorXd events = indicator_of(classes, settings.positive);
    if (classes.levels.size() > 2) {
      warn("{} rows of {} are events; all of {} count as censored", events.sum(),
           in_quotes(classes.levels.back()),
           listed({classes.levels.data(), classes.levels.size() - 1}));
    }
    return events;
  }
  const Names words =
      mapped(classes.levels, [](const std::string& level) { return folded(level); });
  if (words != Names{"false", "true"} && words != Names{"no", "yes"}) {
    fail("{} holds {}; pass --positive with the value that means the event came",
         in_quotes(settings.event), listed(classes.levels));
  }
  return indicator_of(classes, Names(classes.levels).back());
}

/// Shares between 0 and 1 stay as they are. Anything else is classes.
Eigen::VectorXd read_classes(const Settings& settings, const Table& table, Index column,
                             Outcome& outcome) {
  const std::string name = in_quotes(table.name(column));
  if (table.holds_numbers(column) && !is_whole(table.numbers(column))) {
    if (!lies_within(table.numbers(column), 0, 1)) {
      fail("{} holds neither classes nor shares from 0 to 1, so it is not logistic", name);
    }
    return table.numbers(column);
  }
  Categories classes = table.classes(column);
  if (classes.levels.size() < 2) {
    fail("{} has only one class, {}", name, listed(classes.levels));
  }
  if (classes.levels.size() > 2) {
    if (!settings.family || !settings.positive.empty() || settings.samples_supports()) {
      fail(
          "{} holds the {} values {}; spell each class one way, and write NA where it is unknown. "
          "{}",
          name, classes.levels.size(), listed(classes.levels),
          settings.positive.empty() && !settings.samples_supports()
              ? "If they are all classes, pass --family logistic"
              : "--positive, --fdr and --spike-and-slab need two classes");
    }
    note("{} has the classes {}{}", name, listed(classes.levels),
         table.holds_numbers(column)
             ? "; if they count successes, give their share and pass the trials as --weights"
             : "");
    outcome.classes = classes.levels;
    return Eigen::VectorX<Index>::Map(classes.codes.data(), table.rows()).cast<double>();
  }
  Eigen::VectorXd y = indicator_of(
      classes, settings.positive.empty() ? Names(classes.levels).back() : settings.positive);
  outcome.classes = classes.levels;
  if (settings.positive.empty() && outcome.classes != Names{"0", "1"}) {
    note("the model is for the odds that {} is {}; --positive names the other", name,
         in_quotes(outcome.classes.back()));
  }
  return y;
}

void refuse_negatives(const Table& table, Index column, std::string_view what) {
  for (Index row = 0; row < table.rows(); ++row) {
    if (table.number(row, column) < 0) {
      fail("{}: {} cannot be negative", table.place(row, column), what);
    }
  }
}

void suggest_family(const std::string& name, const Eigen::VectorXd& y) {
  constexpr double greatest_count = 1000;  // larger whole numbers are mostly rounded measurements
  if (std::set(y.begin(), y.end()).size() == 2) {
    note("{} has two values, and a line is fitted to it; --family logistic gives probabilities",
         in_quotes(name));
  } else if (is_whole(y) && lies_within(y, 0, greatest_count) && y.minCoeff() < y.maxCoeff()) {
    note("{} looks like counts, and a line is fitted to it; --family poisson models counts",
         in_quotes(name));
  }
}

/// An exposure is often given where its logarithm belongs.
Eigen::VectorXd read_offsets(const Table& table, Index column) {
  constexpr double greatest = 700;  // whose exponential is still a number
  Eigen::VectorXd offsets = table.numbers(column);
  if (Index row = 0; offsets.maxCoeff(&row) > greatest) {
    fail("{}: {} is too large for an offset, which is the logarithm of an exposure",
         table.place(row, column), offsets[row]);
  }
  const std::string name = folded(table.name(column));
  const double range = offsets.maxCoeff() - offsets.minCoeff();
  const bool is_named_so = name.find("log") != name.npos || name.starts_with("ln");
  if (range > 10 || (range > 0 && offsets.minCoeff() > 0 && !is_named_so)) {
    warn(
        "{} is taken as the logarithm of an exposure, so the rates differ up to {:.3g}-fold; if it "
        "is the exposure itself, give its logarithm",
        in_quotes(table.name(column)), std::exp(range));
  }
  return offsets;
}

double median_weight(const Eigen::VectorXd& weights) {
  std::vector<double> used(weights.begin(), weights.end());
  std::erase(used, 0.0);
  std::sort(used.begin(), used.end());
  return used.empty() ? 1 : used[used.size() / 2];
}

}  // namespace

void read_outcome(const Settings& settings, const Table& table, const std::vector<Index>& responses,
                  Problem& problem) {
  const Index column = responses.front();
  const bool is_text = !table.holds_numbers(column) && responses.size() == 1;
  Outcome& outcome = problem.outcome = {
      .family = settings.family.value_or(is_text ? Family::logistic : Family::gaussian),
      .responses = table.names(responses),
      .weights = settings.weights,
      .typical_weight = median_weight(problem.options.weights),
      .offset = settings.offset,
      .strata = settings.strata};
  if (outcome.family == Family::gaussian &&
      (!settings.offset.empty() || !settings.positive.empty())) {
    fail("--offset needs --family poisson or logistic, and --positive needs classes or --event");
  }
  if (outcome.family != Family::gaussian && (responses.size() > 1 || settings.least_squares)) {
    fail("--more-responses and --least-squares are for measurements, and not for --family {}",
         name_of(outcome.family));
  }
  for (Index row = 0; outcome.family == Family::cox && row < table.rows(); ++row) {
    if (table.text(row, column).ends_with('+')) {
      fail("{}: a time takes no +; mark the row as censored in the column of --event",
           table.place(row, column));
    }
  }
  problem.y = outcome.family == Family::logistic
                  ? Eigen::MatrixXd(read_classes(settings, table, column, outcome))
                  : table.matrix(responses);
  if (outcome.family == Family::poisson) {
    refuse_negatives(table, column, "a count");
  } else if (outcome.family == Family::cox) {
    refuse_negatives(table, column, "a time");
    if (is_whole(problem.y.col(0)) && lies_within(problem.y.col(0), 1'011'900, 31'122'200)) {
      warn("{} may hold dates; a time is the span from a row's start",
           in_quotes(table.name(column)));
    }
    problem.event = read_events(settings, table);
  } else if (outcome.family == Family::gaussian && !settings.family) {
    suggest_family(outcome.responses.front(), problem.y.col(0));
  }
  if (!settings.offset.empty()) {
    problem.options.offsets = read_offsets(table, table.column(settings.offset));
  }
  if (!settings.strata.empty()) {
    Categories strata = table.classes(table.column(settings.strata));
    outcome.stratum_names = std::move(strata.levels);
    problem.options.strata = std::move(strata.codes);
  }
}

}  // namespace regression_program
