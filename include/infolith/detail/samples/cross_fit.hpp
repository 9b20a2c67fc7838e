#pragma once

// Mixtures fitted to one view of a table, each without one fold of the rows.
//
// A mixture q gives the term log q(x, y, z) + log q(z) - log q(x, z) - log q(y, z) for each row.
// The rows that it was fitted to overstate its mean, and the others understate it by about as much.

#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <infolith/detail/samples/mixture_fit.hpp>
#include <infolith/detail/samples/neighbour_check.hpp>

namespace infolith::detail {

/// Of each row under one mixture.
struct RowDensities {
  RowDensities(const RowMixture& mixture, const RowLayout& layout, const ScoredRows& rows)
      : joint(MarginalDensity(mixture, layout.all())(rows)),
        sides{MarginalDensity(mixture, layout.of({Side::first, Side::given}))(rows),
              MarginalDensity(mixture, layout.of({Side::second, Side::given}))(rows)},
        terms(joint - sides[0] - sides[1]) {
    if (const ColumnSet given = layout.of({Side::given}); given.size() > 0) {
      terms += MarginalDensity(mixture, given)(rows);
    }
  }

  Eigen::ArrayXd joint;
  std::array<Eigen::ArrayXd, 2> sides;
  Eigen::ArrayXd terms;
};

/// The mean over the rows of the log density that the scores of these columns have one by one.
[[nodiscard]] inline double lone_log_density(const ScoredRows& rows, const Indices& reals,
                                             double freedom) {
  double sum = 0;
  for (const Index k : reals) {
    const Eigen::ArrayXd squares = rows.reals.col(k).array().square();
    sum += freedom == infinity
               ? (rows.weights * squares).sum() / 2
               : (rows.weights * (1 + squares / freedom).log()).sum() * (freedom + 1) / 2;
  }
  return static_cast<double>(reals.size()) * log_peak(freedom, 1) - sum / rows.weights.sum();
}

/// What the mixtures of one size make of the rows. The log likelihoods are those of the ranks, so
/// they compare across kinds of scores.
struct FitResult {
  TableView view{};
  std::vector<MixtureFit> fits{};
  double value = 0;
  Eigen::ArrayXd terms{};      ///< Their weighted mean is the value.
  double optimism = 0;         ///< How far the value lies above the mean of the held-out terms.
  double strain = 0;           ///< The part of that which one component did not have.
  double last_gain = 0;        ///< In value, over half as many components.
  bool was_cut_short = false;  ///< More components looked promising, but were not allowed.
  double spurious = 0;         ///< What the value gave up to the check on swapped rows.
  double held_joint = 0;
  std::array<double, 2> held_sides{};
  std::array<double, 2> likely_sides{};  ///< Midway between held-out and fitted rows.
};

class CrossFit {
 public:
  /// Row k is in fold k mod `folds`. It starts with one component.
  CrossFit(const RankedTable& table, const RankedRows& ranked, IndexSpan neighbours, TableView view,
           Index folds, const FitPlan& plan)
      : plan_(plan),
        layout_(table.layout(view)),
        rows_(table.scored(ranked, view)),
        swapped_(swapped_rows(rows_, layout_, neighbours)) {
    const double freedom = view.freedom;
    lone_joint_ = lone_log_density(rows_, layout_.all().reals, freedom);
    lone_sides_ = {lone_log_density(rows_, layout_.of({Side::first, Side::given}).reals, freedom),
                   lone_log_density(rows_, layout_.of({Side::second, Side::given}).reals, freedom)};
    for (Index fold = 0; fold < folds; ++fold) {
      Indices kept = indices_of({0, rows_.size});
      std::erase_if(kept, [&](Index row) { return row % folds == fold; });
      training_.push_back(rows_.picked(layout_, kept));
      rngs_.push_back(Rng::stream(plan.key, fold));
    }
    result_ = {std::move(view), std::vector(to_size(folds), MixtureFit(layout_, freedom))};
    settle(false);
    first_optimism_ = result_.optimism;
    result_.strain = result_.last_gain = 0;
  }

  [[nodiscard]] const FitResult& result() const { return result_; }
  [[nodiscard]] Index components() const { return result_.fits.front().size(); }

  /// Doubles the components. False if the rows are too few for that.
  [[nodiscard]] bool grow() {
    const auto reals = static_cast<double>(layout_.reals.size());
    const Index before = components();
    if (static_cast<double>(before) * reals * (reals + 3) > training_.front().weights.sum()) {
      return false;
    }
    settle(true);
    return components() > before;
  }

 private:
  [[nodiscard]] Index folds() const { return std::ssize(training_); }

  /// The share of the gap between fitted and held-out rows by which the latter are too low. For one
  /// normal that follows from Wishart's distribution, and grows with the columns.
  [[nodiscard]] double held_share() const {
    const double rows = training_.front().weights.sum();
    double excess = 0;
    double gap = 0;
    const auto add = [&](double sign, const ColumnSet& columns) {
      const auto size = static_cast<double>(columns.reals.size());
      for (std::size_t k = 1; k <= columns.reals.size(); ++k) {
        excess -= sign * std::log1p(-static_cast<double>(k + 1) / rows);
      }
      gap += sign * size * (size + 3) / (rows - size - 2);
    };
    add(1, layout_.all());
    add(1, layout_.of({Side::given}));
    add(-1, layout_.of({Side::first, Side::given}));
    add(-1, layout_.of({Side::second, Side::given}));
    return components() == 1 && gap > 1e-9 ? 1 - excess / gap : 0.5;
  }

  void settle(bool splits) {
    std::vector<std::optional<RowDensities>> found(to_size(folds()));
    for_each_local(plan_.executor, folds(), [&](Index fold) {
      MixtureFit& fit = at(result_.fits, fold);
      if (splits) {
        fit.split(at(training_, fold).weights.sum(), at(rngs_, fold));
      }
      fit.settle(at(training_, fold), plan_.effort);
      at(found, fold).emplace(fit.mixture(), layout_, rows_);
    });
    summarise(mapped(found, [](const auto& one) { return one.value(); }));
    plan_.after_step();
  }

  /// Each under the mixture that left its row out.
  [[nodiscard]] Eigen::ArrayXd swapped_terms() const {
    Eigen::ArrayXd terms(swapped_.size);
    for (Index fold = 0; fold < folds(); ++fold) {
      const RowDensities found(at(result_.fits, fold).mixture(), layout_, swapped_);
      for (Index row = fold; row < swapped_.size; row += folds()) {
        terms[row] = found.terms[row];
      }
    }
    return terms;
  }

  void summarise(const std::vector<RowDensities>& found) {
    const auto weights = rows_.weights.head(rows_.size);
    const auto mean = [&](const Eigen::ArrayXd& values) {
      return (weights * values).sum() / weights.sum();
    };
    // Each row's value under the mixture that left it out, and its mean under the others.
    const auto held_and_fitted = [&](const auto& values_of) {
      std::array<Eigen::ArrayXd, 2> both{Eigen::ArrayXd(rows_.size),
                                         Eigen::ArrayXd::Zero(rows_.size)};
      for (Index fold = 0; fold < folds(); ++fold) {
        const Eigen::ArrayXd& values = values_of(at(found, fold));
        both[1] += values;
        for (Index row = fold; row < rows_.size; row += folds()) {
          both[0][row] = values[row];
        }
      }
      both[1] = (both[1] - both[0]) / static_cast<double>(folds() - 1);
      return both;
    };
    const auto [held, fitted] = held_and_fitted(std::mem_fn(&RowDensities::terms));
    result_.terms = held + held_share() * (fitted - held);
    result_.optimism = mean(result_.terms) - mean(held);
    result_.spurious =
        swapped_.size > 0
            ? std::max(false_information(swapped_terms(), swapped_) - result_.optimism, 0.0)
            : 0;
    result_.terms -= result_.spurious;
    const double value = mean(result_.terms);
    result_.last_gain = value - std::exchange(result_.value, value);
    result_.strain = std::max(result_.optimism - first_optimism_, 0.0);
    result_.held_joint = mean(held_and_fitted(std::mem_fn(&RowDensities::joint))[0]) - lone_joint_;
    for (std::size_t side = 0; side < 2; ++side) {
      const auto own =
          held_and_fitted([&](const RowDensities& one) -> const auto& { return one.sides[side]; });
      result_.held_sides[side] = mean(own[0]) - lone_sides_[side];
      result_.likely_sides[side] = (mean(own[0]) + mean(own[1])) / 2 - lone_sides_[side];
    }
  }

  const FitPlan& plan_;
  RowLayout layout_;
  ScoredRows rows_;
  ScoredRows swapped_;
  std::vector<ScoredRows> training_;
  std::vector<Rng> rngs_;
  double lone_joint_ = 0;
  std::array<double, 2> lone_sides_{};
  double first_optimism_ = 0;
  FitResult result_;
};

}  // namespace infolith::detail
