#pragma once

#include <infolith/robust.hpp>

#include "support/table_program.hpp"

namespace robust_mean_program {

using namespace programs;

struct Settings {
  TableOptions table;
  std::string column;
  double confidence = 0.95;
  std::optional<double> variance_bound;
  bool json = false;
  std::string report;
};

struct Column {
  std::string name;
  Eigen::VectorXd values;
};

/// Readings of a quantity that is 10, of which three went badly wrong.
inline Table simulated_readings(const TableOptions& options) {
  infolith::Rng rng{1};
  Eigen::VectorXd readings = Eigen::VectorXd::NullaryExpr(200, [&] { return 10 + rng.normal(); });
  readings.segment<3>(50) << 140, 95, 210;
  return simulated_table({"reading"}, readings, options);
}

inline Index only_column(const Table& table) {
  const std::vector<Index> columns = table.numeric_variables();
  if (columns.size() > 1) {
    fail("pass --column with one of {}", listed(table.names(columns)));
  }
  return columns[0];
}

inline Settings read_settings(int argc, char** argv) {
  Settings settings;
  Flags flags("Catoni's robust mean of one column, with an interval for the true mean.");
  flags.option("--column", settings.column, "Needed if several columns hold numbers");
  flags.option("--confidence", settings.confidence, "Of the interval", open_unit);
  flags.option("--variance-bound", settings.variance_bound,
               "A known upper bound on the variance, which makes the interval a theorem", positive);
  flags.output(settings.json, settings.report);
  flags.table(settings.table);
  flags.parse(argc, argv);
  return settings;
}

inline Column read_column(const Settings& settings) {
  Table table =
      settings.table.file.empty() ? simulated_readings(settings.table) : read_table(settings.table);
  const Index column = settings.column.empty() ? only_column(table) : table.column(settings.column);
  table.complete({column});
  return {table.name(column), table.numbers(column)};
}

inline std::vector<Plot> plots_of(const Settings& settings, const Column& column,
                                  const infolith::RobustMean& mean) {
  Plot means{"means", "The mean",
             fmt::format("The bar is the {:g}% interval for the true mean, which is {}.",
                         100 * settings.confidence, mean.guaranteed ? "proven" : "estimated"),
             "", column.name};
  means.shows_zero = false;
  means.rank("robust mean", mean.value, {{mean.lower, mean.upper}});
  means.rank("sample mean", mean.sample_mean);
  Eigen::VectorXd sorted = column.values;
  std::sort(sorted.begin(), sorted.end());
  Series values{"values", Mark::dots};
  const Index last = std::min<Index>(sorted.size(), 200) - 1;
  for (Index point = 0; point <= last; ++point) {
    const Index rank = point * (sorted.size() - 1) / std::max<Index>(last, 1);
    values.points.push_back({static_cast<double>(rank + 1), sorted(rank)});
  }
  const Series level{"robust mean",
                     Mark::dashes,
                     {{1, mean.value}, {static_cast<double>(sorted.size()), mean.value}}};
  return {means,
          {"values",
           "The values in order",
           "Up to 200 evenly spaced ranks, with the least and the greatest. Far values move the "
           "robust mean little.",
           "rank",
           column.name,
           {values, level}}};
}

inline void print_mean(const Settings& settings, const Column& column,
                       const infolith::RobustMean& mean) {
  const std::vector<Plot> plots = plots_of(settings, column, mean);
  write_report(settings.report, "The mean of " + in_quotes(column.name), plots);
  if (settings.json) {
    print_json(Json::object({{"value", mean.value},
                             {"lower", mean.lower},
                             {"upper", mean.upper},
                             {"guaranteed", mean.guaranteed},
                             {"sample_mean", mean.sample_mean},
                             {"count", column.values.size()},
                             {"plots", json_of(plots)}}));
    return;
  }
  const double width = mean.upper - mean.lower;
  if (column.values.minCoeff() == column.values.maxCoeff() && std::isinf(width)) {
    fmt::print("All {} values of {} are {}.\n", column.values.size(), in_quotes(column.name),
               mean.value);
    fmt::print(
        "They cannot show how far off a rarer value may be; --variance-bound would give an "
        "interval.\n");
    return;
  }
  // Enough digits to tell the interval's ends apart.
  const double ratio = width > 0 ? std::max(std::abs(mean.value) / width, 100.0) : 1e12;
  const int digits = std::min(17, 3 + static_cast<int>(std::log10(ratio)));
  const auto line = [&](const char* name, double value) {
    return std::vector<std::string>{name, fmt::format("{:.{}g}", value, digits),
                                    bar((value - mean.lower + width / 8) / (width * 9 / 8))};
  };
  fmt::print("{} values of {}\n\n", column.values.size(), in_quotes(column.name));
  print_table({"", "value", ""},
              {line("robust mean", mean.value), line("sample mean", mean.sample_mean),
               line("lower", mean.lower), line("upper", mean.upper)});
  fmt::print("\nThe {:g}% interval for the true mean is {}.\n", 100 * settings.confidence,
             mean.guaranteed ? "proven, given the variance bound"
                             : "estimated; --variance-bound would prove it");
}

}  // namespace robust_mean_program
