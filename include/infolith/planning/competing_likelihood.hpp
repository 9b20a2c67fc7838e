#pragma once

#include <tuple>
#include <utility>
#include <variant>

#include <infolith/core/bytes.hpp>
#include <infolith/model/count_likelihoods.hpp>

namespace infolith {
namespace detail {

template <std::size_t k>
using Alternative = std::integral_constant<std::size_t, k>;

/// `visit(Alternative<index>{})`, for an index below `count` that is known only at run time.
template <std::size_t count, std::size_t k = 0, class Visit>
auto visit_alternative(std::size_t index, const Visit& visit) -> decltype(visit(Alternative<0>{})) {
  if constexpr (k + 1 < count) {
    if (index != k) {
      return visit_alternative<count, k + 1>(index, visit);
    }
  }
  return visit(Alternative<k>{});
}

template <Travels... Types>
struct Wire<std::variant<Types...>> {
  using Variant = std::variant<Types...>;

  static void write(Bytes& bytes, const Variant& value) {
    Wire<std::size_t>::write(bytes, value.index());
    std::visit([&]<class T>(const T& held) { Wire<T>::write(bytes, held); }, value);
  }
  static Variant read(ByteView& bytes) {
    return visit_alternative<sizeof...(Types)>(Wire<std::size_t>::read(bytes), [&](auto k) {
      return Variant(std::in_place_index<k>,
                     Wire<std::variant_alternative_t<k, Variant>>::read(bytes));
    });
  }
};

template <class Part>
using FamilyOf = std::remove_cvref_t<decltype(std::declval<const Part&>().family())>;

/// Families without settings, such as Bernoulli's, can serve all the models at once.
template <class... Parts>
concept ShareFamily =
    (std::is_empty_v<FamilyOf<Parts>> && ...) &&
    (std::same_as<FamilyOf<Parts>, FamilyOf<std::tuple_element_t<0, std::tuple<Parts...>>>> && ...);

/// `visit(part, held)` for the alternative that `value` holds and the part in the same place.
template <class... Parts, class... Types, class Visit>
auto visit_competitor(const std::tuple<Parts...>& parts, const std::variant<Types...>& value,
                      const Visit& visit) {
  static_assert(sizeof...(Parts) == sizeof...(Types),
                "infolith: competing_likelihood needs one likelihood for each model");
  return visit_alternative<sizeof...(Parts)>(
      value.index(), [&](auto k) { return visit(std::get<k>(parts), std::get<k>(value)); });
}

template <class... Parts>
struct CompetingFamily {
  const std::tuple<Parts...>& parts;

  template <class... Predictions>
  [[nodiscard]] auto sample(const std::variant<Predictions...>& prediction, Rng& rng) const {
    return visit_competitor(parts, prediction, [&](const auto& part, const auto& p) {
      return part.family().sample(p, rng);
    });
  }

  template <class Outcome, class... Predictions>
  [[nodiscard]] double log_density(const Outcome& y,
                                   const std::variant<Predictions...>& prediction) const {
    return visit_competitor(parts, prediction, [&](const auto& part, const auto& p) -> double {
      return part.family().log_density(y, p);
    });
  }

  template <class... Predictions>
  [[nodiscard]] Index outcome_limit(const std::variant<Predictions...>& prediction) const
      requires(CountFamily<FamilyOf<Parts>, Predictions>&&...) {
    return visit_competitor(parts, prediction, [](const auto& part, const auto& p) {
      return part.family().outcome_limit(p);
    });
  }

  template <class... Predictions>
  void masses(const std::variant<Predictions...>& prediction, OutcomeMasses& result) const {
    visit_competitor(parts, prediction,
                     [&](const auto& part, const auto& p) { part.family().masses(p, result); });
  }
};

template <class... Parts>
struct CompetingLikelihood {
  std::tuple<Parts...> parts;

  template <class... Latents, class Action>
  [[nodiscard]] auto sample(const std::variant<Latents...>& x, const Action& action,
                            Rng& rng) const {
    static_assert((checked_likelihood<Parts, Latents, Action>() && ...));
    using Outcome = std::common_type_t<OutcomeOf<Parts, Latents, Action>...>;
    return visit_competitor(parts, x, [&](const auto& part, const auto& latent) {
      return static_cast<Outcome>(part.sample(latent, action, rng));
    });
  }

  template <class Outcome, class... Latents, class Action>
  [[nodiscard]] double log_density(const Outcome& y, const std::variant<Latents...>& x,
                                   const Action& action) const {
    return visit_competitor(parts, x, [&](const auto& part, const auto& latent) -> double {
      return part.log_density(y, latent, action);
    });
  }

  template <class... Latents, class Action>
  [[nodiscard]] auto predict(const std::variant<Latents...>& x, const Action& action) const
      requires(PredictiveLikelihood<Parts, Latents, Action>&&...) {
    if constexpr (ShareFamily<Parts...>) {
      return visit_competitor(parts, x, [&](const auto& part, const auto& latent) {
        return part.predict(latent, action);
      });
    } else {
      using Prediction = std::variant<decltype(std::declval<const Parts&>().predict(
          std::declval<const Latents&>(), action))...>;
      return visit_alternative<sizeof...(Parts)>(x.index(), [&](auto k) {
        return Prediction(std::in_place_index<k>,
                          std::get<k>(parts).predict(std::get<k>(x), action));
      });
    }
  }

  [[nodiscard]] auto family() const {
    if constexpr (ShareFamily<Parts...>) {
      return std::get<0>(parts).family();
    } else {
      return CompetingFamily<Parts...>{parts};
    }
  }
};

}  // namespace detail

/// One likelihood for each model of a `ModelBelief`, in its order. Their outcomes have one type.
template <class... Parts>
[[nodiscard]] auto competing_likelihood(Parts... parts) {
  return detail::CompetingLikelihood<Parts...>{{std::move(parts)...}};
}

}  // namespace infolith
