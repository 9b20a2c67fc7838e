#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include <infolith/detail/numeric/values.hpp>
#include <infolith/model/likelihood.hpp>

namespace infolith {

/// A vectorised simulator: `predict_batch(latents, action)` returns an Eigen vector with one number
/// for each latent, or a matrix with one row for each.
template <class M, class Latent, class Action>
concept BatchedModel = requires(const M& model, std::span<const Latent> x, const Action& action) {
  { model.predict_batch(x, action) } -> detail::EigenDense;
};

/// A model with `jacobian(x, action)`: a row for each output, a column for each latent coordinate.
template <class M, class Latent, class Action>
concept DifferentiableModel = requires(const M& model, const Latent& x, const Action& action) {
  model.jacobian(x, action);
};

/// A model that is `linear_map(action)` times the latent, plus any constant.
template <class M, class Action>
concept LinearModel = requires(const M& model, const Action& action) {
  { model.linear_map(action) } -> std::convertible_to<Eigen::MatrixXd>;
};

namespace detail {

/// " at latent 0.5" for a message, or nothing for a type that has no obvious spelling.
template <class T>
[[nodiscard]] std::string spelled(std::string_view label, const T& value) {
  std::string text;
  if constexpr (Arithmetic<T>) {
    append_text(text.append(label), value);
  } else if constexpr (EigenPlain<T>) {
    text.append(label);
    for (Index k = 0; k < std::min<Index>(value.size(), 8); ++k) {
      append_text(text.append(k == 0 ? "(" : ", "), value.data()[k]);
    }
    text.append(value.size() > 8 ? ", ...)" : ")");
  }
  return text;
}

/// What a model returned, as a double or a column vector of doubles.
template <class Raw>
[[nodiscard]] auto as_prediction(std::string_view function, Raw raw) {
  static_assert(Owning<Raw>, "infolith: the model returns an Eigen expression; add .eval()");
  static_assert(Arithmetic<Raw> || Values<Raw>,
                "infolith: the model must return a number or a vector of numbers");
  if constexpr (Arithmetic<Raw>) {
    return static_cast<double>(raw);
  } else if constexpr (std::is_same_v<Raw, Eigen::VectorXd>) {
    return raw;
  } else if constexpr (EigenPlain<Raw>) {
    using Column = Eigen::Vector<double, Raw::SizeAtCompileTime>;
    return Column(as_vector(Checks{function}, "the prediction", raw));
  } else {
    return Eigen::VectorXd(as_vector(Checks{function}, "the prediction", raw));
  }
}

/// A deterministic model followed by a family of outcomes. Beyond `sample` and `log_density`, the
/// family has the `name` of its factory, and `admits(prediction)` with its `requirement` in words.
template <class Model, class Family>
class ModelLikelihood {
 public:
  ModelLikelihood(Model mean, Family outcomes)
      : model_(std::move(mean)), family_(std::move(outcomes)) {}

  template <class Latent, class Action>
  [[nodiscard]] auto predict(const Latent& x, const Action& action) const {
    if constexpr (std::invocable<const Model&, const Latent&, const Action&>) {
      return checked(as_prediction(Family::name, model_(x, action)), x, action);
    } else if constexpr (BatchedModel<Model, Latent, Action>) {
      return predict_batch(std::span<const Latent>(&x, 1), action).front();
    } else {
      static_assert(BatchedModel<Model, Latent, Action>,
                    "infolith: the model needs a const operator()(latent, action), or a const "
                    "member predict_batch(std::span<const Latent>, action)");
      return 0.0;  // so that no further errors follow
    }
  }

  template <class Latent, class Action>
  [[nodiscard]] auto predict_batch(std::span<const Latent> x, const Action& action) const
      requires(BatchedModel<Model, Latent, Action>) {
    const auto& rows = model_.predict_batch(x, action);
    using Rows = std::remove_cvref_t<decltype(rows)>;
    static_assert(Owning<Rows>, "infolith: predict_batch returns an Eigen expression; add .eval()");
    Checks{Family::name}.that(rows.rows() == std::ssize(x), "predict_batch must return ", x.size(),
                              " rows, one for each latent, but returned ", rows.rows());
    const auto row = [&](Index k) {
      if constexpr (Rows::ColsAtCompileTime == 1) {
        return static_cast<double>(rows[k]);
      } else {
        return Eigen::VectorXd(rows.row(k).transpose().template cast<double>());
      }
    };
    std::vector<decltype(checked(row(0), x[0], action))> predictions;
    predictions.reserve(x.size());
    for (Index k = 0; k < rows.rows(); ++k) {
      predictions.push_back(checked(row(k), at(x, k), action));
    }
    return predictions;
  }

  template <class Latent, class Action>
  [[nodiscard]] auto sample(const Latent& x, const Action& action, Rng& rng) const {
    return family_.sample(predict(x, action), rng);
  }

  template <class Outcome, class Latent, class Action>
  [[nodiscard]] double log_density(const Outcome& y, const Latent& x, const Action& action) const {
    return family_.log_density(y, predict(x, action));
  }

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] const Family& family() const { return family_; }

 protected:
  [[nodiscard]] Model& changeable_model() { return model_; }

 private:
  /// A family whose noise depends on the latent adds that to the prediction.
  template <class Prediction, class Latent, class Action>
  [[nodiscard]] auto checked(Prediction prediction, const Latent& x, const Action& action) const {
    if (!family_.admits(prediction)) [[unlikely]] {
      throw_model_fault(Family::name, "the model's prediction must be ", Family::requirement,
                        spelled(", but is ", prediction), spelled(" at latent ", x),
                        spelled(" for action ", action));
    }
    if constexpr (requires { family_.with_noise_at(prediction, x, action); }) {
      return family_.with_noise_at(std::move(prediction), x, action);
    } else {
      return prediction;
    }
  }

  Model model_;
  Family family_;
};

/// The base of the families whose prediction is any finite number or vector.
struct RealPredictions {
  static constexpr std::string_view requirement = "finite";

  [[nodiscard]] static bool admits(double prediction) { return std::isfinite(prediction); }

  template <EigenPlain Vector>
  [[nodiscard]] static bool admits(const Vector& prediction) {
    return (prediction * 0.0).sum() == 0;
  }
};

/// A number or a vector as an Eigen column, so that one formula serves both.
[[nodiscard]] inline Eigen::Vector<double, 1> as_column(double value) {
  return Eigen::Vector<double, 1>(value);
}

template <EigenPlain Vector>
[[nodiscard]] const Vector& as_column(const Vector& values) {
  return values;
}

/// A number or a vector, with `function` applied to each entry.
template <class Outputs, class Function>
[[nodiscard]] Outputs each_output(Outputs outputs, const Function& function) {
  if constexpr (Arithmetic<Outputs>) {
    return function(outputs);
  } else {
    for (double& entry : outputs) {
      entry = function(entry);
    }
    return outputs;
  }
}

/// The user's outcome as a column of the prediction's length.
template <class Outcome>
[[nodiscard]] auto outcome_column(std::string_view function, const Outcome& y, Index length) {
  const Checks check{function};
  if constexpr (Arithmetic<Outcome>) {
    check.size("the outcome", 1, length);
    return as_column(static_cast<double>(y));
  } else {
    auto column = as_vector(check, "the outcome", y);
    check.size("the outcome", column.size(), length);
    return column;
  }
}

template <class Map>
struct LinearMapModel {
  Map map;

  template <class Action>
  [[nodiscard]] Eigen::MatrixXd linear_map(const Action& action) const {
    static_assert(Owning<decltype(map(action))>,
                  "infolith: the linear map returns an Eigen expression; add .eval()");
    return as_column(map(action)).template cast<double>();
  }

  template <class Latent, class Action>
  [[nodiscard]] auto operator()(const Latent& x, const Action& action) const {
    const Eigen::MatrixXd matrix = linear_map(action);
    const auto& column = as_column(x);
    Checks{"linear_model"}.size("the latent", column.size(), matrix.cols());
    Eigen::VectorXd prediction = matrix.lazyProduct(column);
    using Given = std::remove_cvref_t<decltype(as_column(map(action)))>;
    if constexpr (Given::RowsAtCompileTime == 1) {
      return prediction[0];
    } else {
      return prediction;
    }
  }
};

}  // namespace detail

/// The model `map(action) * x`. The map returns a matrix, or a row vector or number for a scalar
/// prediction. With a normal prior and Gaussian noise its information has a closed form.
template <class Map>
[[nodiscard]] auto linear_model(Map map) {
  return detail::LinearMapModel<Map>{std::move(map)};
}

}  // namespace infolith
