#pragma once

// The columns of a table that a program should learn about, from its flag --target.

#include <filesystem>
#include <string>
#include <vector>

#include <infolith/model/simulator.hpp>
#include <infolith/model/target.hpp>

#include "support/table_program.hpp"

namespace programs {

/// The library needs so many rows to treat a table as a sample.
inline constexpr Index least_runs = 40;
/// A column of numbers with no more values is one of classes.
inline constexpr Index few_values = 12;

/// --target takes all the words after it, but the last may be the program's file.
inline void take_file_from(std::vector<std::string>& targets, TableOptions& table) {
  if (table.file.empty() && targets.size() > 1 &&
      (targets.back() == "-" || std::filesystem::exists(targets.back()))) {
    table.file = targets.back();
    targets.pop_back();
  }
}

/// A simulator's table often has such columns beside what could be measured.
inline void warn_of_bookkeeping(const std::vector<std::string>& measurements) {
  for (const std::string& name : measurements) {
    if (is_one_of(folded(name), {"weight", "weights", "prior", "probability", "seed"})) {
      warn("{} is taken as something to measure; pass it to --skip if it is not", in_quotes(name));
    }
  }
}

struct Targets {
  /// `columns` are complete, and not empty.
  Targets(const Table& table, const std::vector<Index>& columns)
      : names(table.names(columns)),
        values(table.rows(), std::ssize(columns)),
        first(table.holds_numbers(columns.front()) ? table.categories(columns.front())
                                                   : table.classes(columns.front())) {
    for (Index k = 0; k < values.cols(); ++k) {
      const Index column = at(columns, k);
      if (table.holds_numbers(column)) {
        values.col(k) = table.numbers(column);
        const bool whole = values.col(k) == values.col(k).array().round().matrix();
        are_numbers =
            std::ssize(first.levels) > std::max(few_values, whole ? table.rows() / 50 : 0);
      } else {
        const Categories classes = k == 0 ? first : table.classes(column);
        std::copy(classes.codes.begin(), classes.codes.end(), values.col(k).begin());
        if (std::ssize(classes.levels) > few_values && is_date(classes.levels.front())) {
          warn("{} holds dates, and each counts as a class; write days as numbers to learn a time",
               in_quotes(table.name(column)));
        }
      }
    }
    are_numbers = are_numbers || values.cols() > 1;
  }

  /// Calls `use` with a finite prior over the table's rows whose information is about the targets.
  /// Numbers make the rows a sample, and so does `is_sample`.
  template <class Rows, class Use>
  void learn(const Rows& rows, bool is_sample, const Use& use) const {
    const auto numbers = [this](Index row) -> Eigen::VectorXd { return values.row(row); };
    const auto code = [this](Index row) { return at(first.codes, row); };
    if (are_numbers) {
      use(infolith::with_target(infolith::as_sample(rows), numbers));
    } else if (is_sample) {
      use(infolith::with_target(infolith::as_sample(rows), code));
    } else {
      use(infolith::with_target(rows, code));
    }
  }

  std::vector<std::string> names;
  Eigen::MatrixXd values;    ///< Text is numbered.
  Categories first;          ///< The first column's distinct values.
  bool are_numbers = false;  ///< Otherwise there is one column, of classes.
};

}  // namespace programs
