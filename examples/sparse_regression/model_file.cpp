// A saved model. docs/reference/format.md describes the file.

#include "sparse_regression/command_line.hpp"

namespace regression_program {
namespace {

constexpr Index model_format = 1;

Json json_of(const Predictor& predictor) {
  return Json::object({{"name", predictor.name},
                       {"column", predictor.source},
                       {"level", predictor.level},
                       {"baseline", predictor.baseline},
                       {"range", predictor.range}});
}

Json json_of(const Fit& fit) {
  const auto baseline = [](const infolith::BaselineSurvival& own) {
    return Json::object({{"times", own.times}, {"cumulative_hazard", own.cumulative_hazard}});
  };
  return Json::object({{"coefficients", fit.coefficients},
                       {"intercept", fit.intercept},
                       {"covariance", Eigen::VectorXd(fit.covariance.reshaped())},
                       {"means", fit.support_means},
                       {"centre_variance", fit.centre_variance},
                       {"noise_variance", fit.noise_variance},
                       {"degrees_of_freedom", fit.degrees_of_freedom},
                       {"baselines", mapped(fit.baselines, baseline)}});
}

void require(bool holds, std::string_view complaint) {
  if (!holds) {
    fail("{}", complaint);
  }
}

Names names_in(const Json& list) { return mapped(list.elements(), &Json::string); }
std::vector<double> numbers_in(const Json& list) { return mapped(list.elements(), &Json::number); }

Eigen::VectorXd vector_in(const Json& object, const std::string& key, Index size) {
  const std::vector<double> values = numbers_in(object.at(key));
  if (std::ssize(values) != size) {
    fail("{} has {} numbers, and the predictors need {}", key, values.size(), size);
  }
  return Eigen::VectorXd::Map(values.data(), size);
}

Predictor predictor_in(const Json& object) {
  const auto optional = [&](const std::string& key) {
    return object.at(key).is_null() ? std::nullopt : std::optional(object.at(key).string());
  };
  return {object.at("name").string(),
          object.at("column").string(),
          0,
          optional("level"),
          optional("baseline"),
          object.has("range") ? numbers_in(object.at("range")) : std::vector<double>{}};
}

Fit fit_in(const Json& object, Index size) {
  Fit fit;
  fit.support = indices_below(size);
  fit.coefficients = vector_in(object, "coefficients", size);
  fit.intercept = object.at("intercept").number();
  fit.covariance = vector_in(object, "covariance", size * size).reshaped(size, size);
  fit.support_means = vector_in(object, "means", size);
  fit.centre_variance = object.at("centre_variance").number();
  fit.noise_variance = object.at("noise_variance").number();
  if (const Json degrees = object.at("degrees_of_freedom"); !degrees.is_null()) {
    fit.degrees_of_freedom = degrees.number();
  }
  require(fit.centre_variance >= 0 && fit.noise_variance >= 0 && fit.degrees_of_freedom > 0 &&
              (fit.covariance.diagonal().array() >= 0).all(),
          "a variance is negative");
  for (const Json& entry : object.at("baselines").elements()) {
    const infolith::BaselineSurvival own{
        .stratum = std::ssize(fit.baselines),
        .times = numbers_in(entry.at("times")),
        .cumulative_hazard = numbers_in(entry.at("cumulative_hazard"))};
    require(own.times.size() == own.cumulative_hazard.size() &&
                std::is_sorted(own.times.begin(), own.times.end()),
            "a baseline's times do not ascend, or do not match its hazards");
    fit.baselines.push_back(own);
  }
  return fit;
}

Model model_in(const Json& file) {
  const std::optional<Family> family = family_named(file.at("family").string());
  require(family.has_value(), "its family is unknown");
  Model model{mapped(file.at("predictors").elements(), predictor_in),
              {family.value_or(Family::gaussian), names_in(file.at("responses")),
               names_in(file.at("classes")), file.at("weights").string(),
               file.at("typical_weight").number(), file.at("offset").string(),
               file.at("strata").string(), names_in(file.at("stratum_names"))},
              {}};
  model.fits = mapped(file.at("fits").elements(), [&](const Json& object) {
    return fit_in(object, std::ssize(model.predictors));
  });
  const Outcome& outcome = model.outcome;
  require(!outcome.responses.empty() && model.fits.size() == outcome.fit_names().size(),
          "it needs one fit for each response or class");
  require(
      outcome.strata.empty() == outcome.stratum_names.empty() &&
          model.fits.front().baselines.size() ==
              (family == Family::cox ? std::max<std::size_t>(outcome.stratum_names.size(), 1) : 0),
      "it needs one baseline for each stratum");
  require(outcome.typical_weight > 0, "its typical weight is not positive");
  return model;
}

}  // namespace

void save_model(const std::string& path, const Model& model) {
  const Outcome& outcome = model.outcome;
  const Json file = Json::object(
      {{"format", model_format},
       {"family", name_of(outcome.family)},
       {"responses", outcome.responses},
       {"classes", outcome.classes},
       {"weights", outcome.weights},
       {"typical_weight", outcome.typical_weight},
       {"offset", outcome.offset},
       {"strata", outcome.strata},
       {"stratum_names", outcome.stratum_names},
       {"predictors", mapped(model.predictors, [](const Predictor& own) { return json_of(own); })},
       {"fits", mapped(model.fits, [](const Fit& own) { return json_of(own); })}});
  write_file(path, file.text() + "\n");
}

Model load_model(const std::string& path) {
  const std::string text = read_file({.file = path});
  double format = 0;
  try {
    const Json file = Json::parse(text);
    format = file.at("format").number();
    if (format <= model_format) {
      require(format == model_format, "its format is unknown");
      return model_in(file);
    }
  } catch (const std::exception& error) {
    fail("{} is damaged, or was not written by --save: {}", path, error.what());
  }
  fail("{} has format {}, and this program reads up to {}; it needs a newer release", path, format,
       model_format);
}

}  // namespace regression_program
