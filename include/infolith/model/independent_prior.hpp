#pragma once

#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include <infolith/model/prior.hpp>

namespace infolith {
namespace detail {

template <class P>
concept ScalarPrior = Prior<P> && Arithmetic<LatentOf<P>>;

template <class Visit, class... Parts>
void for_each_part(const std::tuple<Parts...>& parts, const Visit& visit) {
  Index index = 0;
  std::apply([&](const Parts&... part) { (visit(index++, part), ...); }, parts);
}

template <class Visit, class Part>
void for_each_part(const std::vector<Part>& parts, const Visit& visit) {
  for (Index index = 0; index < std::ssize(parts); ++index) {
    visit(index, at(parts, index));
  }
}

template <class P>
concept VectorPrior = Prior<P> && EigenPlain<LatentOf<P>> &&(LatentOf<P>::ColsAtCompileTime == 1);

/// The number of coordinates of a prior's latent, as far as its type tells.
template <class P>
inline constexpr int fixed_size = 1;
template <VectorPrior P>
inline constexpr int fixed_size<P> = LatentOf<P>::RowsAtCompileTime;

/// The product of the priors in `Holder`, a tuple or a vector of `Parts`.
template <class Latent, class Holder, class... Parts>
class IndependentPrior {
  static constexpr bool has_density = (DensityPrior<Parts> && ...);
  static constexpr bool has_quantiles = (QuantilePrior<Parts> && ...);

 public:
  explicit IndependentPrior(Holder parts) : parts_(std::move(parts)) {
    for_each_part(parts_, [&]<class Part>(Index, [[maybe_unused]] const Part& part) {
      Index length = fixed_size<Part>;
      if constexpr (fixed_size<Part> == Eigen::Dynamic) {
        Rng rng;
        length = part.sample(rng).size();
      }
      places_.push_back({size_, length});
      size_ += length;
    });
  }

  [[nodiscard]] Latent sample(Rng& rng) const {
    Latent x = Latent::Zero(size_);
    for_each_part(parts_, [&](Index k, const auto& part) { put(part.sample(rng), k, x); });
    return x;
  }

  [[nodiscard]] double log_density(const Latent& x) const requires(has_density) {
    Checks{"independent_prior"}.size("x", x.size(), size_);
    double sum = 0;
    for_each_part(parts_, [&]<class Part>(Index k, const Part& part) {
      using Own = LatentOf<Part>;
      const auto [first, length] = at(places_, k);
      if constexpr (Arithmetic<Own>) {
        sum += part.log_density(static_cast<Own>(x[first]));
      } else {
        sum +=
            part.log_density(Own(x.segment(first, length).template cast<typename Own::Scalar>()));
      }
    });
    return sum;
  }

  [[nodiscard]] Index uniform_count() const requires(has_quantiles) {
    Index count = 0;
    for_each_part(parts_, [&](Index, const auto& part) { count += part.uniform_count(); });
    return count;
  }

  [[nodiscard]] Latent from_uniforms(std::span<const double> u) const requires(has_quantiles) {
    Checks{"independent_prior"}.size("uniforms", std::ssize(u), uniform_count());
    Latent x = Latent::Zero(size_);
    for_each_part(parts_, [&](Index k, const auto& part) {
      const std::size_t used = to_size(part.uniform_count());
      put(part.from_uniforms(u.first(used)), k, x);
      u = u.subspan(used);
    });
    return x;
  }

 private:
  template <class Own>
  void put(const Own& value, Index part, Latent& x) const {
    const auto [first, length] = at(places_, part);
    if constexpr (Arithmetic<Own>) {
      x[first] = static_cast<double>(value);
    } else {
      Checks{"independent_prior"}.size("every draw of a part", value.size(), length);
      for (Index k = 0; k < length; ++k) {
        x[first + k] = static_cast<double>(value[k]);
      }
    }
  }

  Holder parts_;
  std::vector<Chunk> places_;  // of each part in the latent
  Index size_ = 0;
};

}  // namespace detail

/// Independent priors of numbers or Eigen vectors as one prior over a vector that holds them end to
/// end. Its size is fixed if all theirs are. It has a density, and takes Sobol points, if every
/// part does.
template <class... Parts>
requires((detail::ScalarPrior<Parts> || detail::VectorPrior<Parts>)&&...)
    [[nodiscard]] auto independent_prior(const Parts&... parts) {
  static_assert(sizeof...(Parts) > 0, "infolith: independent_prior needs at least one prior");
  using Holder = std::tuple<detail::PriorObject<Parts>...>;
  constexpr int size = ((detail::fixed_size<Parts> == Eigen::Dynamic) || ...)
                           ? Eigen::Dynamic
                           : (0 + ... + detail::fixed_size<Parts>);
  return detail::IndependentPrior<Eigen::Vector<double, size>, Holder, Parts...>(
      Holder{as_prior(parts)...});
}

/// The same for a list of priors of one type, over `Eigen::VectorXd`.
/// @throws std::invalid_argument if the list is empty.
template <detail::ScalarPrior Part>
[[nodiscard]] auto independent_prior(const std::vector<Part>& parts) {
  detail::Checks{"independent_prior"}.that(!parts.empty(), "parts must not be empty");
  std::vector<detail::PriorObject<Part>> objects;
  objects.reserve(parts.size());
  for (const Part& part : parts) {
    objects.push_back(as_prior(part));
  }
  return detail::IndependentPrior<Eigen::VectorXd, decltype(objects), Part>(std::move(objects));
}

}  // namespace infolith
