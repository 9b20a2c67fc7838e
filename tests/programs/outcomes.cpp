#include <map>

#include "programs/process.hpp"

namespace outcome_program_tests {

using namespace infolith::test;
using Names = std::vector<std::string>;

/// Of 20 rows with each dose, 5 and 15 are cured. The visits have means of 2 and 6 in a week.
std::string trial() {
  std::string text = "dose,cured,visits,log_weeks,days,died,ward,kind\n";
  for (int row = 0; row < 40; ++row) {
    const int dose = row % 2;
    const bool cured = (row / 2 % 4 == 0) != (dose == 1);
    text += std::to_string(dose) +
            (cured          ? ",Yes,"
             : row % 3 == 0 ? ",no,"
                            : ",No,") +
            std::to_string((2 + 4 * dose + row / 2 % 2 * 2 - 1) * 2) + ",0.6931471805599453," +
            std::to_string(1 + row * 7 % 10 + 6 * dose) + (row % 5 == 0 ? ",1," : ",2,") +
            (row / 2 % 2 == 0 ? "east," : "west,") +
            (cured          ? "a\n"
             : row % 3 == 0 ? "b\n"
                            : "c\n");
  }
  return scratch_file("trial.csv", text);
}

/// On the dose alone, under a flat prior.
ProgramRun fit_trial(Names flags) {
  flags.insert(flags.end(),
               {"--force", "dose", "--size", "1", "--prior-strength", "1e-9", "--json"});
  flags.insert(flags.begin(), trial());
  return run_program("sparse_regression", flags);
}

double dose_of(const ProgramRun& run) { return run.json()["coefficients"]["dose"].get<double>(); }

TEST_CASE("sparse_regression fits classes, counts and survival times") {
  const ProgramRun cured = fit_trial({"--response", "cured"});
  CHECK_THAT(dose_of(cured), WithinRel(std::log(9.0), 1e-7));
  CHECK_THAT(cured.messages, mentions("is 'Yes'"));
  CHECK_THAT(dose_of(fit_trial({"--response", "cured", "--positive", "no"})),
             WithinRel(-std::log(9.0), 1e-7));
  const auto visits =
      fit_trial({"--response", "visits", "--family", "poisson", "--offset", "log_weeks"}).json();
  CHECK_THAT(visits["coefficients"]["dose"].get<double>(), WithinRel(std::log(3.0), 1e-7));
  CHECK_THAT(visits["intercept"].get<double>(), WithinRel(std::log(2.0), 1e-7));
  CHECK(dose_of(fit_trial({"--time", "days", "--event", "died", "--positive", "2"})) < 0);
  CHECK(dose_of(fit_trial(
            {"--time", "days", "--event", "died", "--positive", "2", "--non-negative"})) == 0);
  CHECK(fit_trial({"--response", "kind", "--family", "logistic"}).json()["more_responses"].size() ==
        2);
}

TEST_CASE("sparse_regression names the family that a response seems to need, and what is wrong") {
  CHECK_THAT(fit_trial({"--response", "died"}).messages, mentions("--family logistic"));
  CHECK_THAT(fit_trial({"--response", "visits"}).messages, mentions("--family poisson"));
  CHECK_THAT(fit_trial({"--response", "visits", "--family", "gaussian"}).messages,
             !mentions("--family"));
  CHECK_THAT(fit_trial({"--response", "kind"}).messages, mentions("3 values"));
  CHECK_THAT(fit_trial({"--time", "days", "--event", "died"}).messages, mentions("--positive"));
  CHECK_THAT(fit_trial({"--time", "days"}).messages, mentions("--event"));
  const std::string negative = scratch_file("negative.csv", "x,y\n3,1\n1,-2\n2,3\n");
  CHECK_THAT(run_program("sparse_regression", {negative, "--response", "y", "--family", "poisson"})
                 .messages,
             mentions("line 3") && mentions("negative"));
}

TEST_CASE("sparse_regression tells how it took the special columns of a survival table") {
  const auto fit = [](const std::string& last, Names flags) {
    const std::string file =
        scratch_file("survival.csv",
                     "dose,days,censored,site,years\n1,5,dead,York,1\n2,3,dead,Hull,2\n"
                     "0,9,alive,York,3\n3,2,dead,York,1\n1,7,dead,Hull,2\n" +
                         last);
    flags.insert(flags.begin(), {file, "--force", "dose", "--size", "1", "--json"});
    return run_program("sparse_regression", flags);
  };
  const Names cox{"--time",     "days", "--event",  "censored",
                  "--positive", "dead", "--strata", "site"};
  CHECK(dose_of(fit("2,8,dead,york,4\n", cox)) == dose_of(fit("2,8,dead,York,4\n", cox)));
  CHECK_THAT(fit("2,8,died,York,4\n", cox).messages, mentions("'died' count as censored"));
  CHECK_THAT(fit("2,8,?,York,4\n", cox).messages, mentions("write NA"));
  CHECK_THAT(fit("2,8+,dead,York,4\n", cox).messages, mentions("takes no +"));
  CHECK_THAT(fit("2,8.4.2019,dead,York,4\n", cox).messages, mentions("is a date"));
  CHECK_THAT(fit("", {"--time", "days", "--event", "censored"}).messages,
             mentions("if it means censored"));
  CHECK_THAT(fit("", {"--response", "days", "--family", "poisson", "--offset", "years"}).messages,
             mentions("give its logarithm"));
}

TEST_CASE("A saved model predicts as the fit did, with no table to fit") {
  const Names flags =
      GENERATE(Names{"--response", "days", "--more-responses", "visits"},
               Names{"--response", "cured"}, Names{"--response", "kind", "--family", "logistic"},
               Names{"--response", "visits", "--family", "poisson", "--offset", "log_weeks"},
               Names{"--time", "days", "--event", "died", "--positive", "2", "--strata", "ward",
                     "--survival-at", "7"});
  const std::string next = scratch_file("next.csv", "Ward;log weeks;DOSE\nwest;0;1\neast;1,5;0\n");
  const std::string model = scratch_file("model.json");
  Names saving = flags;
  saving.insert(saving.end(), {"--save", model, "--predict", next});
  const auto expected = fit_trial(saving).json()["predictions"];
  Names loading{"--model", model, "--predict", next, "--json"};
  if (flags.front() == "--time") {
    loading.insert(loading.end(), {"--survival-at", "7"});
  }
  CHECK(expected.size() >= 3);
  CHECK(run_program("sparse_regression", loading).json()["predictions"] == expected);
}

TEST_CASE("A model of format 1 keeps opening, and a damaged or newer one is named as such") {
  const std::string sample = file_text(INFOLITH_TEST_DATA "/programs/format_1.json");
  const auto predict_with = [](const std::string& text) {
    return run_program("sparse_regression", {"--model", scratch_file("model.json", text), "--json",
                                             "--predict", scratch_file("next.csv", "dose\n1\n")});
  };
  const auto found = predict_with(sample).json()["predictions"];
  CHECK_THAT(found["cured"][0].get<double>(), WithinRel(0.75, 1e-7));
  const double odds = 3 * std::exp(1.959964 * std::sqrt(1 / 15.0 + 1 / 5.0));
  CHECK_THAT(found["cured upper"][0].get<double>(), WithinRel(odds / (1 + odds), 1e-6));
  const auto changed = [&](const std::string& pointer, const nlohmann::json& value) {
    auto file = nlohmann::json::parse(sample);
    file[nlohmann::json::json_pointer(pointer)] = value;
    return predict_with(file.dump()).messages;
  };
  CHECK_THAT(changed("/format", 2), mentions("newer"));
  CHECK_THAT(changed("/fits/0/covariance/1", 1), mentions("damaged") && mentions("covariance"));
  CHECK_THAT(changed("/fits", nlohmann::json::array()), mentions("damaged"));
  CHECK_THAT(changed("/predictors/0/name", 3), mentions("damaged"));
  CHECK_THAT(predict_with(sample.substr(0, sample.size() / 2)).messages, mentions("damaged"));
  CHECK_THAT(fit_trial({"--response", "cured", "--save", "/no/such/folder/model.json"}).messages,
             mentions("cannot write"));
}

TEST_CASE("Under a flat prior, the fits of public tables are those of R's glm and coxph") {
  const auto heart = shared_path("data/heart.csv");
  const auto absence = shared_path("data/absence.csv");
  const auto lung = shared_path("data/lung.csv");
  const auto reference = shared_path("reference/outcomes.csv");
  if (!heart || !absence || !lung || !reference) {
    return;
  }
  const auto fit = [](Names flags) {
    flags.insert(flags.end(), {"--prior-strength", "1e-9", "--json"});
    return run_program("sparse_regression", flags).json();
  };
  const std::map<char, nlohmann::json> fits{
      {'h', fit({*heart, "--response", "chd", "--family", "logistic", "--size", "4", "--force",
                 "tobacco", "ldl", "famhist", "age"})},
      {'a', fit({*absence, "--response", "Days", "--family", "poisson", "--size", "4"})},
      {'l', fit({*lung, "--time", "time", "--event", "status", "--size", "3", "--drop-missing-rows",
                 "--skip", "ph.karno", "pat.karno", "meal.cal", "wt.loss"})}};
  std::istringstream lines(file_text(*reference));
  std::string table;
  std::getline(lines, table);
  for (std::string model, term, value;
       std::getline(lines, table, ',') && std::getline(lines, model, ',') &&
       std::getline(lines, term, ',') && std::getline(lines, value);) {
    const nlohmann::json& own = fits.at(table[0]);
    const bool is_likelihood = term.starts_with("log ");
    const double found = is_likelihood         ? own["log_likelihood"]
                         : term == "intercept" ? own[term]
                                               : own["coefficients"][term];
    CAPTURE(table, term);
    CHECK_THAT(found, WithinAbs(std::stod(value), is_likelihood ? 1e-4 : 1e-6));
  }
}

}  // namespace outcome_program_tests
