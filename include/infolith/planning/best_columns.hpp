#pragma once

#include <infolith/information/sample_information.hpp>
#include <infolith/planning/batch.hpp>

namespace infolith {

/// The columns of `candidates` that together say most about `target`, curved relations included.
/// Row i of both is one independent draw. They are chosen greedily, and no bound is claimed, since
/// a column's gain can grow as others are added. `indices` are then columns.
/// @throws std::invalid_argument as `sample_information` and `best_batch` do.
template <detail::SampleMatrix Candidates, detail::SampleMatrix Target>
[[nodiscard]] INFOLITH_FRONT Batch best_columns(const Candidates& candidates, const Target& target,
                                                Rng& rng, const BatchOptions& options = {}) {
  const detail::Checks check{"best_columns"};
  const detail::Columns values = detail::sample_columns(check, "candidates", candidates);
  const detail::Columns wanted = detail::sample_columns(check, "target", target);
  check.that(values.rows() == wanted.rows(),
             "row i of both matrices is one draw, but candidates has ", values.rows(),
             " rows and target has ", wanted.rows());
  check.at_least("the number of rows", values.rows(), detail::least_sample_rows);
  check.that(!options.repeats, "a column cannot be repeated");
  const auto rows = with_target(as_sample(Ensemble<Index>(detail::indices_of({0, values.rows()}))),
                                [&](Index row) -> Eigen::VectorXd { return wanted.row(row); });
  const auto entry = simulator([&](Index row, Index column, Rng&) { return values(row, column); });
  const detail::Indices columns = detail::indices_of({0, values.cols()});
  return detail::choose_batch(
      check, detail::planning_source<std::remove_const_t<decltype(rows)>>(check, rows),
      detail::channels_of<Index>(check, entry, columns), Rng{rng()},
      detail::for_this_file(options));
}

}  // namespace infolith
