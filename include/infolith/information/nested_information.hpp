#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <infolith/detail/routes/nested_terms.hpp>
#include <infolith/information/intervals.hpp>
#include <infolith/model/target.hpp>

namespace infolith {

enum class Average {
  catoni,  ///< With the paper's alpha and the sample variance.
  sample_mean,
};

enum class InnerSamples {
  shared,  ///< One set for all outer samples: the model runs outer + inner times.
  fresh,   ///< A set for each, as in the paper: the model runs outer * (inner + 1) times.
};

struct NestedInformationOptions {
  Index outer = 4000;  ///< N, from 2 to 1e8.
  Index inner = 4000;  ///< M, from 1 to 1e8. A finite prior is summed exactly instead.
  double confidence = 0.95;
  Average average = Average::catoni;  ///< Of the outer terms. It affects `nested` alone.
  InnerSamples inner_samples = InnerSamples::shared;
  Average inner_average = Average::sample_mean;  ///< Catoni's raises the bias, and is slow.
  Executor executor{};
  ProgressCallback progress{};
};

/// In expectation, contrastive <= the information <= nested.
struct NestedInformation : Information {
  double nested = 0;             ///< The paper's estimate; +infinity if an inner mean was 0.
  double contrastive = 0;        ///< With each sample's own term in its inner mean.
  bool inner_too_small = false;  ///< `value` is then `contrastive`, and otherwise `nested`.
};

namespace detail {

[[nodiscard]] inline Eigen::ArrayXd join_terms(const std::vector<NestedTerms>& chunks,
                                               Eigen::ArrayXd NestedTerms::*member, Index count) {
  Eigen::ArrayXd all(count);
  Index done = 0;
  for (const NestedTerms& chunk : chunks) {
    all.segment(done, (chunk.*member).size()) = chunk.*member;
    done += (chunk.*member).size();
  }
  return all;
}

/// The variance that a shared inner set adds, from the jackknife columns `first` and `first` + 1.
///
/// The covariance between the two halves of the outer samples leaves out what their own variance
/// already holds. The estimate depends on the inner set only to second order, as E p(y | x) / p(y)
/// is 1 for every x, and a jackknife counts second-order variance twice.
[[nodiscard]] inline double inner_variance(const std::vector<NestedTerms>& chunks, Index first,
                                           Index outer) {
  const Index blocks = chunks.front().jackknife.rows();
  if (blocks == 0) {
    return 0;
  }
  Eigen::ArrayXd one = Eigen::ArrayXd::Zero(blocks);
  Eigen::ArrayXd other = one;
  for (const NestedTerms& chunk : chunks) {
    one += chunk.jackknife.col(first);
    other += chunk.jackknife.col(first + 1);
  }
  const double half = static_cast<double>(outer) / 2;
  const double covariance = ((one - one.mean()) * (other - other.mean())).mean() / (half * half);
  return std::max(0.0, covariance * static_cast<double>(blocks - 1) / 2);
}

/// The mean of terms drawn one to a stratum, with its error from neighbouring strata.
[[nodiscard]] inline Mean stratified_mean(const Eigen::ArrayXd& terms) {
  const Index n = terms.size();
  const double variance = 0.5 * (terms.tail(n - 1) - terms.head(n - 1)).square().mean();
  return {terms.mean(), std::sqrt(variance / static_cast<double>(n))};
}

/// `entropy` is that of a finite prior, whose terms are stratified and have no inner error.
template <class Options>
[[nodiscard]] NestedInformation summarise_nested(const std::vector<NestedTerms>& chunks,
                                                 std::optional<double> entropy,
                                                 const Options& options) {
  Eigen::ArrayXd terms = join_terms(chunks, &NestedTerms::contrastive, options.outer);
  Mean low = entropy ? stratified_mean(terms) : mean_of(terms);
  terms = join_terms(chunks, &NestedTerms::nested, options.outer);
  Mean high = entropy ? low : mean_of(terms);
  low.error = std::hypot(low.error, std::sqrt(inner_variance(chunks, 2, options.outer)));
  high.error = std::hypot(high.error, std::sqrt(inner_variance(chunks, 0, options.outer)));

  if (chunks.front().robust_nested.size() > 0) {
    terms = join_terms(chunks, &NestedTerms::robust_nested, options.outer);
  }
  NestedInformation result;
  result.nested = terms.mean();
  if (options.average == Average::catoni && std::isfinite(result.nested)) {
    result.nested = paper_catoni_mean(terms);
  }
  result.contrastive = low.value;
  result.inner_too_small = std::max(high.value, result.nested) - low.value > plain_gap;
  result.value = result.inner_too_small ? result.contrastive : result.nested;
  result.standard_error = result.inner_too_small ? low.error : high.error;

  const auto n = static_cast<double>(options.outer);
  const double z = -normal_quantile((1 - options.confidence) / 2);
  const double t = student_quantile(z, n - 1);
  const double lower = low.value - score_margin(t * low.error, unseen_loss(z, n, low.value));
  const double upper = high.value + score_margin(t * high.error, unseen_gain(z, n));
  result.lower = std::min(result.value, std::max(lower, 0.0));
  result.upper = std::max(result.value, std::min(upper, entropy.value_or(infinity)));
  return result;
}

inline void check_options(const Checks& check, const NestedInformationOptions& options) {
  constexpr Index most = 100'000'000;
  check.at_least("outer", options.outer, 2);
  check.at_most("outer", options.outer, most);
  check.at_least("inner", options.inner, 1);
  check.at_most("inner", options.inner, most);
  check.open_unit("confidence", options.confidence);
}

}  // namespace detail

/// The nested Monte Carlo estimate of the information, in nats, that the outcome of `action` holds
/// about the latent, at fixed sample sizes. `mutual_information` chooses the sizes for you.
/// @throws std::invalid_argument for a bad option, std::domain_error for a model's NaN.
template <class P, class L, class Action>
[[nodiscard]] NestedInformation nested_information(const P& prior, const L& likelihood,
                                                   const Action& action, Rng& rng,
                                                   const NestedInformationOptions& options = {}) {
  if constexpr (detail::checked_problem<P, L, Action>()) {
    static_assert(!TargetPrior<P>, "infolith: use mutual_information for a prior with a target");
    const detail::Checks check{"nested_information"};
    detail::check_options(check, options);
    const detail::Channel<L, LatentOf<P>, Action> channel(check.function(), likelihood, action);
    const auto& sampler = as_prior(prior);
    const detail::NestedJob job{
        options.outer, options.inner,    options.inner_average == Average::catoni,
        rng(),         options.executor, options.progress};
    if constexpr (FinitePrior<P>) {
      const detail::FiniteSupport support(channel, sampler, options.executor, options.progress);
      return detail::summarise_nested(detail::exact_terms(channel, support, job),
                                      detail::entropy(support.weights.array()), options);
    } else {
      return detail::summarise_nested(options.inner_samples == InnerSamples::shared
                                          ? detail::shared_terms(channel, sampler, job)
                                          : detail::fresh_terms(channel, sampler, job),
                                      std::nullopt, options);
    }
  } else {
    return {};
  }
}

}  // namespace infolith
