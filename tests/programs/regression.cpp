#include "programs/process.hpp"

namespace regression_program_tests {

using namespace infolith::test;
using Names = std::vector<std::string>;

/// price = 10 + 2 size + 5 (west) - 3 (north), exactly, and cost = 1 - age.
std::string houses() {
  std::string text = "size,age,side,flat,w,street,price,cost\n";
  const Names sides{"east", "north", "west"};
  for (int row = 0; row < 30; ++row) {
    const int size = row * 7 % 11;
    const int age = row * row % 13;
    const int side = row % 3;
    const int price = 10 + 2 * size + (side == 2 ? 5 : -3 * side);
    text += std::to_string(size) + "," + std::to_string(age) + "," +
            sides.at(static_cast<std::size_t>(side)) + ",1," + std::to_string(1 + row % 2) + "," +
            std::to_string(row % 5) + "," + std::to_string(price) + "," + std::to_string(1 - age) +
            "\n";
  }
  return scratch_file("houses.csv", text);
}

ProgramRun explain_price(Names flags) {
  flags.insert(flags.begin(), {houses(), "--response", "price", "--json"});
  return run_program("sparse_regression", flags);
}

TEST_CASE("sparse_regression finds the effects of its simulated table") {
  const auto fit = run_program("sparse_regression", {"--json"}).json();
  CHECK(fit["support"] == Names{"x10", "x50", "x120", "x170"});
  CHECK((fit["lower"]["x10"] < 3 && fit["upper"]["x10"] > 3));
  const auto slab =
      run_program("sparse_regression", {"--json", "--spike-and-slab", "--size", "2"}).json();
  CHECK(slab["support"] == Names{"x10", "x50"});
  CHECK(slab["inclusion_probabilities"]["x170"] > 0.99);
  CHECK_THAT(run_program("sparse_regression", {"--size", "2", "--search", "exact"}).output,
             mentions("proven"));
}

TEST_CASE("sparse_regression takes a text column as one group, and predicts for a second file") {
  const std::string next = scratch_file("next.csv", "Side;size\nwest;1,5\neast;4\n");
  const ProgramRun run =
      explain_price({"--size", "2", "--weights", "w", "--row-groups", "street", "--predict", next});
  const auto fit = run.json();
  CHECK(fit["support"] == Names{"size", "side=north", "side=west"});
  CHECK_THAT(fit["coefficients"]["side=west"].get<double>(), WithinAbs(5, 1e-6));
  CHECK_THAT(fit["intercept"].get<double>(), WithinAbs(10, 1e-6));
  CHECK_THAT(fit["predictions"]["price"][0].get<double>(), WithinAbs(18, 1e-6));
  CHECK_THAT(run.messages, mentions("constant: 'flat'"));
  CHECK_THAT(explain_price({"--predict", next, "--output", "-"}).output, mentions("price lower"));
  const ProgramRun unseen = explain_price(
      {"--size", "2", "--predict", scratch_file("unseen.csv", "side,size\nsouth,1\neast,1\n")});
  CHECK(unseen.json()["predictions"]["price"][0].is_null());
  CHECK_THAT(unseen.json()["predictions"]["price"][1].get<double>(), WithinAbs(12, 1e-6));
  CHECK_THAT(unseen.messages, mentions("line 2") && mentions("'south'"));
}

TEST_CASE("sparse_regression passes constraints, priors and further responses on") {
  CHECK(explain_price({"--size", "2", "--force", "age", "--forbid", "side"}).json()["order"] ==
        Names{"age", "size"});
  CHECK(explain_price({"--size", "2", "--group", "size+w"}).json()["support"].size() == 4);
  const auto both = explain_price({"--more-responses", "cost", "--rule", "evidence"}).json();
  CHECK_THAT(both["more_responses"]["cost"]["coefficients"]["age"].get<double>(),
             WithinAbs(-1, 1e-6));
  const auto under = [](const std::string& flag, const std::string& value) {
    return explain_price({flag, value, "--size", "2", "--prior-strength", "9", "--noise-variance",
                          "1", "--skip", "side", "flat", "street", "cost"})
        .json()["coefficients"];
  };
  for (const char* edges :
       {"from,to\nsize,age\nage,w\n", "size,age\nage,w\n", ",from,to\n0,size,age\n1,age,w\n",
        "weight,a,b\n1,size,age\n1,age,w\n"}) {
    CHECK(under("--graph", scratch_file("edges.csv", edges)) == under("--prior", "chain"));
  }
  CHECK(under("--prior", "identity") != under("--prior", "chain"));
}

TEST_CASE("new rows match in any letter case, and are never overwritten") {
  const std::string text = "side,size\nwest,3\nWEST,3\nwest,300\n";
  const std::string next = scratch_file("next.csv", text);
  const std::string model = scratch_file("model.json");
  const ProgramRun run = explain_price({"--size", "2", "--predict", next, "--save", model});
  CHECK(run.json()["predictions"]["price"][0] == run.json()["predictions"]["price"][1]);
  CHECK_THAT(run.messages, mentions("line 4, column 'size': 300 lies far outside"));
  const Names saved{"--model", model, "--predict", next, "--json", "--skip-lines", "3"};
  const ProgramRun again = run_program("sparse_regression", saved);
  CHECK(again.json()["prediction_lines"] == std::vector{2, 4});
  CHECK_THAT(again.messages, mentions("far outside"));
  for (const char* flag : {"--output", "--save", "--report"}) {
    CHECK_THAT(explain_price({"--predict", next, flag, next}).messages, mentions("overwritten"));
  }
  CHECK(infolith::test::file_text(next) == text);
}

TEST_CASE("a run that is refused leaves every earlier output as it was") {
  const std::string model = scratch_file("kept.json", "old");
  const std::string report = scratch_file("kept.html", "old");
  const std::string good = scratch_file("good.csv", "side,size\nwest,3\n");
  const std::string bad = scratch_file("bad.csv", "side,size\nwest,NA\n");
  for (Names flags : {Names{"--predict", bad, "--save", model},
                      Names{"--predict", good, "--save", model, "--output", model + "/no/out.csv"},
                      Names{"--predict", bad, "--fdr", "0.1"}}) {
    CAPTURE(flags);
    flags.insert(flags.end(), {"--report", report});
    CHECK_THAT(explain_price(flags).messages, mentions("bad.csv") || mentions("cannot write"));
    CHECK(infolith::test::file_text(model) == "old");
    CHECK(infolith::test::file_text(report) == "old");
  }
}

TEST_CASE("sparse_regression names what is wrong with its flags") {
  CHECK_THAT(run_program("sparse_regression", {houses()}).messages, mentions("--response"));
  CHECK_THAT(explain_price({"--force", "sise"}).messages, mentions("'size'"));
  CHECK_THAT(explain_price({"--force", "price"}).messages, mentions("not among the predictors"));
  CHECK_THAT(explain_price({"--weights", "cost"}).messages, mentions("negative"));
  CHECK_THAT(explain_price({"--spike-and-slab", "--folds", "3"}).messages,
             mentions("does not apply"));
}

TEST_CASE("sparse_regression reads Hitters as it was published") {
  const auto raw = shared_path("data/hitters_raw.csv");
  const auto clean = shared_path("data/hitters.csv");
  if (!raw || !clean) {
    return;
  }
  const auto expected =
      run_program("sparse_regression", {*clean, "--response", "Salary", "--json"}).json();
  const auto fit = run_program("sparse_regression",
                               {*raw, "--response", "Salary", "--json", "--drop-missing-rows"})
                       .json();
  CHECK_THAT(fit["coefficients"]["Division=W"].get<double>(),
             WithinRel(expected["coefficients"]["DivisionW"].get<double>(), 1e-9));
}

TEST_CASE("sparse_regression lists discoveries with probabilities, sets and intervals") {
  const auto found = run_program("sparse_regression", {"--json", "--fdr", "0.05"}).json();
  CHECK(found["discoveries"] == Names{"x10", "x50", "x120", "x170"});
  CHECK((found["support"] == found["discoveries"] && found["converged"] == true));
  CHECK((found["credible_sets"].size() == 4 && found["inclusion_probabilities"].size() == 200));
  CHECK((found["lower"]["x10"] < 3 && found["upper"]["x10"] > 3));
  const std::string next =
      scratch_file("next.csv", "size,age,side,w,street,cost\n1.5,0,west,1,0,1\n");
  const auto houses = explain_price({"--fdr", "0.05", "--predict", next}).json();
  CHECK_THAT(houses["upper"]["side=west"].get<double>(), WithinAbs(5, 1e-3));
  CHECK_THAT(houses["intercept"].get<double>(), WithinAbs(10, 1e-3));
  CHECK_THAT(houses["predictions"]["price lower"][0].get<double>(), WithinAbs(18, 1e-3));
  CHECK(explain_price({"--spike-and-slab", "--size", "2"}).json()["support"] ==
        Names{"size", "side=north", "side=west"});
}

TEST_CASE("The names of a text column's values never matter to sparse_regression") {
  const auto fit_with = [](const std::string& rare) {
    std::string text = "g,x,y\n";
    for (int row = 0; row < 62; ++row) {
      const int noise = row * row % 7 - 3;
      text += (row < 2 ? rare : "m" + std::to_string(row % 19)) + "," +
              std::to_string(row * 5 % 11) + "," +
              std::to_string((row < 2 ? 14 : 0) + row * 5 % 11 + noise) + "\n";
    }
    const std::string file = scratch_file("levels.csv", text);
    return run_program("sparse_regression", {file, "--response", "y", "--json", "--predict", file})
        .json();
  };
  const auto first = fit_with("a");
  const auto last = fit_with("z");
  CHECK(first["support"].size() == last["support"].size());
  CHECK_THAT(first["predictions"]["y upper"][0].get<double>(),
             WithinRel(last["predictions"]["y upper"][0].get<double>(), 1e-6));

  const std::string file = scratch_file(
      "origin.csv", "g,y\na,10.1\na,9.9\na,10\nb,20.1\nb,19.9\nb,20\nc,30.1\nc,29.9\nc,30\n");
  const auto through =
      run_program("sparse_regression", {file, "--response", "y", "--json", "--no-intercept"})
          .json();
  CHECK_THAT(through["coefficients"]["g=a"].get<double>(), WithinAbs(10, 0.01));
}

TEST_CASE("sparse_regression predicts for the new row's weight, or else the typical one") {
  const auto width = [](const std::string& weight, const std::string& next) {
    std::string text = "x,w,y\n";
    for (int row = 0; row < 20; ++row) {
      text += std::to_string(row * 7 % 20) + "," + weight + "," +
              std::to_string(row * 7 % 20 * 3 + row % 3) + "\n";
    }
    const auto found =
        run_program("sparse_regression",
                    {scratch_file("weighted.csv", text), "--response", "y", "--weights", "w",
                     "--json", "--predict", scratch_file("next.csv", next)})
            .json()["predictions"];
    return found["y upper"][0].get<double>() - found["y"][0].get<double>();
  };
  CHECK_THAT(width("10000", "x\n9.5\n"), WithinRel(width("1", "x\n9.5\n"), 1e-6));
  CHECK_THAT(width("10000", "x,w\n9.5,100\n"),
             WithinRel(width("1", "x\n9.5\n") * std::sqrt(100.05 / 1.05), 1e-6));
}

TEST_CASE("sparse_regression --least-squares gives the textbook subsets of Hitters") {
  if (const auto file = shared_path("data/hitters.csv")) {
    const auto fit =
        run_program("sparse_regression", {*file, "--response", "Salary", "--size", "7", "--search",
                                          "exact", "--least-squares", "--json"})
            .json();
    CHECK(fit["support"] ==
          Names{"Hits", "Walks", "CAtBat", "CHits", "CHmRun", "DivisionW", "PutOuts"});
    CHECK(fit["proven_optimal"] == true);
    CHECK_THAT(fit["coefficients"]["Hits"].get<double>(), WithinAbs(1.2833513, 1e-5));
  }
}

TEST_CASE("brain_decoding finds and draws its simulated patches") {
  const auto fit = run_program("brain_decoding", {"--json", "--size", "16"}).json();
  REQUIRE(fit["support"].size() == 16);
  for (const std::string name : fit["support"]) {
    const bool first = fit["coefficients"][name] > 0;
    const double i = fit["coordinates"][name][0];
    const double j = fit["coordinates"][name][1];
    CHECK(std::hypot(i - (first ? -6 : 5), j - (first ? 2 : -3)) < 2.1);
  }
  CHECK_THAT(run_program("brain_decoding", {"--size", "16"}).output,
             mentions("# #") && mentions("o o"));
}

TEST_CASE("brain_decoding reads scans with their coordinates") {
  const std::string cells = scratch_file("cells.csv", "i,j\n0,0\n1,0\n");
  const std::string scans = scratch_file("scans.csv",
                                         "label,a,b\nface,1,9\nhouse,2,1\nrest,3,5\nface,2,"
                                         "8\nhouse,1,2\nrest,1,5\nface,3,9\nhouse,3,1\n");
  const auto fit = run_program("brain_decoding", {scans, "--coordinates", cells, "--json", "--size",
                                                  "1", "--classes", "house", "face"})
                       .json();
  CHECK(fit["coefficients"]["b"] < 0);
  CHECK_THAT(run_program("brain_decoding", {scans, "--coordinates", cells}).messages,
             mentions("--classes"));
  CHECK_THAT(run_program("brain_decoding", {scans, "--coordinates", cells, "--skip", "a"}).messages,
             mentions("2 rows of coordinates"));
}

}  // namespace regression_program_tests
