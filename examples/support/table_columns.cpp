// The reader's third step: what each column holds.

#include <algorithm>
#include <set>
#include <unordered_set>

#include "support/table.hpp"
#include "support/text.hpp"

namespace programs {

namespace {

bool names_an_index(std::string_view name) {
  static const std::set<std::string> usual{"id",  "index",    "idx",       "row", "rowname", "#",
                                           "obs", "rownames", "unnamed:0", "no.", "...1"};
  // "patientID" and "PATIENT_ID" end in a word of its own, and "COVID" does not.
  const std::string_view stem = name.substr(0, name.size() - std::min<std::size_t>(name.size(), 2));
  const bool apart = !stem.empty() && (stem.find_last_of("_ .") == stem.size() - 1 ||
                                       (stem.back() >= 'a' && name[stem.size()] == 'I'));
  return usual.contains(folded(name)) || (apart && folded(name.substr(stem.size())) == "id");
}

}  // namespace

Table::Table(std::string_view text, TableOptions options)
    : options_(std::move(options)),
      records_(split_records(text, options_)),
      names_(take_header(records_, options_)),
      profiles_(names_.size()) {
  count_cells();
  choose_decimal_marks();
  settle_summaries();
  classify_columns();
  for (const std::string& name : options_.keep) {
    Profile& kept = at(profiles_, column(name));
    if (kept.kind == ColumnKind::id) {
      kept.kind = kept.numeric ? ColumnKind::numbers : ColumnKind::text;
    }
  }
  for (const std::string& name : options_.skip) {
    for (const Index column : all_named(name)) {
      at(profiles_, column).skipped = true;
    }
  }
  for (const std::string& name : options_.text) {
    Profile& forced = at(profiles_, column(name));
    forced.kind = ColumnKind::text;
    forced.numeric = false;
  }
}

void Table::count_cells() {
  for (const Record& record : records_.rows) {
    for (Index column = 0; column < std::min<Index>(columns(), record.width); ++column) {
      Profile& seen = at(profiles_, column);
      const std::string_view cell = records_.cell(record, column);
      const bool point = parse_number(cell, '.').has_value();
      const bool settled = point && (seen.needs_point > 0 || cell.find_first_of(".,") == cell.npos);
      const bool comma = !settled && parse_number(cell, ',');
      seen.needs_point += point && !comma && cell.find_first_of(".,") != cell.npos ? 1 : 0;
      seen.needs_comma += comma && !point ? 1 : 0;
      seen.has_hundreds |= cell.size() == 3 && cell.find_first_not_of("0123456789") == cell.npos;
      if (point || comma || looks_like_number(cell)) {
        ++seen.numbers;
        if (seen.currency.empty() && seen.numbers < 100) {
          seen.currency = currency_in(cell);
        }
      } else if (!is_missing_number(cell)) {
        ++seen.words;
        seen.limits += is_limit(cell) ? 1 : 0;
      }
    }
  }
}

void Table::choose_decimal_marks() {
  const auto mark = [](Index points, Index commas) -> char {
    return points + commas == 0 ? '\0' : points >= commas ? '.' : ',';
  };
  Index points = 0;
  Index commas = 0;
  for (Profile& seen : profiles_) {
    seen.numeric = seen.numbers > 0 && seen.numbers >= seen.words - seen.limits;
    points += seen.numeric ? seen.needs_point : 0;
    commas += seen.numeric ? seen.needs_comma : 0;
  }
  const char of_file = points > 0 && commas > 0 ? '\0' : mark(points, commas);
  for (Profile& seen : profiles_) {
    const char own = mark(seen.needs_point, seen.needs_comma);
    const char given = options_.decimal == "comma" ? ',' : '.';
    // Where thousands may have points, another column's points prove nothing: they may be dates.
    seen.doubts_points = records_.separator == ';' || seen.currency == "€" ||
                         (records_.separator != ',' && seen.has_hundreds);
    seen.decimal = !options_.decimal.empty()              ? given
                   : own != 0                             ? own
                   : seen.doubts_points && of_file == '.' ? '\0'
                                                          : of_file;
  }
}

void Table::classify_columns() {
  for (Index column = 0; column < columns(); ++column) {
    Profile& seen = at(profiles_, column);
    if (seen.numbers + seen.words > 0) {
      seen.kind = is_id(column)  ? ColumnKind::id
                  : seen.numeric ? ColumnKind::numbers
                                 : ColumnKind::text;
    }
    if (name(column).empty()) {
      seen.skipped = seen.kind == ColumnKind::empty;
      at(names_, column) = fmt::format("column {}", column + 1);
    }
  }
}

void Table::check_for_units(Index column) const {
  std::set<std::string_view> units;
  Index count = 0;
  Index example = 0;
  for (Index row = 0; row < rows() && units.size() <= 3; ++row) {
    if (const std::string_view unit = unit_of(text(row, column)); !unit.empty()) {
      units.insert(unit);
      example = count++ == 0 ? row : example;
    }
  }
  if (!profile(column).numeric && units.size() <= 3 && 2 * count > rows()) {
    refuse(
        example, column,
        "is a number with a unit; move the unit to the column's name, or pass the name to --skip");
  }
}

bool Table::runs_one_way(Index column) const {
  bool rises = true;
  bool falls = true;
  std::optional<double> previous;
  for (Index row = 0; row < rows() && (rises || falls); ++row) {
    const auto value = parse_number(text(row, column), profile(column).decimal == ',' ? ',' : '.');
    rises = rises && value && (!previous || value > previous);
    falls = falls && value && (!previous || value < previous);
    previous = value;
  }
  return (rises || falls) && rows() >= 10 && kind(column) == ColumnKind::numbers;
}

bool Table::is_id(Index column) const {
  const Profile& seen = profile(column);
  const bool unnamed_first = column == 0 && name(0).empty();

  if (unnamed_first || (seen.numeric && !names_an_index(name(column)))) {
    return unnamed_first;
  }
  std::unordered_set<std::string_view> distinct;
  for (Index row = 0; row < rows(); ++row) {
    const std::string_view cell = text(row, column);
    if (seen.numeric && cell.find_first_not_of("0123456789") != cell.npos) {
      return false;
    }
    if (!is_missing_text(cell)) {
      distinct.insert(cell);
    }
  }
  const Index count = std::ssize(distinct);
  if (seen.numeric) {
    return count == rows() && rows() > 1;
  }
  return (count == rows() && rows() > 2) || (count > 10 && 2 * count > seen.numbers + seen.words);
}

}  // namespace programs
