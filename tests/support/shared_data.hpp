#pragma once

#include <algorithm>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include <Eigen/Core>

#include "support/catch.hpp"

namespace infolith::test {

/// A clean, unquoted CSV file from the public data that lies beside the checkout.
struct SharedTable {
  std::vector<std::string> names;
  std::vector<std::vector<std::string>> rows;

  [[nodiscard]] Eigen::Index column(const std::string& name) const {
    return std::find(names.begin(), names.end(), name) - names.begin();
  }

  [[nodiscard]] Eigen::MatrixXd numbers() const {
    return Eigen::MatrixXd::NullaryExpr(
        std::ssize(rows), std::ssize(names), [this](Eigen::Index row, Eigen::Index col) {
          return std::stod(rows[static_cast<std::size_t>(row)][static_cast<std::size_t>(col)]);
        });
  }
};

/// The table at `path`, such as "data/hitters.csv", or nothing and a visible warning.
inline std::optional<SharedTable> shared_table(const std::string& path) {
  std::ifstream file(std::string(INFOLITH_SHARED_DIR) + "/" + path);
  if (!file) {
    WARN("SKIPPED: ../shared/" << path << " is absent");
    return std::nullopt;
  }
  SharedTable table;
  for (std::string line; file >> std::ws, std::getline(file, line);) {
    std::istringstream cells(line.substr(0, line.find('\r')));
    auto& row = table.names.empty() ? table.names : table.rows.emplace_back();
    for (std::string cell; std::getline(cells, cell, ',');) {
      row.push_back(cell);
    }
  }
  return table;
}

}  // namespace infolith::test
