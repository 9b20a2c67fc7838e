#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/problem/calls.hpp>

namespace infolith::detail {

class NumberStore final : public Store {
 public:
  explicit NumberStore(Columns columns) : numbers(std::move(columns)) {}

  [[nodiscard]] Index size() const override { return numbers.cols(); }
  [[nodiscard]] bool is_scalar() const override { return numbers.rows() == 1; }

  [[nodiscard]] Stored pick(IndexSpan indices) const override {
    return store_numbers(columns_at(numbers, indices));
  }

  [[nodiscard]] Stored join(std::vector<Stored> parts) const override {
    std::erase_if(parts, [](const Stored& part) { return part->size() == 0; });
    const Index rows = parts.empty() ? 0 : numbers_of(*parts.front()).rows();
    Index count = 0;
    for (const Stored& part : parts) {
      Checks{GaussianNoise::name}.that(numbers_of(*part).rows() == rows,
                                       "every prediction must have the same length");
      count += part->size();
    }
    Columns all(rows, count);
    double* end = all.data();
    for (Stored& part : parts) {
      end = std::copy_n(numbers_of(*part).data(), rows * part->size(), end);
      part.reset();
    }
    return store_numbers(std::move(all));
  }

  [[nodiscard]] Columns coordinates(const Checks& /*check*/) const override { return numbers; }

  [[nodiscard]] Stored with_coordinates(const Columns& columns, Indices& kept) const override {
    kept = indices_of({0, columns.cols()});
    return store_numbers(columns);
  }

  [[nodiscard]] std::string spell(std::string_view label, Index index) const override {
    return is_scalar() ? spelled(label, numbers(0, index))
                       : spelled(label, columns_at(numbers, {&index, 1}));
  }

  [[nodiscard]] Bytes pack() const override { return to_bytes(numbers); }
  [[nodiscard]] Stored unpack(ByteView bytes) const override {
    return store_numbers(from_bytes<Columns>(bytes));
  }

  Columns numbers;
};

INFOLITH_ENGINE Stored store_numbers(Columns numbers) {
  return std::make_shared<NumberStore>(std::move(numbers));
}

INFOLITH_ENGINE const Columns& numbers_of(const Store& values) {
  return static_cast<const NumberStore&>(values).numbers;
}

INFOLITH_ENGINE std::vector<Stored> map_stores(const Store& empty, Index count,
                                               const std::function<Stored(Index)>& work,
                                               const Executor& executor,
                                               const ProgressCallback& progress,
                                               std::string_view stage) {
  if (ExecutorAccess::cluster(executor) == nullptr || empty.pack().empty()) {
    return executor.map(count, work, progress, stage);
  }
  std::vector<Stored> parts;
  for (const Bytes& bytes : executor.map(
           count, [&](Index k) { return work(k)->pack(); }, progress, stage)) {
    parts.push_back(empty.unpack(bytes));
  }
  return parts;
}

INFOLITH_ENGINE Stored map_chunks(Chunks chunks, const std::function<Stored(Chunk)>& work,
                                  const Executor& executor, const ProgressCallback& progress,
                                  std::string_view stage) {
  const Stored empty = work({});
  return empty->join(map_stores(
      *empty, chunks.count(), [&](Index k) { return work(chunks[k]); }, executor, progress, stage));
}

INFOLITH_ENGINE Indices ranks_of(Index count, const std::function<bool(Index, Index)>& less) {
  Indices order = indices_of({0, count});
  const auto before = [&](Index a, Index b) { return less(a, b); };
  if (!std::is_sorted(order.begin(), order.end(), before)) {
    std::sort(order.begin(), order.end(), before);
  }
  Indices ranks(order.size());
  for (std::size_t k = 1; k < order.size(); ++k) {
    at(ranks, order[k]) = at(ranks, order[k - 1]) + (less(order[k - 1], order[k]) ? 1 : 0);
  }
  return ranks;
}

INFOLITH_ENGINE void take_logs(std::span<double> values) {
  // Eigen would peel a map by its address, and its scalar logarithm differs in the last bit.
  const Eigen::ArrayXd logs = Eigen::ArrayXd::Map(values.data(), std::ssize(values)).log();
  std::copy_n(logs.data(), logs.size(), values.data());
}

INFOLITH_ENGINE Eigen::ArrayXd log_densities(const Channel& channel, const Store& outcomes,
                                             Index which, const Store& predictions) {
  Eigen::ArrayXd logs(predictions.size());
  channel.log_densities(outcomes, which, predictions, {0, logs.size()}, logs.data());
  if (const Index k = first_fault(logs); k < logs.size()) {
    throw_model_fault(
        channel.traits.check.function(), "the likelihood's log_density is ", logs[k],
        outcomes.spell(" for outcome ", which),
        predictions.spell(channel.traits.predictive ? " at prediction " : " at latent ", k));
  }
  return logs;
}

INFOLITH_ENGINE Outcomes simulate(const Channel& channel, const Store& predictions,
                                  IndexSpan sources, std::uint64_t key) {
  Outcomes outcomes = channel.simulate(predictions, sources, key);
  for (Index k = 0; k < outcomes.own.size(); ++k) {
    if (!std::isfinite(outcomes.own[k])) [[unlikely]] {
      throw_model_fault(
          channel.traits.check.function(), "the likelihood's log_density is ", outcomes.own[k],
          " for an outcome that its own sample drew", outcomes.values->spell(": ", k),
          predictions.spell(channel.traits.predictive ? ", at prediction " : ", at latent ",
                            at(sources, k)));
    }
  }
  return outcomes;
}

INFOLITH_ENGINE Supported within_support(const Checks& check, const Source& prior,
                                         const Store& shape, const Columns& coordinates) {
  Supported found{{}, {}, Eigen::ArrayXd::Constant(coordinates.cols(), -infinity)};
  found.latents = shape.with_coordinates(coordinates, found.columns);
  const Eigen::ArrayXd logs = log_priors(check, prior, *found.latents);
  for (Index k = 0; k < logs.size(); ++k) {
    found.log_priors[at(found.columns, k)] = logs[k];
  }
  if (std::erase_if(found.columns, [&](Index k) { return found.log_priors[k] == -infinity; }) > 0) {
    Indices possible = indices_of({0, logs.size()});
    std::erase_if(possible, [&](Index k) { return logs[k] == -infinity; });
    found.latents = found.latents->pick(possible);
  }
  return found;
}

/// Of outcome `y` under one column of `GaussianChannel::moments`.
[[nodiscard]] inline double gaussian_log_density(const GaussianNoise* noise, const double* y,
                                                 const double* moments, Index length) {
  using Outputs = Eigen::Map<const Eigen::ArrayXd>;
  const auto residual = Outputs(y, length) - Outputs(moments, length);
  if (noise == nullptr) {
    const Outputs deviations(moments + length, length);
    return -0.5 *
               ((residual / deviations).square().sum() + log_two_pi * static_cast<double>(length)) -
           log_of_product(moments + length, length);
  }
  if (const double precision = noise->common_precision(); precision > 0) {
    return noise->log_normaliser(length) - 0.5 * (residual * precision).square().sum();
  }
  Eigen::ArrayXd whitened = residual;
  noise->whiten(whitened.data(), length);
  return noise->log_normaliser(length) - 0.5 * whitened.square().sum();
}

INFOLITH_ENGINE Stored GaussianChannel::predict(const Stored& latents, Chunk run) const {
  return store_numbers(moments(*latents, run));
}

INFOLITH_ENGINE Outcomes GaussianChannel::simulate(const Store& predictions, IndexSpan sources,
                                                   std::uint64_t key) const {
  const Columns& all = numbers_of(predictions);
  const Index length = outputs(all);
  Columns values(length, std::ssize(sources));
  Eigen::ArrayXd own(values.cols());
  for (Index k = 0; k < values.cols(); ++k) {
    Rng rng = Rng::stream(key, k);
    const double* prediction = &all(0, at(sources, k));
    double* y = &values(0, k);
    std::copy_n(prediction, length, y);
    if (noise != nullptr) {
      noise->add_noise(y, length, rng);
    } else {
      for (Index row = 0; row < length; ++row) {
        y[row] += prediction[length + row] * rng.normal();
      }
    }
    own[k] = log_slope + gaussian_log_density(noise, y, prediction, length);
  }
  return {store_numbers(std::move(values)), std::move(own)};
}

INFOLITH_ENGINE void GaussianChannel::log_densities(const Store& outcomes, Index which,
                                                    const Store& predictions, Chunk run,
                                                    double* logs) const {
  if (run.size == 0) {
    return;
  }
  const Columns& all = numbers_of(predictions);
  const double* y = &numbers_of(outcomes)(0, which);
  Checks{GaussianNoise::name}.size("the outcome", numbers_of(outcomes).rows(), outputs(all));
  if (all.rows() == 1) {
    const double peak = log_slope + noise->log_normaliser(1);
    const double precision = noise->common_precision();
    for (Index k = 0; k < run.size; ++k) {
      const double residual = (*y - all.data()[run.begin + k]) * precision;
      logs[k] = peak - 0.5 * residual * residual;
    }
    return;
  }
  for (Index k = 0; k < run.size; ++k) {
    logs[k] = log_slope + gaussian_log_density(noise, y, &all(0, run.begin + k), outputs(all));
  }
}

}  // namespace infolith::detail
