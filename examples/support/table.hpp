#pragma once

// The one table reader of all programs. A typical use:
//
//   Table table = read_table(options);
//   const Index response = table.column("Salary");
//   const std::vector<Index> predictors = table.complete({response}, table.variables({response}));
//   const Eigen::VectorXd y = table.numbers(response);
//
// Every fault is an InputError that names the file, the line, the column and the fix.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <Eigen/Core>

#include "support/records.hpp"

namespace programs {

enum class ColumnKind {
  numbers,  ///< At least half of its values are numbers; reading it reports any that is not.
  text,     ///< Categories.
  id,       ///< A row index, or text that differs in nearly every row, unless the options keep it.
  empty,
};

struct Categories {
  std::vector<std::string> levels;  ///< Sorted, so the order of the rows does not matter.
  std::vector<Index> codes;         ///< Each row's position in `levels`.
};

class Table {
 public:
  /// Parses the text of a file, which may have no rows. `options.file` names it in messages.
  Table(std::string_view text, TableOptions options);

  [[nodiscard]] Index rows() const { return std::ssize(records_.rows); }
  [[nodiscard]] Index columns() const { return std::ssize(names_); }
  [[nodiscard]] const std::string& file() const { return options_.file; }
  [[nodiscard]] const std::string& name(Index column) const { return at(names_, column); }
  [[nodiscard]] std::vector<std::string> names(const std::vector<Index>& columns) const;
  [[nodiscard]] ColumnKind kind(Index column) const { return profile(column).kind; }
  [[nodiscard]] bool is_skipped(Index column) const { return profile(column).skipped; }
  /// Also true of numbers that look like an index.
  [[nodiscard]] bool holds_numbers(Index column) const {
    return kind(column) == ColumnKind::numbers || profile(column).numeric;
  }

  /// The column of that name, whatever its spaces and letter case, if there is one.
  [[nodiscard]] std::optional<Index> find(std::string_view name) const;

  /// As `find`, but an unknown name is an error that lists the near matches.
  [[nodiscard]] Index column(std::string_view name) const;

  /// All columns but `except` and the skipped ones. Id and empty columns are left out with a note.
  [[nodiscard]] std::vector<Index> variables(const std::vector<Index>& except = {}) const;

  /// As `variables`, with text columns left out too. It is an error if none remains.
  [[nodiscard]] std::vector<Index> numeric_variables(const std::vector<Index>& except = {}) const;

  /// Warns of the columns of numbers that are neither `used` nor skipped, and names the `known`.
  void warn_of_unused(const std::vector<std::optional<Index>>& used, std::string_view known) const;

  /// Settles the missing values of the columns that will be read. As the options allow, it drops
  /// members of `droppable` and then rows; otherwise it is an error that names the first missing
  /// value and the flags. Returns the members of `droppable` that remain.
  std::vector<Index> complete(const std::vector<Index>& needed, std::vector<Index> droppable = {});

  /// Finite numbers, or TRUE and FALSE as 1 and 0; anything else is an error.
  [[nodiscard]] double number(Index row, Index column) const;
  [[nodiscard]] Eigen::VectorXd numbers(Index column) const { return matrix({column}); }
  [[nodiscard]] Eigen::MatrixXd matrix(const std::vector<Index>& columns) const;

  /// As `numbers`, and none may be negative.
  [[nodiscard]] Eigen::VectorXd weights(Index column) const;

  /// A cell as typed, without the spaces around it.
  [[nodiscard]] std::string_view text(Index row, Index column) const;
  [[nodiscard]] Categories categories(Index column) const;
  /// As `categories`, but one for all letter cases of a word and all spellings of a number. Numbers
  /// are in their own order.
  [[nodiscard]] Categories classes(Index column) const;
  [[nodiscard]] bool is_missing(Index row, Index column) const;

  [[nodiscard]] bool is_set_apart(Index row) const { return at(records_.rows, row).set_apart; }

  /// The line of the file on which each row starts.
  [[nodiscard]] std::vector<Index> lines() const;

  /// "FILE, line 7, column 'x'", to start a message.
  [[nodiscard]] std::string place(Index row, Index column) const;

 private:
  struct Profile {
    ColumnKind kind = ColumnKind::empty;
    bool skipped = false;
    bool numeric = false;  ///< An id column may be so too.
    char decimal = 0;      ///< 0 if nothing in the file tells.
    Index numbers = 0;
    Index words = 0;
    Index limits = 0;       ///< Words such as "<0.5", which do not make a column text.
    std::string currency;   ///< The first that appears.
    Index needs_point = 0;  ///< Values that are numbers only under a decimal point.
    Index needs_comma = 0;
    bool has_hundreds = false;   ///< Some value is three digits and no mark.
    bool doubts_points = false;  ///< 1.200 is as likely to be a thousand as it is to be one.
  };

  [[nodiscard]] const Profile& profile(Index column) const { return at(profiles_, column); }
  [[nodiscard]] std::vector<Index> all_named(std::string_view name) const;
  [[nodiscard]] bool is_id(Index column) const;
  [[nodiscard]] bool runs_one_way(Index column) const;
  void count_cells();
  void choose_decimal_marks();
  void settle_summaries();
  void classify_columns();
  void check_for_units(Index column) const;
  [[noreturn]] void refuse(Index row, Index column, std::string_view complaint) const;
  [[noreturn]] void fail_missing(Index row, Index column, bool droppable) const;

  TableOptions options_;
  Records records_;
  std::vector<std::string> names_;
  std::vector<Profile> profiles_;
};

/// Reads `options.file`. A file without rows is an error unless `may_be_empty`.
[[nodiscard]] Table read_table(const TableOptions& options, bool may_be_empty = false);

/// Reads a second table for `use`. An error that advises a flag also says how to aim it there.
void use_second_table(const TableOptions& options, const std::function<void(Table&)>& use,
                      bool may_be_empty = false);

/// A program's built-in table, to which the options' column names apply as they do to a file.
[[nodiscard]] Table simulated_table(const std::vector<std::string>& names,
                                    const Eigen::MatrixXd& values, TableOptions options = {});

}  // namespace programs
