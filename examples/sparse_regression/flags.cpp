#include <map>

#include "sparse_regression/command_line.hpp"

namespace regression_program {
namespace {

/// In the order of `Family`.
const Names family_names{"gaussian", "logistic", "poisson", "cox"};

void add_model_flags(Flags& flags, Settings& settings) {
  flags.choice("--prior", settings.prior, {"identity", "chain"},
               "chain: neighbouring columns have like effects, as in a spectrum");
  flags.second_table(
      "--graph", settings.graph,
      "Pairs of columns that have like effects, under the names from, to and perhaps weight");
  flags.option("--prior-strength", settings.prior_strength,
               "The precision of a standardised coefficient; from the data by default", positive);
  flags.option("--noise-variance", settings.options.noise_variance, "From the data by default",
               positive);
  flags.option("--weights", settings.weights, "The column that holds each row's weight");
  flags.option("--force", settings.forced, "Columns that must be in the model");
  flags.option("--forbid", settings.forbidden, "Columns that must not");
  flags.option("--group", settings.groups, "Columns that enter together, as a+b+c");
  flags.flag("--non-negative", settings.options.non_negative, "No coefficient is below 0");
  flags.flag("--least-squares", settings.least_squares,
             "With --size: the columns of least squared error, with no prior");
}

void add_outcome_flags(Flags& flags, Settings& settings) {
  flags.option("--event", settings.event,
               "With --time: 1 if the event came then, and 0 if censored");
  flags.option("--positive", settings.positive,
               "The value of the response or the event that counts as 1");
  flags.option("--strata", settings.strata, "With --time: each value has its own baseline hazard");
  flags.option(
      "--offset", settings.offset,
      "A column that is added to the linear predictor, such as the logarithm of an exposure");
}

void add_posterior_flags(Flags& flags, Settings& settings) {
  flags.option("--fdr", settings.false_discovery_rate,
               "List the columns that matter, with at most this share expected to be false",
               open_unit);
  flags.flag("--spike-and-slab", settings.spike_and_slab,
             "Give inclusion probabilities, and keep the --size likeliest or those above 0.5");
  flags.option("--seed", settings.seed, "Of the chains for those two", at_least(0));
  flags.option("--max-rounds", settings.max_rounds, "Of each of those chains", at_least(1));
}

void add_prediction_flags(Flags& flags, Settings& settings, Names& survival_times) {
  flags.option("--confidence", settings.confidence, "Of the intervals", open_unit);
  flags.output("--save", settings.save, "Write the model to this JSON file");
  flags.input("--model", settings.model, "Predict with a saved model, and fit nothing");
  flags.second_table("--predict", settings.predict, "A second table, whose rows get predictions");
  flags.option("--survival-at", survival_times, "Also predict the chance of outliving these times");
  flags.output("--output", settings.output, "Write those predictions to this CSV file");
  flags.output(settings.json, settings.report);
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
  if (settings.response.empty() && !settings.table.file.empty() && settings.model.empty()) {
    fail("pass --response with the name of the column to explain");
  }
  if (!settings.graph.file.empty() && flags.given("--prior")) {
    fail("pass either --prior or --graph");
  }
  if (!settings.output.empty() && settings.predict.file.empty()) {
    fail("--output needs --predict");
  }
  if (flags.given("--threshold") && settings.options.size_rule != infolith::SizeRule::threshold) {
    fail("--threshold needs --rule threshold");
  }
  if (settings.options.node_budget && settings.options.search != infolith::Search::exact) {
    fail("--node-budget needs --search exact");
  }
  if (settings.least_squares && !settings.options.support_size) {
    fail("--least-squares needs --size");
  }
  if (!settings.survival_times.empty() && settings.predict.file.empty()) {
    fail("--survival-at needs --predict");
  }
  if (!settings.model.empty() && (settings.predict.file.empty() || !settings.table.file.empty())) {
    fail("--model takes the table to predict for as --predict FILE, and no other table");
  }
  const auto exclude = [&](const char* flag, const Names& others) {
    for (const std::string& other : others) {
      if (flags.given(flag) && flags.given(other)) {
        fail("{} does not apply to {}", other, flag);
      }
    }
  };
  const Names searching{"--more-responses", "--search",     "--rule",
                        "--folds",          "--row-groups", "--non-negative",
                        "--least-squares",  "--save",       "--survival-at"};
  exclude("--spike-and-slab", searching);
  exclude("--fdr", searching);
  exclude("--fdr", {"--size", "--spike-and-slab"});
  exclude("--least-squares",
          {"--prior", "--graph", "--prior-strength", "--rule", "--folds", "--non-negative"});
  exclude("--model", {"--response", "--more-responses", "--family", "--time",
                      "--event",    "--positive",       "--strata", "--offset",
                      "--size",     "--search",         "--rule",   "--weights",
                      "--force",    "--forbid",         "--group",  "--non-negative",
                      "--fdr",      "--spike-and-slab", "--save",   "--report"});
}

/// --time stands for --response, and implies the family.
void settle_survival(const std::string& time, Settings& settings) {
  if (time.empty() && settings.event.empty() && settings.strata.empty() &&
      settings.family != Family::cox) {
    return;
  }
  if (time.empty() == settings.response.empty() || settings.event.empty()) {
    fail("survival times need --time and --event, with the names of their columns");
  }
  if (settings.family.value_or(Family::cox) != Family::cox) {
    fail("--time, --event and --strata are for --family cox");
  }
  settings.family = Family::cox;
  settings.response += time;
}

}  // namespace

std::string name_of(Family family) { return at(family_names, static_cast<Index>(family)); }

std::optional<Family> family_named(const std::string& name) {
  const auto found =
      std::find(family_names.begin(), family_names.end(), name == "binomial" ? "logistic" : name);
  return found == family_names.end()
             ? std::nullopt
             : std::optional(static_cast<Family>(found - family_names.begin()));
}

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
  std::string family;
  std::string time;
  Names survival_times;
  std::string search;
  std::string rule = "least-error";
  bool no_intercept = false;
  bool no_standardise = false;
  Flags flags(
      "Finds the few columns that explain another. A text column is one group of indicators.");
  flags.option("--response", settings.response, "The column to explain");
  flags.option("--more-responses", settings.more_responses, "Others, on the same support");
  flags.choice("--family", family, {"gaussian", "logistic", "binomial", "poisson", "cox"},
               "The response is a measurement, classes (either name), a count or a survival time");
  flags.option("--time", time, "The column of survival times, in place of --response");
  add_outcome_flags(flags, settings);
  add_posterior_flags(flags, settings);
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
  add_prediction_flags(flags, settings, survival_times);
  flags.table(settings.table);
  flags.parse(argc, argv);

  if (!search.empty()) {
    settings.options.search = searches.at(search);
  }
  settings.family = family_named(family);
  if (settings.model.empty()) {
    settle_survival(time, settings);
  }
  for (const std::string& text : survival_times) {
    settings.survival_times.push_back(parse_number(text).value_or(-1));
    if (settings.survival_times.back() < 0) {
      fail("--survival-at takes times from 0 up, and {} is none", in_quotes(text));
    }
  }
  settings.options.size_rule = rules.at(rule);
  settings.options.intercept = !no_intercept;
  settings.options.standardise = !no_standardise;
  settings.table.keep.insert(settings.table.keep.end(), settings.forced.begin(),
                             settings.forced.end());
  check_combinations(flags, settings);
  if (!settings.model.empty() && std::count(argv, argv + argc, std::string_view("--for")) ==
                                     0) {  // the reader's flags have no other table
    settings.table.file = settings.predict.file;
    settings.predict = settings.table;
    settings.predict.is_second = true;
  }
  return settings;
}

}  // namespace regression_program
