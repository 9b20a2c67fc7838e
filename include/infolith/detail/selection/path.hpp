#pragma once

#include <memory>
#include <vector>

#include <infolith/detail/selection/constraints.hpp>

namespace infolith::detail {

/// What the searches of one call share.
struct SelectionProblem {
  Checks check;
  const SelectionOptions& options;
  SelectionConstraints constraints;
  ObjectiveTraits traits;
  bool refuted = false;
  Index evaluations = 0;
  double largest_gain = 0;    ///< In magnitude; the scale against which rounding is judged.
  double largest_margin = 0;  ///< The most by which a gain or a value may have been too low.

  [[nodiscard]] bool certifiable() const { return traits.monotone && traits.submodular; }

  /// Gains that are not above this are not taken.
  [[nodiscard]] double threshold() const {
    return options.min_gain.value_or(options.count && !options.budget ? -infinity : 0);
  }
};

/// A subset as it grows, starting from the forced units.
class SelectionPath {
 public:
  SelectionPath(SelectionProblem& problem, std::unique_ptr<ObjectiveState> state)
      : problem_(&problem),
        state_(std::move(state)),
        left_(problem.constraints.whole()),
        taken_(to_size(problem.constraints.unit_count()), false) {
    read_value();
    for (const Index unit : problem.constraints.forced()) {
      take(unit);
    }
    units_.clear();
  }

  /// A copy that grows on its own.
  [[nodiscard]] SelectionPath branch() const {
    SelectionPath copy = *this;
    copy.state_ = state_->clone();
    return copy;
  }

  SelectionPath(SelectionPath&&) noexcept = default;
  SelectionPath& operator=(SelectionPath&&) noexcept = default;

  [[nodiscard]] double value() const { return value_; }
  [[nodiscard]] const std::vector<Index>& units() const { return units_; }  ///< But forced ones.
  [[nodiscard]] const std::vector<Index>& items() const { return items_; }
  [[nodiscard]] const std::vector<double>& item_gains() const { return item_gains_; }
  [[nodiscard]] const ObjectiveState& state() const { return *state_; }
  [[nodiscard]] double cost() const { return cost_; }
  [[nodiscard]] bool is_full() const { return left_.count == 0; }
  [[nodiscard]] bool has(Index unit) const { return at(taken_, unit); }
  [[nodiscard]] bool can_take(Index unit) const {
    return !has(unit) && problem_->constraints.fits(unit, left_);
  }

  /// How far apart two gains at this subset may lie through rounding alone.
  [[nodiscard]] double rounding() const {
    return 1e-12 * std::max(problem_->largest_gain, value_ > -infinity ? std::abs(value_) : 0);
  }

  [[nodiscard]] std::vector<Index> open_units() const {
    std::vector<Index> units = problem_->constraints.candidates();
    std::erase_if(units, [&](Index unit) { return !can_take(unit); });
    return units;
  }

  void take(Index unit) {
    for (const Index item : problem_->constraints.items(unit)) {
      const double before = value_;
      together(problem_->options.executor, [&] { state_->add(item); });
      items_.push_back(item);
      read_value();
      item_gains_.push_back(value_ == before ? 0 : value_ - before);
    }
    problem_->constraints.spend(unit, left_);
    cost_ += problem_->constraints.cost(unit);
    units_.push_back(unit);
    at(taken_, unit) = true;
  }

  /// The gain of each of `units` on its own.
  [[nodiscard]] std::vector<double> gains(Items units) const {
    const Index count = std::ssize(units);
    const Chunks chunks{count, problem_->traits.batched ? 1024 : 1 + count / 128};
    const auto work = [&](Index chunk) {
      return chunk_gains(units.subspan(to_size(chunks[chunk].begin), to_size(chunks[chunk].size)));
    };
    std::vector<double> result;
    result.reserve(units.size());
    for (const std::vector<double>& part : problem_->options.executor.map(chunks.count(), work)) {
      result.insert(result.end(), part.begin(), part.end());
    }
    for (const double gain : result) {
      problem_->largest_gain =
          std::max(problem_->largest_gain, gain > -infinity ? std::abs(gain) : 0);
    }
    problem_->evaluations += count;
    return result;
  }

 private:
  SelectionPath(const SelectionPath&) = default;

  void read_value() {
    value_ = state_->value();
    check_objective_value(problem_->check, value_, items_);
  }

  [[nodiscard]] std::vector<double> chunk_gains(Items units) const {
    const SelectionConstraints& constraints = problem_->constraints;
    const auto group_gain = [&](Index unit) { return state_->group_gain(constraints.items(unit)); };
    std::vector<double> result =
        problem_->options.groups.empty() ? state_->gains(units) : mapped(units, group_gain);
    for (std::size_t i = 0; i < units.size(); ++i) {
      check_objective_value(problem_->check, result[i], items_, constraints.items(units[i]));
    }
    return result;
  }

  SelectionProblem* problem_;
  std::shared_ptr<ObjectiveState> state_;
  Allowance left_;
  std::vector<bool> taken_;
  std::vector<Index> units_;
  std::vector<Index> items_;
  std::vector<double> item_gains_;
  double value_ = 0;
  double cost_ = 0;
};

/// A unit and what it is worth. The greater of two has the higher score, or else the lower index.
struct RankedUnit {
  double score = -infinity;
  Index unit = -1;

  friend bool operator<(const RankedUnit& a, const RankedUnit& b) {
    return a.score < b.score || (a.score == b.score && a.unit > b.unit);
  }
};

[[nodiscard]] inline double gain_per_cost(double gain, double cost) {
  return cost > 0 ? gain / cost : gain > 0 ? infinity : gain;
}

}  // namespace infolith::detail
