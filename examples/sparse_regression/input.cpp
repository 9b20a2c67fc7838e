#include <set>

#include "sparse_regression/command_line.hpp"

namespace regression_program {
namespace {

constexpr Index most_levels = 1000;
constexpr Index most_levels_sampled = 256;  // the largest group of support_posterior
constexpr Index most_cells = 250'000'000;

/// Of 200 correlated columns, four have an effect.
Table simulated_study(const TableOptions& options) {
  infolith::Rng rng{1};
  Eigen::MatrixXd values = Eigen::MatrixXd::NullaryExpr(120, 201, [&] { return rng.normal(); });
  std::vector<std::string> names{"y", "x1"};
  for (Index column = 2; column < values.cols(); ++column) {
    names.push_back(fmt::format("x{}", column));
    values.col(column) += 0.5 * values.col(column - 1);
  }
  values.col(0) +=
      3 * values.col(10) - 2 * values.col(50) + 1.5 * values.col(120) + values.col(170);
  note("no file was given, so y = 3 x10 - 2 x50 + 1.5 x120 + x170 + noise is simulated");
  return simulated_table(names, values, options);
}

/// A mistyped value would silently get an indicator of its own.
void warn_of_typing(const std::string& name, const Categories& categories) {
  if (categories.levels.size() > 2 && is_date(categories.levels.front())) {
    warn("{} holds dates, and each counts as a category; write days as numbers to fit a trend",
         in_quotes(name));
    return;
  }
  std::vector<Index> counts(categories.levels.size());
  for (const Index code : categories.codes) {
    ++at(counts, code);
  }
  std::set<std::string> seen;
  std::vector<std::string> doubtful;
  for (std::size_t level = 0; level < counts.size(); ++level) {
    if (!seen.insert(folded(categories.levels[level])).second || counts[level] == 1) {
      doubtful.push_back(categories.levels[level]);
    }
  }
  if (!doubtful.empty()) {
    warn(
        "in {}, these count as categories of their own, though each occurs once or is "
        "spelled much like another: {}",
        in_quotes(name), listed(doubtful));
  }
}

std::vector<Predictor> predictors_of(const Settings& settings, const Table& table,
                                     const std::vector<Index>& columns) {
  std::vector<Predictor> predictors;
  for (const Index column : columns) {
    const std::string& name = table.name(column);
    if (table.kind(column) != ColumnKind::text) {
      predictors.push_back({name, name, column});
      continue;
    }
    const Categories categories = table.categories(column);
    const std::vector<std::string>& levels = categories.levels;
    const Index most = settings.false_discovery_rate ? most_levels_sampled : most_levels;
    if (std::ssize(levels) > most) {
      fail("{} has {} different values, and a text column may have {}; pass it to --skip",
           in_quotes(name), levels.size(), most);
    }
    warn_of_typing(name, categories);
    // Without an intercept every value has its own coefficient. Two values need one indicator only,
    // and bounds are on the differences from the first.
    const infolith::RegressionOptions& options = settings.options;
    const bool against_first =
        (options.intercept || settings.family == Family::cox) && levels.size() > 1;
    const bool omits_first = against_first && (levels.size() == 2 || options.non_negative);
    for (std::size_t level = omits_first ? 1 : 0; level < levels.size(); ++level) {
      predictors.push_back({name + "=" + levels[level], name, column, levels[level],
                            against_first ? std::optional(levels[0]) : std::nullopt});
    }
  }
  std::set<std::string> seen;
  for (const Predictor& predictor : predictors) {
    if (!seen.insert(predictor.name).second) {
      fail("two predictors would be called {}; rename one column", in_quotes(predictor.name));
    }
  }
  return predictors;
}

std::vector<Index> all_columns_named(const Table& table, const std::vector<Index>& sources,
                                     const Names& names) {
  std::vector<Index> columns;
  for (const std::string& name : names) {
    const std::vector<Index> found = columns_named(table, sources, name);
    columns.insert(columns.end(), found.begin(), found.end());
  }
  return columns;
}

std::vector<Index> group_labels(const Settings& settings, const Table& table,
                                const std::vector<Index>& sources) {
  std::vector<Index> labels = sources;
  Index label = table.columns();
  for (const std::string& group : settings.groups) {
    for (std::size_t begin = 0, end = 0; begin <= group.size(); begin = end + 1) {
      end = std::min(group.find('+', begin), group.size());
      const std::string name = group.substr(begin, end - begin);
      for (const Index column : columns_named(table, sources, name)) {
        if (std::exchange(at(labels, column), label) >= table.columns()) {
          fail("--group names {} twice", in_quotes(name));
        }
      }
    }
    ++label;
  }
  return labels;
}

infolith::PriorPrecision prior_of(const Settings& settings, const Table& table,
                                  const std::vector<Index>& sources) {
  infolith::PriorPrecision prior;
  if (!settings.graph.file.empty()) {
    prior = infolith::graph_prior(std::ssize(sources), read_edges(settings, table, sources));
  } else if (settings.prior == "chain") {
    prior = infolith::chain_prior(std::ssize(sources));
  }
  return settings.prior_strength ? prior.with_strength(*settings.prior_strength) : prior;
}

infolith::RegressionOptions options_of(const Settings& settings, const Table& table,
                                       const std::vector<Index>& sources) {
  infolith::RegressionOptions options = settings.options;
  options.prior_precision = prior_of(settings, table, sources);
  options.forced = all_columns_named(table, sources, settings.forced);
  options.forbidden = all_columns_named(table, sources, settings.forbidden);
  options.groups = group_labels(settings, table, sources);
  if (!settings.weights.empty()) {
    options.weights = table.weights(table.column(settings.weights));
  }
  if (!settings.row_groups.empty()) {
    options.row_groups = table.classes(table.column(settings.row_groups)).codes;
  }
  options.progress = progress_bar();
  return options;
}

/// One such value, often a code for "missing", can hide its column's effect.
void warn_of_far_values(const Table& table, const Problem& problem) {
  for (Index column = 0; table.rows() >= 20 && column < problem.x.cols(); ++column) {
    Eigen::VectorXd values = problem.x.col(column);
    const double spread = spread_of(values);
    Index row = 0;
    (values.array() - values.mean()).abs().maxCoeff(&row);
    values(row) = values(row == 0 ? 1 : 0);
    if (const double rest = spread_of(values); rest > 0 && spread > 5 * rest) {
      warn("{}: this value lies so far from the column's others that it may hide their effect",
           table.place(row, at(problem.predictors, column).column));
      return;
    }
  }
}

}  // namespace

std::vector<Index> columns_named(const Table& table, const std::vector<Index>& sources,
                                 std::string_view name) {
  const auto [begin, end] = std::equal_range(sources.begin(), sources.end(), table.column(name));
  if (begin == end) {
    fail("{} is not among the predictors", in_quotes(name));
  }
  std::vector<Index> columns(begin, end);
  std::iota(columns.begin(), columns.end(), begin - sources.begin());
  return columns;
}

Eigen::MatrixXd values_of(const Table& table, const std::vector<Predictor>& predictors) {
  if (table.rows() * std::ssize(predictors) > most_cells) {
    fail(
        "{} rows of {} predictors exceed the limit of {} values; --skip the text columns that "
        "have many values",
        table.rows(), predictors.size(), most_cells);
  }
  Eigen::MatrixXd x(table.rows(), std::ssize(predictors));
  for (Index column = 0; column < x.cols(); ++column) {
    const Predictor& predictor = at(predictors, column);
    if (!predictor.level) {
      x.col(column) = table.numbers(predictor.column);
    }
    for (Index row = 0; predictor.level && row < x.rows(); ++row) {
      x(row, column) = table.text(row, predictor.column) == *predictor.level ? 1 : 0;
    }
  }
  return x;
}

Problem read_problem(const Settings& settings) {
  Table table =
      settings.table.file.empty() ? simulated_study(settings.table) : read_table(settings.table);
  std::vector<Index> responses{table.column(settings.response.empty() ? "y" : settings.response)};
  for (const std::string& name : settings.more_responses) {
    if (std::count(responses.begin(), responses.end(), table.column(name)) > 0) {
      fail("{} is named as a response twice", in_quotes(name));
    }
    responses.push_back(table.column(name));
  }
  std::vector<Index> needed = responses;
  for (const std::string& name :
       {settings.weights, settings.row_groups, settings.event, settings.offset, settings.strata}) {
    if (!name.empty()) {
      needed.push_back(table.column(name));
    }
  }
  const std::vector<Index> columns = table.complete(needed, table.variables(needed));
  if (columns.empty()) {
    fail("no column is left to explain {} with", in_quotes(table.name(responses[0])));
  }
  Problem problem;
  problem.predictors = predictors_of(settings, table, columns);
  problem.options = options_of(settings, table, mapped(problem.predictors, &Predictor::column));
  read_outcome(settings, table, responses, problem);
  problem.x = values_of(table, problem.predictors);
  for (Index column = 0; column < problem.x.cols(); ++column) {
    if (Predictor& predictor = at(problem.predictors, column); !predictor.level) {
      predictor.range = {problem.x.col(column).minCoeff(), problem.x.col(column).maxCoeff()};
    }
  }
  warn_of_far_values(table, problem);
  return problem;
}

}  // namespace regression_program
