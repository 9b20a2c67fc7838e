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

/// The product of the scalar priors in `Holder`, a tuple or a vector of `Parts`.
template <class Latent, class Holder, class... Parts>
class IndependentPrior {
  static constexpr bool has_density = (DensityPrior<Parts> && ...);
  static constexpr bool has_quantiles = (QuantilePrior<Parts> && ...);

 public:
  IndependentPrior(Holder parts, Index size) : parts_(std::move(parts)), size_(size) {}

  [[nodiscard]] Latent sample(Rng& rng) const {
    Latent x = Latent::Zero(size_);
    for_each_part(parts_,
                  [&](Index k, const auto& part) { x[k] = static_cast<double>(part.sample(rng)); });
    return x;
  }

  [[nodiscard]] double log_density(const Latent& x) const requires(has_density) {
    Checks{"independent_prior"}.size("x", x.size(), size_);
    double sum = 0;
    for_each_part(parts_, [&]<class Part>(Index k, const Part& part) {
      sum += part.log_density(static_cast<LatentOf<Part>>(x[k]));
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
      x[k] = static_cast<double>(part.from_uniforms(u.first(used)));
      u = u.subspan(used);
    });
    return x;
  }

 private:
  Holder parts_;
  Index size_;
};

}  // namespace detail

/// Independent scalar priors as one prior over a fixed-size Eigen vector. It has a density, and
/// takes Sobol points, if every part does.
template <detail::ScalarPrior... Parts>
[[nodiscard]] auto independent_prior(const Parts&... parts) {
  static_assert(sizeof...(Parts) > 0, "infolith: independent_prior needs at least one prior");
  using Holder = std::tuple<detail::PriorObject<Parts>...>;
  return detail::IndependentPrior<Eigen::Vector<double, sizeof...(Parts)>, Holder, Parts...>(
      Holder{as_prior(parts)...}, sizeof...(Parts));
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
  return detail::IndependentPrior<Eigen::VectorXd, decltype(objects), Part>(std::move(objects),
                                                                            std::ssize(parts));
}

}  // namespace infolith
