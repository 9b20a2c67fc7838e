#pragma once

#include <infolith/detail/archive/archive.hpp>
#include <infolith/regression/outcomes.hpp>
#include <infolith/regression/support_posterior.hpp>

namespace infolith::detail::regression {

/// What a file holds of a type: `members`, in this order. docs/reference/format.md lists them. A
/// change here needs a new version of the kind, and a reader for the old one.
template <class T>
struct Stored;

template <>
struct Stored<SparseModel> {
  static auto members(auto& model) {
    return std::tie(model.support, model.coefficients, model.intercept);
  }
};

template <>
struct Stored<PathStep> {
  static auto members(auto& step) {
    return std::tie(step.columns, step.coefficients, step.intercept, step.objective,
                    step.log_evidence);
  }
};

template <>
struct Stored<TuningCurve> {
  static auto members(auto& curve) {
    return std::tie(curve.penalty, curve.scores, curve.standard_errors);
  }
};

template <>
struct Stored<DuplicateColumn> {
  static auto members(auto& copy) { return std::tie(copy.column, copy.original); }
};

template <>
struct Stored<BaselineSurvival> {
  static auto members(auto& own) {
    return std::tie(own.stratum, own.times, own.survival, own.cumulative_hazard);
  }
};

template <>
struct Stored<CredibleSet> {
  static auto members(auto& set) { return std::tie(set.columns, set.probability); }
};

template <>
struct Stored<RegressionFit> {
  static constexpr ArchiveKind kind{"linear", 1};
  static auto members(auto& fit) {
    return std::tie(fit.support, fit.coefficients, fit.intercept, fit.covariance, fit.support_means,
                    fit.centre_variance, fit.noise_variance, fit.degrees_of_freedom,
                    fit.prior_strength, fit.objective, fit.log_evidence, fit.path, fit.tuning,
                    fit.validation_error, fit.size_was_cut, fit.size_at_limit, fit.proven_optimal,
                    fit.gap, fit.nodes, fit.constant_columns, fit.duplicate_columns, fit.unshrunk,
                    fit.unshrunk_covariance, fit.prior_was_tuned, fit.lower_bounds,
                    fit.upper_bounds);
  }
};

template <>
struct Stored<OutcomeFit> {
  static auto members(auto& fit) {
    return std::tuple_cat(Stored<RegressionFit>::members(fit),
                          std::tie(fit.log_likelihood, fit.separated, fit.converged));
  }
};

template <>
struct Stored<LogisticFit> : Stored<OutcomeFit> {
  static constexpr ArchiveKind kind{"logistic", 1};
};

template <>
struct Stored<PoissonFit> : Stored<OutcomeFit> {
  static constexpr ArchiveKind kind{"poisson", 1};
};

template <>
struct Stored<CoxFit> {
  static constexpr ArchiveKind kind{"cox", 1};
  static auto members(auto& fit) {
    return std::tuple_cat(Stored<OutcomeFit>::members(fit), std::tie(fit.baselines));
  }
};

template <>
struct Stored<MultiResponseFit> {
  static constexpr ArchiveKind kind{"linears", 1};
  static auto members(auto& fit) { return std::tie(fit.support, fit.responses); }
};

template <>
struct Stored<MultinomialFit> {
  static constexpr ArchiveKind kind{"classes", 1};
  static auto members(auto& fit) { return std::tie(fit.support, fit.labels, fit.classes); }
};

template <>
struct Stored<SupportPosterior> {
  static constexpr ArchiveKind kind{"supports", 1};
  static auto members(auto& own) {
    return std::tie(own.inclusion_probabilities, own.standard_errors, own.credible_sets,
                    own.converged, own.coefficients, own.intercept, own.noise_variance,
                    own.noise_degrees_of_freedom, own.background_probability, own.size_at_limit,
                    own.rounds, own.constant_columns, own.family, own.approximate, own.draws);
  }
};

template <class T>
concept SavedFit = requires {
  Stored<T>::kind;
};

template <class T>
void write_stored(Bytes& bytes, const T& value) {
  if constexpr (Travels<T>) {
    Wire<T>::write(bytes, value);
  } else if constexpr (std::same_as<T, std::shared_ptr<const Draws>>) {
    Checks{"save_fit"}.that(value != nullptr, "the posterior must come from support_posterior");
    Wire<Draws>::write(bytes, *value);
  } else if constexpr (requires { value.begin(); }) {
    write_size(bytes, value.size());
    for (const auto& item : value) {
      write_stored(bytes, item);
    }
  } else {
    std::apply([&](const auto&... members) { (write_stored(bytes, members), ...); },
               Stored<T>::members(value));
  }
}

template <class T>
void read_stored(ByteView& bytes, T& value) {
  if constexpr (Travels<T>) {
    value = Wire<T>::read(bytes);
  } else if constexpr (std::same_as<T, std::shared_ptr<const Draws>>) {
    value = std::make_shared<const Draws>(Wire<Draws>::read(bytes));
  } else if constexpr (requires { value.begin(); }) {
    for (std::size_t count = read_size(bytes); count > 0; --count) {
      read_stored(bytes, value.emplace_back());
    }
  } else {
    std::apply([&](auto&... members) { (read_stored(bytes, members), ...); },
               Stored<T>::members(value));
  }
}

}  // namespace infolith::detail::regression
