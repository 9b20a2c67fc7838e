#include <cmath>

#include "choose_sensors/command_line.hpp"

namespace choose_sensors {
namespace {

struct Report {
  std::vector<std::string> placed;
  std::vector<std::string> added;
  std::vector<double> information;  ///< After each added sensor.
  Estimate before;
  Estimate after;
  double error = 0;  ///< The widest side of any interval.
  double cost = 0;
  std::optional<double> certified_share;
};

Report summarise(const Problem& problem, const Choice& choice) {
  Report report;
  for (Index k = 0; k < std::ssize(choice.sensors); ++k) {
    const Index sensor = at(choice.sensors, k);
    const Estimate& total = report.after = at(choice.information, k);
    report.error = std::max({report.error, total.upper - total.value, total.value - total.lower});
    if (k < std::ssize(problem.limits.forced)) {
      report.placed.push_back(at(problem.names, sensor));
      report.before = total;
    } else {
      report.added.push_back(at(problem.names, sensor));
      report.information.push_back(total.value);
      report.cost += problem.limits.budget ? at(problem.limits.costs, sensor) : 0;
    }
  }
  if (choice.upper_bound) {
    // Every estimate is taken at the end of its interval that is worst for the claim.
    const double possible = *choice.upper_bound - report.before.upper;
    const double share = (report.after.lower - report.before.upper) / possible;
    if (possible > 1e-6) {
      report.certified_share = std::clamp(share, 0.0, 1.0);
    }
  }
  return report;
}

void print_for_people(const Settings& settings, const Choice& choice, const Report& report) {
  TextRows rows;
  double earlier = 0;
  const auto add_row = [&](const std::string& name, double total) {
    rows.push_back({name, fmt::format("{:.3f}", total - earlier), fmt::format("{:.3f}", total),
                    bar(total / report.after.value)});
    earlier = total;
  };
  if (!report.placed.empty()) {
    add_row(fmt::format("({} in place)", report.placed.size()), report.before.value);
  }
  for (std::size_t k = 0; k < report.added.size(); ++k) {
    add_row(report.added[k], report.information[k]);
  }
  print_table({"sensor", "gain", "total nats", ""}, rows);
  fmt::print("\n");
  if (settings.budget) {
    fmt::print("They cost {:g} of the budget of {:g}.\n", report.cost, *settings.budget);
  }
  if (choice.ceiling) {
    fmt::print("Each total is within {:.3f} nats. These scenarios hold {:.3f} in all.\n",
               std::ceil(1000 * report.error) / 1000, *choice.ceiling);
  }
  if (!settings.targets.empty()) {
    fmt::print(
        "The totals are estimated from the rows, to about {:.3f} nats. A better set may exist.\n",
        report.error);
  }
  if (report.certified_share && !report.added.empty()) {
    fmt::print("This gains at least {:.0f}% of the best possible ({}).\n",
               std::floor(100 * *report.certified_share + 1e-9),
               choice.ceiling ? fmt::format("at {:g}% confidence", 100 * (1 - certificate_risk))
                              : "proven for the Gaussian fit");
  }
}

std::vector<Plot> plots_of(const Problem& problem, const Choice& choice) {
  Series totals{"chosen sensors", Mark::line, {{0, 0, {{0, 0}}}}};
  Plot gains{"gains", "What each sensor adds", "In the order of choice, given those above it.", "",
             "nats"};
  for (Index k = 0; k < std::ssize(choice.sensors); ++k) {
    const Estimate& total = at(choice.information, k);
    const std::string& name = at(problem.names, at(choice.sensors, k));
    gains.rank(name + (k < std::ssize(problem.limits.forced) ? " (in place)" : ""),
               total.value - totals.points.back().y);
    totals.points.push_back(
        {static_cast<double>(k + 1), total.value, {{total.lower, total.upper}}, name});
  }
  Plot growth{"information",
              "Information against sensors",
              "The band is the error of the estimates.",
              "sensors",
              "nats",
              {totals}};
  const auto add_level = [&](const char* name, std::optional<double> nats, const char* meaning) {
    if (nats) {
      growth.series.push_back({name, Mark::dashes, {{0, *nats}, {totals.points.back().x, *nats}}});
      growth.caption += meaning;
    }
  };
  add_level("bound", choice.upper_bound, " No choice within the limits exceeds the bound.");
  add_level("ceiling", choice.ceiling, " The ceiling is all that the scenarios hold.");
  return {growth, gains};
}

void warn_of_limits(const Settings& settings, const Choice& choice, const Report& report) {
  if (std::ssize(report.added) < settings.count.value_or(1)) {
    note("chose {} sensors, since no other {}", report.added.size(),
         settings.budget ? "informative one fits the budget" : "is left");
  }
  if (choice.saturated) {
    warn(
        "the rows are too few for what these sensors show, so the information is unreliable, and "
        "mostly too low; add runs");
  }
  if (report.error > settings.tolerance && settings.targets.empty()) {
    warn("the information is only known to {:.2g} nats", report.error);
  }
  // Within a nat of the ceiling, the readings leave fewer than three scenarios in question.
  if (choice.ceiling && report.after.value > std::max(*choice.ceiling - 1, *choice.ceiling / 2)) {
    warn(
        "the information, {:.2f} nats, nears its ceiling of {:.2f}, log(rows): the sensors are "
        "starting to identify the row, so later gains are understated; add scenarios or pass "
        "--gaussian",
        report.after.value, *choice.ceiling);
  }
}

}  // namespace

void print_choice(const Settings& settings, const Problem& problem, const Choice& choice) {
  const Report report = summarise(problem, choice);
  const std::vector<Plot> plots = plots_of(problem, choice);
  if (settings.json) {
    const Json confidence =
        problem.targets ? Json() : Json(choice.ceiling ? 1 - certificate_risk : 1);
    print_json(Json::object({{"sensors", report.added},
                             {"information", report.information},
                             {"error", report.error},
                             {"placed", report.placed},
                             {"placed_information", report.before.value},
                             {"cost", settings.budget ? std::optional(report.cost) : std::nullopt},
                             {"ceiling", choice.ceiling},
                             {"upper_bound", choice.upper_bound},
                             {"certified_share", report.certified_share},
                             {"confidence", confidence},
                             {"saturated", choice.saturated},
                             {"plots", json_of(plots)}}));
  } else {
    print_for_people(settings, choice, report);
  }
  warn_of_limits(settings, choice, report);
  write_report(settings.report, "Which sensors to place", plots);
}

}  // namespace choose_sensors
