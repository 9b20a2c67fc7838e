#pragma once

#include <tuple>
#include <utility>
#include <vector>

#include <infolith/model/model_likelihood.hpp>

namespace infolith {
namespace detail {

/// `visit(std::get<k>(tuples)...)` for each k, in order, as a tuple.
template <class Visit, class First, class... Others>
[[nodiscard]] auto zip_tuples(const Visit& visit, const First& first, const Others&... others) {
  const auto one = [&]<std::size_t k>(std::integral_constant<std::size_t, k>) {
    return visit(std::get<k>(first), std::get<k>(others)...);
  };
  const auto all = [&]<std::size_t... k>(std::index_sequence<k...>) {
    using Result = std::tuple<decltype(one(std::integral_constant<std::size_t, k>{}))...>;
    return Result{one(std::integral_constant<std::size_t, k>{})...};
  };
  return all(std::make_index_sequence<std::tuple_size_v<First>>{});
}

template <class Tuple>
[[nodiscard]] double tuple_sum(const Tuple& terms) {
  return std::apply([](auto... term) { return (0.0 + ... + term); }, terms);
}

/// `visit(item)` for each item, in order, as a vector.
template <class Range, class Visit>
[[nodiscard]] auto map_range(const Range& items, const Visit& visit) {
  std::vector<decltype(visit(*std::begin(items)))> results;
  results.reserve(static_cast<std::size_t>(std::size(items)));
  for (const auto& item : items) {
    results.push_back(visit(item));
  }
  return results;
}

template <class... Parts>
struct JointFamily {
  const std::tuple<Parts...>& parts;

  template <class Predictions>
  [[nodiscard]] auto sample(const Predictions& predictions, Rng& rng) const {
    return zip_tuples([&](const auto& part, const auto& p) { return part.family().sample(p, rng); },
                      parts, predictions);
  }

  template <class Outcomes, class Predictions>
  [[nodiscard]] double log_density(const Outcomes& outcomes, const Predictions& predictions) const {
    const auto term = [](const auto& part, const auto& y, const auto& p) {
      return part.family().log_density(y, p);
    };
    return tuple_sum(zip_tuples(term, parts, outcomes, predictions));
  }
};

template <class Latent, class Action, class... Parts>
concept AllPredictive = (PredictiveLikelihood<Parts, Latent, Action> && ...);

template <class... Parts>
struct JointLikelihood {
  std::tuple<Parts...> parts;

  template <class Latent, class Action>
  [[nodiscard]] auto sample(const Latent& x, const Action& action, Rng& rng) const {
    static_assert((checked_likelihood<Parts, Latent, Action>() && ...));
    return zip_tuples([&](const auto& part) { return part.sample(x, action, rng); }, parts);
  }

  template <class Outcomes, class Latent, class Action>
  [[nodiscard]] double log_density(const Outcomes& ys, const Latent& x, const Action& a) const {
    const auto term = [&](const auto& part, const auto& y) { return part.log_density(y, x, a); };
    return tuple_sum(zip_tuples(term, parts, ys));
  }

  template <class Latent, class Action>
  [[nodiscard]] auto predict(const Latent& x, const Action& action) const
      requires(AllPredictive<Latent, Action, Parts...>) {
    return zip_tuples([&](const auto& part) { return part.predict(x, action); }, parts);
  }

  [[nodiscard]] JointFamily<Parts...> family() const { return {parts}; }

  /// Each part that has a state sees its own outcome.
  template <class Action, class... Outcomes>
  void advance(const Action& action,
               const std::tuple<Outcomes...>& ys) requires(Advances<Parts, Action, Outcomes> ||
                                                           ...) {
    [&]<std::size_t... k>(std::index_sequence<k...>) {
      (advance_if_stateful(std::get<k>(parts), action, std::get<k>(ys)), ...);
    }
    (std::index_sequence_for<Parts...>{});
  }
};

/// The sum of `term(outcome, item)` over two lists of one length.
template <class Outcomes, class Items, class Term>
[[nodiscard]] double paired_sum(const Outcomes& outcomes, const Items& items, const Term& term) {
  Checks{"repeated_likelihood"}.size("the outcome", std::ssize(outcomes), std::ssize(items));
  double sum = 0;
  auto y = std::begin(outcomes);
  for (const auto& item : items) {
    sum += term(*y++, item);
  }
  return sum;
}

template <class Single>
struct RepeatedFamily {
  const Single& single;

  template <class Predictions>
  [[nodiscard]] auto sample(const Predictions& predictions, Rng& rng) const {
    return map_range(predictions, [&](const auto& p) { return single.family().sample(p, rng); });
  }

  template <class Outcomes, class Predictions>
  [[nodiscard]] double log_density(const Outcomes& outcomes, const Predictions& predictions) const {
    return paired_sum(outcomes, predictions, [&](const auto& y, const auto& p) {
      return single.family().log_density(y, p);
    });
  }
};

template <class Single>
struct RepeatedLikelihood {
  template <class Latent, class Actions>
  static constexpr bool has_state =
      StatefulLikelihood<Single, Latent, std::ranges::range_value_t<Actions>>;

  Single single;

  template <class Latent, class Actions>
  [[nodiscard]] auto sample(const Latent& x, const Actions& actions, Rng& rng) const {
    if constexpr (has_state<Latent, Actions>) {
      Single now = single;
      return map_range(actions, [&](const auto& action) {
        auto y = now.sample(x, action, rng);
        now.advance(action, std::as_const(y));
        return y;
      });
    } else {
      return map_range(actions, [&](const auto& action) { return single.sample(x, action, rng); });
    }
  }

  template <class Outcomes, class Latent, class Actions>
  [[nodiscard]] double log_density(const Outcomes& ys, const Latent& x, const Actions& all) const {
    if constexpr (has_state<Latent, Actions>) {
      Single now = single;
      return paired_sum(ys, all, [&](const auto& y, const auto& a) {
        const double term = now.log_density(y, x, a);
        now.advance(a, y);
        return term;
      });
    } else {
      return paired_sum(ys, all,
                        [&](const auto& y, const auto& a) { return single.log_density(y, x, a); });
    }
  }

  template <class Latent, class Actions>
  [[nodiscard]] auto predict(const Latent& x, const Actions& actions) const
      requires(PredictiveLikelihood<Single, Latent, std::ranges::range_value_t<Actions>> &&
               !has_state<Latent, Actions>) {
    return map_range(actions, [&](const auto& action) { return single.predict(x, action); });
  }

  [[nodiscard]] RepeatedFamily<Single> family() const { return {single}; }
};

/// The predictions for a list of actions, stacked in one vector.
template <class Single>
struct StackedModel {
  Single single;

  template <class Latent, class Actions>
  [[nodiscard]] Eigen::VectorXd operator()(const Latent& x, const Actions& actions) const {
    static_assert(!StatefulLikelihood<Single, Latent, std::ranges::range_value_t<Actions>>,
                  "infolith: a likelihood with advance() and a ready-made family needs state()");
    Eigen::VectorXd stacked;
    Index done = 0;
    for (const auto& action : actions) {
      const auto part = as_column(single.predict(x, action));
      if (done == 0) {
        stacked.resize(part.size() * std::ssize(actions));
      }
      Checks{"repeated_likelihood"}.size("each prediction", part.size(),
                                         stacked.size() / std::ssize(actions));
      stacked.segment(part.size() * done++, part.size()) = part;
    }
    return stacked;
  }
};

}  // namespace detail

/// Different measurements made with one action, independent given the latent. The outcome is a
/// `std::tuple` of theirs.
template <class... Parts>
[[nodiscard]] auto joint_likelihood(Parts... parts) {
  return detail::JointLikelihood<Parts...>{{std::move(parts)...}};
}

/// One measurement made at each of a list of actions, independent given the latent. For constant
/// Gaussian, log-normal or additive noise the outcomes are stacked in an `Eigen::VectorXd`, which
/// keeps the fast routes; otherwise they come in a `std::vector`. With a state the actions are
/// taken in turn, and the outcomes always come in a `std::vector`.
template <class Single>
[[nodiscard]] auto repeated_likelihood(Single single) {
  if constexpr (
      requires { single.family().repeated(); } && !requires { single.state(); }) {
    auto family = single.family().repeated();
    return detail::ModelLikelihood(detail::StackedModel<Single>{std::move(single)},
                                   std::move(family));
  } else {
    return detail::RepeatedLikelihood<Single>{std::move(single)};
  }
}

}  // namespace infolith
