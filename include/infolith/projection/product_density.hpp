#pragma once

#include <memory>
#include <vector>

#include <infolith/model/independent_prior.hpp>
#include <infolith/projection/truncated.hpp>

namespace infolith {
namespace detail {

class ScalarFactor;
using SharedFactor = std::shared_ptr<const ScalarFactor>;

/// One coordinate of a product density, of any family.
class ScalarFactor {
 public:
  virtual ~ScalarFactor() = default;
  [[nodiscard]] virtual double sample(Rng& rng) const = 0;
  [[nodiscard]] virtual double log_density(double x) const = 0;
  [[nodiscard]] virtual Projection<SharedFactor> restricted(const Interval& interval) const = 0;
};

struct PointMass {
  double value = 0;
  [[nodiscard]] double sample(Rng& /*rng*/) const { return value; }
  [[nodiscard]] double log_density(double x) const { return x == value ? 0 : -infinity; }
};

template <class Part>
class FactorOf final : public ScalarFactor {
 public:
  explicit FactorOf(const Part& part) : part_(part), prior_(as_prior(part)) {}

  [[nodiscard]] double sample(Rng& rng) const override {
    return static_cast<double>(prior_.sample(rng));
  }

  [[nodiscard]] double log_density(double x) const override {
    const auto own = static_cast<LatentOf<Part>>(x);
    const bool changed = std::is_integral_v<LatentOf<Part>> && static_cast<double>(own) != x;
    return changed ? -infinity : static_cast<double>(prior_.log_density(own));
  }

  [[nodiscard]] Projection<SharedFactor> restricted(const Interval& interval) const override {
    if constexpr (requires { restrict_to(part_, interval); }) {
      const auto result = restrict_to(part_, interval);
      return {std::make_shared<FactorOf<decltype(result.distribution)>>(result.distribution),
              result.cost};
    } else if constexpr (std::same_as<Part, PointMass>) {
      Checks{"restrict_to"}.that(interval.lower <= part_.value && part_.value <= interval.upper,
                                 "a coordinate held at ", part_.value,
                                 " lies outside its interval");
      return {std::make_shared<FactorOf>(part_), 0};
    } else {
      throw_misuse("restrict_to", "only a Boost.Math factor can be restricted to an interval");
    }
  }

 private:
  Part part_;
  PriorObject<Part> prior_;
};

template <class Part>
concept ScalarDensity = ScalarPrior<Part> && DensityPrior<Part>;

struct ProductParts {
  std::vector<SharedFactor> factors;

  [[nodiscard]] double log_density(const Checks& check, Index coordinate, double x) const {
    const double result = at(factors, coordinate)->log_density(x);
    if (!(result < infinity)) {
      throw_model_fault(check.function(), "the log density of coordinate ", coordinate, " is ",
                        result, " at ", x);
    }
    return result;
  }
};

}  // namespace detail

/// Independent coordinates, each a Boost.Math distribution or a scalar prior with `log_density`.
/// It is a prior over `Eigen::VectorXd`, and projections keep it a product.
class ProductDensity {
 public:
  template <detail::ScalarDensity... Parts>
  explicit ProductDensity(const Parts&... parts)
      : parts_{{std::make_shared<detail::FactorOf<Parts>>(parts)...}} {}

  template <detail::ScalarDensity Part>
  explicit ProductDensity(const std::vector<Part>& parts) {
    for (const Part& part : parts) {
      parts_.factors.push_back(std::make_shared<detail::FactorOf<Part>>(part));
    }
  }

  [[nodiscard]] Index dimension() const { return std::ssize(parts_.factors); }

  [[nodiscard]] Eigen::VectorXd sample(Rng& rng) const {
    return detail::filled_vector(
        dimension(), [&](Index j) { return detail::at(parts_.factors, j)->sample(rng); });
  }

  /// A coordinate that is held adds 0 at its value and -infinity elsewhere.
  [[nodiscard]] double log_density(const Eigen::VectorXd& x) const {
    const detail::Checks check{"ProductDensity"};
    check.size("x", x.size(), dimension());
    double sum = 0;
    for (Index j = 0; j < dimension(); ++j) {
      sum += parts_.log_density(check, j, x[j]);
    }
    return sum;
  }

 private:
  friend struct detail::PartsAccess;
  detail::ProductParts parts_;
};

namespace detail {

[[nodiscard]] inline Projection<ProductDensity> fix_coordinates(const Checks& check,
                                                                const ProductDensity& p,
                                                                const FixedCoordinates& fixed) {
  ProductDensity result = p;
  ProductParts& parts = PartsAccess::of(result);
  double cost = 0;
  for (Index k = 0; k < fixed.values.size(); ++k) {
    const Index j = at(fixed.coordinates, k);
    cost -= parts.log_density(check, j, fixed.values[k]);
    check.that(cost < infinity, "coordinate ", j, " has density 0 at ", fixed.values[k]);
    at(parts.factors, j) = std::make_shared<FactorOf<PointMass>>(PointMass{fixed.values[k]});
  }
  return {std::move(result), cost};
}

}  // namespace detail

/// A product density restricted to a box, with one interval for each coordinate.
/// @throws std::invalid_argument if the box has probability 0, or bounds a factor of the user's
/// own.
[[nodiscard]] inline Projection<ProductDensity> restrict_to(const ProductDensity& p,
                                                            const std::vector<Interval>& box) {
  detail::Checks{"restrict_to"}.size("box", std::ssize(box), p.dimension());
  ProductDensity result = p;
  detail::ProductParts& parts = detail::PartsAccess::of(result);
  double cost = 0;
  for (std::size_t j = 0; j < box.size(); ++j) {
    if (box[j].lower != -detail::infinity || box[j].upper != detail::infinity) {
      const Projection<detail::SharedFactor> factor = parts.factors[j]->restricted(box[j]);
      parts.factors[j] = factor.distribution;
      cost += factor.cost;
    }
  }
  return {std::move(result), cost};
}

}  // namespace infolith
