// The file of the readings so far, in its two forms.

#include "next_experiment/command_line.hpp"

namespace next_experiment {
namespace {

class ReadingsFile {
 public:
  ReadingsFile(Table& table, const Settings& settings, double noise, Problem& problem)
      : table_(table), settings_(settings), noise_(noise), problem_(problem) {}

  void read() {
    const std::vector<Index> columns = indices_below(table_.columns());
    const std::optional<Index> names = table_.find("measurement");
    const std::optional<Index> values = table_.find("value");
    if (names && values) {
      read_listed(*names, *values);
    } else if (std::any_of(columns.begin(), columns.end(),
                           [&](Index column) { return is_measurement(column); })) {
      read_wide();
    } else if (columns.size() == 2 && !table_.find("noise")) {
      const bool values_first = table_.holds_numbers(0) && !table_.holds_numbers(1);
      read_listed(values_first ? 1 : 0, values_first ? 0 : 1);
    } else if (table_.rows() > 0) {
      fail(
          "{} needs the columns 'measurement' and 'value', or the scenarios' own column names, but "
          "has {}{}",
          table_.file(), listed(table_.names(columns)),
          columns.size() == 1 ? "; give every row a separator for each cell, or see --separator"
                              : "");
    }
  }

 private:
  [[nodiscard]] bool is_measurement(Index column) const {
    return !matching_names(table_.name(column), problem_.names).empty();
  }

  [[nodiscard]] Index measurement_named(std::string_view name, const std::string& place,
                                        std::string_view advice = "") const {
    const std::vector<Index> found = matching_names(name, problem_.names);
    if (problem_.targets && !matching_names(name, problem_.targets->names).empty()) {
      fail("{}: {} is a target, so it cannot be a reading", place, in_quotes(name));
    }
    if (found.empty() && !matching_names(name, settings_.table.skip).empty()) {
      fail("{}: {} was skipped in the scenarios, so it cannot be a reading", place,
           in_quotes(name));
    }
    if (found.empty()) {
      fail("{}: the scenarios have no measurement {}{}; {}", place, in_quotes(name), advice,
           suggestion(name, problem_.names));
    }
    if (found.size() > 1) {
      fail("{}: {} fits {} columns of the scenarios", place, in_quotes(name), found.size());
    }
    return found.front();
  }

  /// A row for each reading: its name, its value and perhaps its own noise.
  void read_listed(Index names, Index values) {
    const std::optional<Index> noises = table_.find("noise");
    table_.warn_of_unused({names, values, noises}, "'measurement', 'value' and 'noise'");
    table_.complete({names, values});
    for (Index row = 0; row < table_.rows(); ++row) {
      const bool own = noises && !table_.is_missing(row, *noises);
      const Measurement measurement{
          measurement_named(table_.text(row, names), table_.place(row, names)),
          own ? table_.number(row, *noises) : noise_};
      if (own && measurement.noise <= 0) {
        fail("{}: the noise must be positive", table_.place(row, *noises));
      }
      add(measurement, row, values);
    }
  }

  /// The scenarios' own column names, with gaps where nothing has been read.
  void read_wide() {
    for (Index column = 0; column < table_.columns(); ++column) {
      if (table_.is_skipped(column) ||
          (!is_measurement(column) && table_.kind(column) != ColumnKind::numbers)) {
        continue;
      }
      const Index measured = measurement_named(table_.name(column), table_.file(),
                                               ", so rename that column or pass it to --skip");
      for (Index row = 0; row < table_.rows(); ++row) {
        if (!table_.is_missing(row, column)) {
          add({measured, noise_}, row, column);
        } else if (!is_missing_text(table_.text(row, column))) {
          warn("{}: {} is taken as no reading", table_.place(row, column),
               in_quotes(table_.text(row, column)));
        }
      }
    }
    note("{}: took each of {} filled cells as a reading", table_.file(), problem_.readings.size());
  }

  void add(Measurement measurement, Index row, Index column) {
    problem_.readings.push_back(
        {measurement, table_.number(row, column), table_.place(row, column)});
  }

  Table& table_;
  const Settings& settings_;
  double noise_;
  Problem& problem_;
};

}  // namespace

void read_readings(const Settings& settings, double noise, Problem& problem) {
  use_second_table(
      settings.readings,
      [&](Table& table) { ReadingsFile(table, settings, noise, problem).read(); }, true);
}

}  // namespace next_experiment
