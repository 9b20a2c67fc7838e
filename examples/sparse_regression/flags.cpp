#include <map>

#include "sparse_regression/command_line.hpp"

namespace regression_program {
namespace {

void add_model_flags(Flags& flags, Settings& settings) {
  flags.choice("--prior", settings.prior, {"identity", "chain"},
               "chain: neighbouring columns have like effects, as in a spectrum");
  flags.option("--graph", settings.graph,
               "A table of pairs of columns that have like effects, with an optional weight");
  flags.option("--prior-strength", settings.prior_strength,
               "The precision of a standardised coefficient; from the data by default", positive);
  flags.option("--noise-variance", settings.options.noise_variance, "From the data by default",
               positive);
  flags.option("--weights", settings.weights, "The column that holds each row's weight");
  flags.option("--force", settings.forced, "Columns that must be in the model");
  flags.option("--forbid", settings.forbidden, "Columns that must not");
  flags.option("--group", settings.groups, "Columns that enter together, as a+b+c");
  flags.flag("--spike-and-slab", settings.spike_and_slab,
             "Fit inclusion probabilities, and keep the --size likeliest or those above 0.5");
}

void add_tuning_flags(Flags& flags, Settings& settings) {
  infolith::RegressionOptions& options = settings.options;
  flags.option("--threshold", options.threshold, "The least gain in log evidence, for that rule");
  flags.option("--max-size", options.max_support_size, "The greatest size to try", at_least(0));
  flags.option("--folds", options.folds, "Of cross-validation", at_least(2));
  flags.option("--row-groups", settings.row_groups,
               "The column whose equal values are held out together");
  flags.option("--node-budget", options.node_budget, "Of the exact search", at_least(0));
}

void check_combinations(const Flags& flags, const Settings& settings) {
  if (settings.response.empty() && !settings.table.file.empty()) {
    fail("pass --response with the name of the column to explain");
  }
  if (!settings.graph.empty() && flags.given("--prior")) {
    fail("pass either --prior or --graph");
  }
  if (!settings.output.empty() && settings.predict.empty()) {
    fail("--output needs --predict");
  }
  if (flags.given("--threshold") && settings.options.size_rule != infolith::SizeRule::threshold) {
    fail("--threshold needs --rule threshold");
  }
  if (settings.options.node_budget && settings.options.search != infolith::Search::exact) {
    fail("--node-budget needs --search exact");
  }
  for (const char* flag : {"--more-responses", "--search", "--rule", "--max-size", "--folds",
                           "--row-groups", "--prior", "--graph", "--prior-strength", "--force",
                           "--forbid", "--group", "--confidence"}) {
    if (settings.spike_and_slab && flags.given(flag)) {
      fail("{} does not apply to --spike-and-slab", flag);
    }
  }
}

}  // namespace

Settings read_settings(int argc, char** argv) {
  using infolith::Search;
  using infolith::SizeRule;
  const std::map<std::string, Search> searches{
      {"greedy", Search::greedy}, {"swaps", Search::swaps}, {"exact", Search::exact}};
  const std::map<std::string, SizeRule> rules{{"least-error", SizeRule::least_error},
                                              {"one-standard-error", SizeRule::one_standard_error},
                                              {"evidence", SizeRule::evidence},
                                              {"threshold", SizeRule::threshold}};
  Settings settings;
  std::string search;
  std::string rule = "least-error";
  bool no_intercept = false;
  bool no_standardise = false;
  Flags flags(
      "Finds the few columns that explain another. A text column is one group of indicators.");
  flags.option("--response", settings.response, "The column to explain");
  flags.option("--more-responses", settings.more_responses, "Others, on the same support");
  flags.option("--size", settings.options.support_size,
               "How many columns or groups to use; from the data by default", at_least(0));
  flags.choice("--search", search, {"greedy", "swaps", "exact"},
               "By default swaps with --size, and greedy without");
  flags.choice("--rule", rule, {"least-error", "one-standard-error", "evidence", "threshold"},
               "How the size and the prior's strength are chosen");
  add_tuning_flags(flags, settings);
  add_model_flags(flags, settings);
  flags.flag("--no-intercept", no_intercept, "Fit through the origin");
  flags.flag("--no-standardise", no_standardise, "Put the prior on the coefficients as they are");
  flags.option("--confidence", settings.confidence, "Of the intervals", open_unit);
  flags.option("--predict", settings.predict, "A second table, whose rows get predictions");
  flags.option("--output", settings.output, "Write those predictions to this CSV file");
  flags.flag("--json", settings.json, "Print JSON");
  flags.table(settings.table);
  flags.parse(argc, argv);

  if (!search.empty()) {
    settings.options.search = searches.at(search);
  }
  settings.options.size_rule = rules.at(rule);
  settings.options.intercept = !no_intercept;
  settings.options.standardise = !no_standardise;
  check_combinations(flags, settings);
  return settings;
}

}  // namespace regression_program
