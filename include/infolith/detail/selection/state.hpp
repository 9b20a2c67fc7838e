#pragma once

// Objectives of both kinds behind one interface, so that the searches are compiled once.

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <infolith/core/errors.hpp>
#include <infolith/detail/numeric/filled.hpp>
#include <infolith/selection/concepts.hpp>

namespace infolith::detail {

using Items = std::span<const Index>;

/// What is known of an objective, besides what the options declare.
struct ObjectiveTraits {
  bool monotone = false;
  bool submodular = false;
  bool batched = false;    ///< It takes many gains at once faster than one at a time.
  bool estimated = false;  ///< Its gains have sampling error, so they cannot refute anything.
  Index least_batch = 1;   ///< The gains that a lazy search asks for at once.
};

/// An objective at one subset. While its value is -infinity, gains only rank the items.
class ObjectiveState {
 public:
  virtual ~ObjectiveState() = default;
  [[nodiscard]] virtual std::unique_ptr<ObjectiveState> clone() const = 0;
  [[nodiscard]] virtual double value() const = 0;
  [[nodiscard]] virtual std::vector<double> gains(Items items) const = 0;
  [[nodiscard]] virtual double group_gain(Items items) const = 0;
  virtual void add(Index item) = 0;

  /// How far the true value, or the gain last given for an item, may lie above the estimate.
  [[nodiscard]] virtual double value_margin() const { return 0; }
  [[nodiscard]] virtual double gain_margin(Index /*item*/) const { return 0; }
  /// The same for the joint gain of some items, through rounding.
  [[nodiscard]] virtual double rounding_margin(Items /*items*/) const { return 0; }
};

template <class Function>
class SetFunctionState final : public ObjectiveState {
 public:
  explicit SetFunctionState(Function& function) : function_(&function), value_(evaluate(items_)) {}

  [[nodiscard]] std::unique_ptr<ObjectiveState> clone() const override {
    return std::make_unique<SetFunctionState>(*this);
  }
  [[nodiscard]] double value() const override { return value_; }

  [[nodiscard]] std::vector<double> gains(Items items) const override {
    std::vector<Index> subset = items_;
    subset.emplace_back();
    return mapped(items, [&](Index item) {
      subset.back() = item;
      return gain_of(subset);
    });
  }

  [[nodiscard]] double group_gain(Items items) const override {
    std::vector<Index> subset = items_;
    subset.insert(subset.end(), items.begin(), items.end());
    return gain_of(subset);
  }

  void add(Index item) override {
    items_.push_back(item);
    value_ = evaluate(items_);
  }

 private:
  [[nodiscard]] double evaluate(Items subset) const {
    return static_cast<double>((*function_)(subset));
  }
  [[nodiscard]] double gain_of(Items subset) const {
    return evaluate(subset) - (value_ == -infinity ? 0 : value_);
  }

  Function* function_;
  std::vector<Index> items_;
  double value_;
};

/// An objective whose own arithmetic can cancel says by how much, which keeps the upper bound true.
template <class Objective>
concept RoundedObjective = requires(const Objective& objective, Items items) {
  lost_to_rounding(objective);
  lost_to_rounding(objective, items);
};

template <class Objective>
class IncrementalState final : public ObjectiveState {
 public:
  IncrementalState(const Checks& check, Objective objective)
      : check_(check), objective_(std::move(objective)) {}

  [[nodiscard]] std::unique_ptr<ObjectiveState> clone() const override {
    return std::make_unique<IncrementalState>(*this);
  }

  [[nodiscard]] double value() const override {
    if constexpr (ValuedObjective<Objective>) {
      return static_cast<double>(objective_.value());
    } else {
      return sum_of_gains_;
    }
  }

  [[nodiscard]] std::vector<double> gains(Items items) const override {
    if constexpr (BatchedObjective<Objective>) {
      const Eigen::VectorXd result = objective_.gains(items);
      check_.size("the result of the objective's gains()", result.size(), std::ssize(items));
      return {result.data(), result.data() + result.size()};
    } else {
      return mapped(items, [&](Index item) { return static_cast<double>(objective_.gain(item)); });
    }
  }

  [[nodiscard]] double group_gain(Items items) const override {
    if constexpr (GroupObjective<Objective>) {
      return static_cast<double>(objective_.group_gain(items));
    } else {
      Objective extended = objective_;
      double sum = 0;
      for (const Index item : items) {
        sum += static_cast<double>(std::as_const(extended).gain(item));
        extended.add(item);
      }
      return sum;
    }
  }

  void add(Index item) override {
    if constexpr (!ValuedObjective<Objective>) {
      sum_of_gains_ += static_cast<double>(std::as_const(objective_).gain(item));
    }
    objective_.add(item);
  }

  [[nodiscard]] double value_margin() const override { return lost(); }
  [[nodiscard]] double rounding_margin(Items items) const override { return lost(items); }

 private:
  [[nodiscard]] double lost([[maybe_unused]] auto... items) const {
    if constexpr (RoundedObjective<Objective>) {
      return lost_to_rounding(objective_, items...);
    } else {
      return 0;
    }
  }

  Checks check_;
  Objective objective_;
  double sum_of_gains_ = 0;
};

/// The state of an objective at its start. It refers to a set function and copies anything else.
template <class Objective>
[[nodiscard]] std::unique_ptr<ObjectiveState> first_state(const Checks& check, Objective& objective,
                                                          Index item_count) {
  using Plain = std::remove_cv_t<Objective>;
  static_assert(IncrementalObjective<Plain> || SetFunction<Objective>,
                "infolith: an objective must be callable as double(std::span<const Index>), or be "
                "copyable with the members double gain(Index) const and void add(Index)");
  if constexpr (DeclaredObjective<Plain>) {
    check.that(objective.item_count() == item_count, "item_count is ", item_count,
               ", but the objective has ", objective.item_count(), " items");
  }
  if constexpr (IncrementalObjective<Plain>) {
    return std::make_unique<IncrementalState<Plain>>(check, objective);
  } else if constexpr (SetFunction<Objective>) {
    return std::make_unique<SetFunctionState<Objective>>(objective);
  } else {
    return nullptr;
  }
}

inline constexpr Index most_selection_items = 100'000'000;

inline void check_item_count(const Checks& check, Index item_count) {
  check.at_least("item_count", item_count, 0);
  check.at_most("item_count", item_count, most_selection_items);
}

/// -infinity is a legal value or gain; NaN and +infinity are faults that name the subset.
inline void check_objective_value(const Checks& check, double value, Items subset,
                                  Items added = {}) {
  if (value < infinity) [[likely]] {
    return;
  }
  std::string names;
  for (const Items part : {subset, added}) {
    for (const Index item : part) {
      names += names.empty() ? "" : ", ";
      append_text(names, item);
    }
  }
  throw_model_fault(check.function(), "the objective is ", value, " for the subset {", names, "}");
}

}  // namespace infolith::detail
