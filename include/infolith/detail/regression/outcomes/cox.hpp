#pragma once

#include <infolith/core/log_space.hpp>
#include <infolith/detail/regression/outcomes/outcome.hpp>

namespace infolith::detail::regression {

/// Survival times under Cox's partial likelihood, with Efron's rule for ties. η is the log hazard
/// ratio. The rows at risk are summed from the latest time back.
class Cox final : public Outcome {
 public:
  /// The rows of one stratum and time.
  struct Tie {
    Chunk rows;  ///< In `order_`.
    bool starts_stratum = false;
  };

  /// One of a tie's events. Efron takes a `share` of all its events out of the rows at risk.
  struct Event {
    Index tie = 0;
    double share = 0;
    double weight = 0;   ///< The mean of those events' weights.
    double at_risk = 0;  ///< The sum of weight x exp(η - top).
  };

  struct RiskSets {
    double top = 0;  ///< The greatest η.
    Vector risks{};  ///< Weight x exp(η - top), by row.
    std::vector<Event> events{};
  };

  Cox(const Checks& check, Vector time, Vector event, const Vector& weights, Indices strata)
      : time_(std::move(time)),
        event_(std::move(event)),
        strata_(std::move(strata)),
        order_(indices_of({0, time_.size()})) {
    check.size("event", event_.size(), time_.size());
    strata_.resize(strata_.empty() ? order_.size() : strata_.size());
    check.size("strata", std::ssize(strata_), time_.size());
    for (const Index row : order_) {
      check.that(time_(row) >= 0 && time_(row) < infinity,
                 "a time must be finite and not negative, but is ", time_(row), " in row ", row);
      check.that(event_(row) == 0 || event_(row) == 1, "event must be 1, or 0 if censored, but is ",
                 event_(row), " in row ", row);
    }
    check.that(dot(event_, weights) > 0, "there must be an event, but every time is censored");
    const auto key = [&](Index row) { return std::pair(at(strata_, row), -time_(row)); };
    std::stable_sort(order_.begin(), order_.end(),
                     [&](Index left, Index right) { return key(left) < key(right); });
    for (Index rank = 0; rank < time_.size(); ++rank) {
      const auto own = key(at(order_, rank));
      const auto before = key(at(order_, std::max<Index>(rank - 1, 0)));
      if (rank == 0 || own != before) {
        ties_.push_back({{rank, 0}, rank == 0 || own.first != before.first});
      }
      ++ties_.back().rows.size;
    }
  }

  [[nodiscard]] double time_of(const Event& event) const { return time_(first_row(event)); }
  [[nodiscard]] Index stratum_of(const Event& event) const { return at(strata_, first_row(event)); }

  [[nodiscard]] RiskSets risk_sets(const Vector& predictors, const Vector& weights) const {
    RiskSets sets{(weights.array() > 0).select(predictors, -infinity).maxCoeff()};
    sets.risks = weights.array() * exp_or_zero((predictors.array() - sets.top).min(0.0));
    double at_risk = 0;
    for (Index tie = 0; tie < std::ssize(ties_); ++tie) {
      at_risk = at(ties_, tie).starts_stratum ? 0 : at_risk;
      double leaving = 0;
      double weight = 0;
      Index count = 0;
      for (const Index row : part_of(order_, at(ties_, tie).rows)) {
        at_risk += sets.risks(row);
        leaving += event_(row) * sets.risks(row);
        weight += event_(row) * weights(row);
        count += event_(row) * weights(row) > 0 ? 1 : 0;
      }
      for (Index step = 0; step < count; ++step) {
        const double share = static_cast<double>(step) / static_cast<double>(count);
        sets.events.push_back(
            {tie, share, weight / static_cast<double>(count), at_risk - share * leaving});
      }
    }
    return sets;
  }

  [[nodiscard]] Slope slope(const Vector& predictors, const Vector& weights) const override {
    const auto sets = std::make_shared<const RiskSets>(risk_sets(predictors, weights));
    Slope slope{0, event_.cwiseProduct(weights), Vector(time_.size())};
    slope.log_likelihood = dot(slope.gradient, Vector(predictors.array() - sets->top));
    double hazard = 0;  // of the stratum, up to and with the tie
    auto event = sets->events.rbegin();
    for (Index tie = std::ssize(ties_) - 1; tie >= 0; --tie) {
      double spared = 0;  // what the tie's own events do not bear
      for (; event != sets->events.rend() && event->tie == tie; ++event) {
        slope.log_likelihood -= event->weight * std::log(event->at_risk);
        hazard += event->weight / event->at_risk;
        spared += event->share * event->weight / event->at_risk;
      }
      for (const Index row : part_of(order_, at(ties_, tie).rows)) {
        slope.curvatures(row) = sets->risks(row) * (hazard - event_(row) * spared);
      }
      hazard = at(ties_, tie).starts_stratum ? 0 : hazard;
    }
    slope.gradient -= slope.curvatures;
    slope.coupling = [this, sets](const ColumnList& columns) {
      return means_at_risk(*sets, columns);
    };
    return slope;
  }

  /// Events apart from censored times, each in the order of time.
  [[nodiscard]] Vector fold_keys() const override {
    return 2 * event_ + time_ / std::max(time_.maxCoeff(), 1e-300);
  }

 private:
  [[nodiscard]] Index first_row(const Event& event) const {
    return at(order_, at(ties_, event.tie).rows.begin);
  }

  /// For each event, each column's mean over the rows at risk, times the root of its weight.
  [[nodiscard]] Matrix means_at_risk(const RiskSets& sets, const ColumnList& columns) const {
    const Index width = std::ssize(columns);
    Matrix means(std::ssize(sets.events), width);
    Vector sums(width);
    Vector leaving(width);
    Index event = 0;
    for (Index tie = 0; event < means.rows(); ++tie) {
      if (at(ties_, tie).starts_stratum) {
        sums.setZero();
      }
      leaving.setZero();
      for (const Index row : part_of(order_, at(ties_, tie).rows)) {
        for (Index column = 0; column < width; ++column) {
          const double term = sets.risks(row) * at(columns, column)[row];
          sums(column) += term;
          leaving(column) += event_(row) * term;
        }
      }
      for (; event < means.rows() && at(sets.events, event).tie == tie; ++event) {
        const Event& own = at(sets.events, event);
        const double factor = std::sqrt(own.weight) / own.at_risk;
        for (Index column = 0; column < width; ++column) {
          means(event, column) = factor * (sums(column) - own.share * leaving(column));
        }
      }
    }
    return means;
  }

  Vector time_;
  Vector event_;
  Indices strata_;
  Indices order_;  ///< By stratum, and then from the latest time back.
  std::vector<Tie> ties_;
};

}  // namespace infolith::detail::regression
