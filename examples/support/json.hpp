#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "support/messages.hpp"

namespace programs {

/// A JSON value. It converts from numbers, text, optionals and ranges (Eigen vectors too):
///
///   print_json(Json::object({{"sensors", names}, {"information", nats}}));
///
/// A number that is not finite becomes null.
class Json {
 public:
  using Member = std::pair<std::string, Json>;

  Json();
  Json(bool value);
  Json(double value);
  Json(Index value);
  Json(int value) : Json(Index{value}) {}
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}

  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}

  template <class Range>
  requires requires(const Range& range) { range.begin(); }
  Json(const Range& range) : Json(std::vector<Json>(range.begin(), range.end())) {}
  Json(const std::vector<Json>& elements);

  /// An object whose members, which must differ in name, keep their order.
  [[nodiscard]] static Json object(const std::vector<Member>& members);

  /// The same from a list of names and a range of as many values.
  [[nodiscard]] static Json object(const std::vector<std::string>& names, const Json& values);

  [[nodiscard]] std::string text() const;

  /// These read a value. Each throws a std::exception that says what is missing or of another type.
  [[nodiscard]] static Json parse(const std::string& text);
  [[nodiscard]] Json at(const std::string& key) const;
  [[nodiscard]] bool has(const std::string& key) const;
  [[nodiscard]] std::vector<Json> elements() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::string string() const;
  [[nodiscard]] bool is_null() const;

 private:
  std::shared_ptr<nlohmann::ordered_json> value_;
};

void print_json(const Json& value);

}  // namespace programs
