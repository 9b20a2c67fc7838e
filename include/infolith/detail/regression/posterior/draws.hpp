#pragma once

#include <infolith/detail/regression/data/design.hpp>

namespace infolith::detail::regression {

/// The draws in which one column is in the support, with its standardised coefficient in each.
struct ColumnDraws {
  Indices draws{};
  std::vector<double> values{};

  [[nodiscard]] auto tied() const { return std::tie(draws, values); }
};

/// Draws from a posterior over supports, for the standardised columns and response.
struct Draws {
  Vector centres;  ///< What standardises each column.
  Vector factors;
  double response_centre = 0;
  double response_unit = 1;
  Indices unit_of{};  ///< By column; -1 if it is forced or left out.
  std::vector<ColumnDraws> columns{};
  Vector intercepts{};
  Vector noise_variances{};          ///< Of a new row of weight 1.
  std::vector<Vector> loadings{};    ///< For each component of the background, each column's part.
  std::vector<Vector> components{};  ///< For each component, its weight in each draw.
  Vector unseen_variances{};  ///< Of the background in the directions that no component spans.

  [[nodiscard]] auto tied() const {
    return std::tie(centres, factors, response_centre, response_unit, unit_of, columns, intercepts,
                    noise_variances, loadings, components, unseen_variances);
  }
};

}  // namespace infolith::detail::regression
