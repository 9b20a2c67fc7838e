#pragma once

// Chooses the view, the tails and the number of components that best show a table's information.

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <infolith/detail/samples/cross_fit.hpp>
#include <infolith/detail/samples/views.hpp>

namespace infolith::detail {

/// What a fit is for. An estimate can use more components than predict new rows best, since it
/// corrects their optimism.
enum class FitUse { estimate, prediction };

class TableFit {
 public:
  /// Further rows add little to a fit, and only serve to average its terms.
  static constexpr Index most_rows = 32768;

  /// `rows` are in random order. It refers to the plan while it is made.
  TableFit(const SampleTable& samples, IndexSpan rows, FitUse use, const FitPlan& plan)
      : table(samples, rows, plan.executor),
        ranked(table.ranked(samples, rows, plan.key, plan.executor)),
        use_(use) {
    if (!table.has(Side::first) || !table.has(Side::second)) {
      return;
    }
    const std::vector<TableView> views = views_of(samples.check, table, ranked, plan.executor);
    left_out_columns_ = views.front().columns.size() < table.bases.front().size();
    neighbours_ = given_neighbours(table, ranked);
    double best_merit = -infinity;
    for (const TableView& view : views) {
      // The noise of a fit with many parameters must not win it the comparison.
      FitResult own = best_of_view(view, plan);
      const double noise = std::sqrt(2 * std::max(own.optimism, 0.0) / ranked.weights.sum());
      if (const double own_merit = merit(own) - noise; own_merit > best_merit) {
        best_merit = own_merit;
        best = std::move(own);
      }
    }
  }

  /// Whether the truth may well be more than about a tenth away from the value.
  [[nodiscard]] bool is_poor() const {
    constexpr double most_strain = 0.1;
    constexpr double most_last_gain = 0.05;
    constexpr double most_spurious = 0.05;
    constexpr double most_optimism = 1;
    // Ranks cannot show a relation that is finer than they are.
    const double ceiling = std::log(ranked.weights.sum()) - 3;
    return best &&
           (left_out_columns_ || best->spurious > most_spurious || best->strain > most_strain ||
            best->optimism > most_optimism ||
            (best->last_gain > most_last_gain && best->was_cut_short) || best->value > ceiling);
  }

  RankedTable table;
  RankedRows ranked;
  std::optional<FitResult> best;  ///< None if one side is constant.

 private:
  /// On independent sides the value rises by about 0.15 of the strain, so this price keeps it down.
  [[nodiscard]] double merit(const FitResult& fit) const {
    constexpr double strain_price = 0.35;
    return fit.value - 2 * fit.spurious -
           (use_ == FitUse::estimate ? strain_price * fit.strain : fit.optimism);
  }

  /// The terms can overstate the information by no more than the lesser misfit of the two sides.
  [[nodiscard]] FitResult best_of_view(const TableView& view, const FitPlan& plan) {
    const std::vector<FitResult> all = fits_of_view(view, plan);
    std::array best_sides{-infinity, -infinity};
    for (const FitResult& fit : all) {
      best_sides = {std::max(best_sides[0], fit.held_sides[0]),
                    std::max(best_sides[1], fit.held_sides[1])};
    }
    const auto safe_merit = [&](const FitResult& fit) {
      const double misfit =
          std::min(best_sides[0] - fit.likely_sides[0], best_sides[1] - fit.likely_sides[1]);
      return merit(fit) - 2 * std::max(misfit, 0.0);
    };
    return *std::max_element(all.begin(), all.end(), [&](const FitResult& a, const FitResult& b) {
      return safe_merit(a) < safe_merit(b);
    });
  }

  /// With normal scores, and with Student's if one component prefers them, as it does where extreme
  /// values come together.
  [[nodiscard]] std::vector<FitResult> fits_of_view(TableView view, const FitPlan& plan) const {
    const Index folds = plan.effort == Effort::quick ? 2 : 4;
    CrossFit normal(table, ranked, neighbours_, view, folds, plan);
    std::optional<CrossFit> heavy;
    double likeliest = normal.result().held_joint;
    for (const double freedom : {4.0, 2.0, 1.0}) {
      if (plan.effort == Effort::quick || table.layout(view).reals.size() < 2) {
        break;
      }
      view.freedom = freedom;
      CrossFit next(table, ranked, neighbours_, view, folds, plan);
      if (next.result().held_joint <= likeliest) {
        break;
      }
      likeliest = next.result().held_joint;
      heavy.emplace(std::move(next));
    }
    std::vector<CrossFit*> rivals{&normal};
    if (heavy) {
      rivals.push_back(&*heavy);
    }
    return fits_of_all_sizes(std::move(rivals), plan.effort);
  }

  /// It goes on while more components do little harm, since fine structure shows only with many.
  /// Once each kind of tails has had a few components, only the likelier goes on.
  [[nodiscard]] std::vector<FitResult> fits_of_all_sizes(std::vector<CrossFit*> rivals,
                                                         Effort effort) const {
    constexpr double patience = 0.008;
    constexpr Index fair_trial = 8;
    const Index most_in_vain = use_ == FitUse::estimate ? 64 : 16;
    const Index most = effort == Effort::quick ? 8 : use_ == FitUse::estimate ? 128 : 64;
    const auto less_likely = [](const CrossFit* a, const CrossFit* b) {
      return a->result().held_joint < b->result().held_joint;
    };
    std::vector<FitResult> all;
    double best_merit = -infinity;
    double likeliest = -infinity;
    for (Index size = 1; !rivals.empty(); size *= 2) {
      const std::size_t first = all.size();
      double gain = -infinity;
      for (const CrossFit* fit : rivals) {
        gain = std::max(gain, merit(all.emplace_back(fit->result())) - best_merit);
      }
      CrossFit* leader = *std::max_element(rivals.begin(), rivals.end(), less_likely);
      const bool likelier = leader->result().held_joint > likeliest + patience;
      likeliest = std::max(likeliest, leader->result().held_joint);
      for (std::size_t k = first; k < all.size(); ++k) {
        best_merit = std::max(best_merit, merit(all[k]));
      }
      if (!(size < most_in_vain ? gain > -patience || likelier : gain > patience)) {
        break;
      }
      rivals = size < fair_trial ? rivals : std::vector{leader};
      std::erase_if(rivals, [&](CrossFit* fit) { return size == most || !fit->grow(); });
      for (std::size_t k = first; k < all.size(); ++k) {
        all[k].was_cut_short = rivals.empty();
      }
    }
    return all;
  }

  FitUse use_;
  Indices neighbours_;
  bool left_out_columns_ = false;
};

}  // namespace infolith::detail
