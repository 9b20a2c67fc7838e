#include <infolith/core/random.hpp>

#include "support/catch.hpp"
#include "support/table.hpp"

namespace reader_fuzz {

using infolith::Rng;
using programs::Index;

std::string one_of(const std::vector<std::string>& choices, Rng& rng) {
  return infolith::detail::at(choices, rng.below(std::ssize(choices)));
}

/// `values`, in columns c0, c1, ..., with a random choice of every habit that the reader knows.
std::string saved(const Eigen::MatrixXd& values, Rng& rng) {
  const std::string separator = one_of({",", ";", "\t"}, rng);
  const std::string end = one_of({"\n", "\r\n", "\r"}, rng);
  const std::string quote = one_of({"", "\""}, rng);
  const std::string space = one_of({"", " "}, rng);
  const std::string trailing = one_of({"", "", separator}, rng);
  const bool decimal_comma = (separator != "," || !quote.empty()) && rng.below(2) == 0;
  const bool indexed = rng.below(3) == 0;
  const bool labelled = rng.below(3) == 0;

  std::string text = one_of({"", "\ufeff"}, rng);
  text += one_of({"", "A title" + end, "Made in 2020, by us" + end + end, "# a: 1" + end}, rng);
  for (Index row = -1; row < values.rows(); ++row) {
    if (indexed) {
      text += (row < 0 ? "" : std::to_string(row)) + separator;
    }
    if (labelled) {
      text += (row < 0 ? "kind" : one_of({"red", "\"a,b;c\"", "\"x\"\"\ny\""}, rng)) + separator;
    }
    for (Index column = 0; column < values.cols(); ++column) {
      std::string cell =
          row < 0 ? fmt::format("c{}", column) : fmt::format("{}", values(row, column));
      std::replace(cell.begin(), cell.end(), '.', decimal_comma ? ',' : '.');
      text += fmt::format("{0}{1}{2}{3}{2}", column > 0 ? separator : "", space, quote, cell);
    }
    text += trailing + end;
    text += one_of({"", "", "", "", end}, rng);
  }
  return text;
}

Eigen::MatrixXd random_values(Rng& rng) {
  const Index rows = 2 + rng.below(rng.below(8) == 0 ? 80 : 6);
  const Eigen::MatrixXd draws = infolith::detail::normal_matrix(rows, 1 + rng.below(4), rng);
  return (draws * 400).array().round() / 4;
}

TEST_CASE("any mix of habits gives back the numbers that were saved") {
  Rng rng{1};
  for (int trial = 0; trial < 2000; ++trial) {
    const Eigen::MatrixXd values = random_values(rng);
    const std::string text = saved(values, rng);
    CAPTURE(text);
    const programs::Table table(text, {});
    const Eigen::MatrixXd read = table.matrix(table.numeric_variables());
    REQUIRE(read.rows() == values.rows());
    REQUIRE(read.cols() == values.cols());
    REQUIRE(read == values);
  }
}

TEST_CASE("a damaged file gives finite numbers or a message, and nothing else") {
  const std::vector<std::string> pieces{",", ";",  "\t", "\"", "\n", "\r", "#",     "NA",   "-",
                                        ".", "e9", "(",  " ",  "",   "1",  "Total", "\xe2", {'\0'}};
  Rng rng{2};
  int read = 0;
  int refused = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    std::string text = saved(random_values(rng), rng);
    for (Index edits = 1 + rng.below(6); edits > 0 && !text.empty(); --edits) {
      text.replace(static_cast<std::size_t>(rng.below(std::ssize(text))),
                   static_cast<std::size_t>(rng.below(8)), one_of(pieces, rng));
    }
    CAPTURE(text);
    try {
      programs::Table table(
          text, {.drop_missing_rows = trial % 2 == 0, .drop_missing_columns = trial % 3 == 0});
      const std::vector<Index> columns = table.complete({}, table.numeric_variables());
      const Eigen::MatrixXd values = table.matrix(columns);
      REQUIRE(values.allFinite());
      ++read;
    } catch (const programs::InputError&) {
      ++refused;
    }
  }
  CHECK(read > 200);
  CHECK(refused > 200);
}

/// Up to three columns: flags, counts, measurements, round prices or a steady series.
Eigen::MatrixXd ordinary_values(Rng& rng) {
  Eigen::MatrixXd values(4 + rng.below(40), 1 + rng.below(3));
  for (auto column : values.colwise()) {
    const Index kind = rng.below(5);
    for (Index row = 0; row < column.size(); ++row) {
      column[row] = kind == 0   ? static_cast<double>(rng.below(2))
                    : kind == 1 ? static_cast<double>(rng.below(40))
                    : kind == 2 ? std::round(100 * std::exp(2 + rng.normal())) / 100
                    : kind == 3 ? static_cast<double>(50 * (1 + rng.below(30)))
                                : 2.25 * static_cast<double>(row);
    }
  }
  return values;
}

/// Whether the reader doubts any of the rows, whose labels tell nothing.
bool is_questioned(const Eigen::MatrixXd& values) {
  std::string text = "place" + std::string(",a,b,c", static_cast<std::size_t>(2 * values.cols()));
  for (Index row = 0; row < values.rows(); ++row) {
    text += fmt::format("\np{}", row);
    for (const double value : values.row(row)) {
      text += fmt::format(",{:.10g}", value);
    }
  }
  try {
    return programs::Table(text, {}).rows() < values.rows();
  } catch (const programs::InputError&) {
    return true;
  }
}

TEST_CASE("a total shows in its arithmetic wherever it stands, and ordinary rows seldom look so") {
  constexpr int tables = 2000;
  Rng rng{3};
  int doubted = 0;
  int missed = 0;
  for (int trial = 0; trial < tables; ++trial) {
    Eigen::MatrixXd values = ordinary_values(rng);
    doubted += is_questioned(values) ? 1 : 0;
    const Index total = rng.below(values.rows());
    values.row(total) = (values.colwise().sum() - values.row(total)).eval();
    missed += is_questioned(values) ? 0 : 1;
  }
  // The manual's rates, and three standard errors.
  const auto most = [](double rate) { return rate * tables + 3 * std::sqrt(rate * tables); };
  CAPTURE(doubted, missed);
  CHECK(doubted < most(0.005));
  CHECK(missed < most(0.02));
}

}  // namespace reader_fuzz
