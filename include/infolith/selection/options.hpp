#pragma once

#include <optional>
#include <vector>

#include <infolith/core/executor.hpp>

namespace infolith {

struct SelectionOptions {
  /// How many items (or groups) to choose, forced ones included. Without it the search goes on
  /// while anything gains and fits.
  std::optional<Index> count{};
  bool monotone = false;        ///< Declares that no item ever lowers the objective.
  bool submodular = false;      ///< Declares that an item's gain never grows as others are added.
  std::vector<Index> forced{};  ///< Chosen first; they count against every limit.
  std::vector<Index> forbidden{};    ///< Never chosen.
  std::vector<Index> groups{};       ///< A label for each item; equal labels are chosen together.
  std::vector<Index> parts{};        ///< For each item, its position in `part_limits`.
  std::vector<Index> part_limits{};  ///< The most items (or groups) from each part.
  std::vector<double> costs{};       ///< For each item.
  std::optional<double> budget{};    ///< The greatest total cost.
  /// Only gains above this are taken. It is 0 under a budget or without a count.
  std::optional<double> min_gain{};
  bool swaps = false;  ///< Then exchange one chosen item for another while that helps.
  bool lazy = true;    ///< Skip items whose old gain is too small, if `submodular` allows it.
  Executor executor = Executor::serial();  ///< Any other calls the objective concurrently.
  ProgressCallback progress{};
};

/// Why a search added no more.
enum class SelectionStop {
  count,         ///< It reached `count`.
  small_gain,    ///< No gain was above `min_gain`.
  nothing_fits,  ///< Every other item was forbidden or broke a limit, or there was none.
};

struct Selection {
  std::vector<Index> items{};  ///< In the order chosen.
  double value = 0;            ///< The objective at `items`.
  /// No subset within the constraints has a greater value. Present, and proven, if the objective is
  /// declared monotone and submodular.
  std::optional<double> upper_bound{};
  /// The share of the best possible gain over `baseline` that the algorithm reaches on any such
  /// objective under these constraints, where one is known.
  std::optional<double> guarantee{};
  bool guarantee_in_expectation = false;  ///< Whether `guarantee` holds only on average over seeds.
  /// The search saw a gain that contradicts a declared property, so nothing is certified.
  bool declaration_refuted = false;
  double baseline = 0;          ///< The objective at the forced items.
  std::vector<double> gains{};  ///< What each of `items` added.
  double cost = 0;
  SelectionStop stop = SelectionStop::count;
  Index evaluations = 0;  ///< The number of gains computed.

  /// The share of the best possible gain over `baseline` that `upper_bound` proves for `items`.
  [[nodiscard]] std::optional<double> certified_share() const {
    if (!upper_bound) {
      return std::nullopt;
    }
    return *upper_bound > value ? (value - baseline) / (*upper_bound - baseline) : 1.0;
  }
};

namespace detail {

/// A budget with room for rounding, so that 0.1 and 0.2 fit in 0.3.
[[nodiscard]] inline double with_rounding(double budget) { return budget * (1 + 1e-12); }

}  // namespace detail

}  // namespace infolith
