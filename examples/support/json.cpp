#include "support/json.hpp"

#include <nlohmann/json.hpp>

namespace programs {

using Value = nlohmann::ordered_json;

Json::Json() : value_(std::make_shared<Value>()) {}
Json::Json(bool value) : value_(std::make_shared<Value>(value)) {}
Json::Json(double value) : value_(std::make_shared<Value>(value)) {}
Json::Json(Index value) : value_(std::make_shared<Value>(value)) {}
Json::Json(std::string_view text) : value_(std::make_shared<Value>(std::string(text))) {}

Json::Json(const std::vector<Json>& elements) : value_(std::make_shared<Value>(Value::array())) {
  for (const Json& element : elements) {
    value_->push_back(*element.value_);
  }
}

Json Json::object(const std::vector<Member>& members) {
  return object(mapped(members, &Member::first), mapped(members, &Member::second));
}

Json Json::object(const std::vector<std::string>& names, const Json& values) {
  Value::object_t object;
  object.reserve(names.size());
  for (std::size_t k = 0; k < names.size(); ++k) {
    // Insertion by key would search all earlier keys.
    object.emplace_back(names[k], values.value_->at(k));
  }
  Json result;
  *result.value_ = std::move(object);
  return result;
}

std::string Json::text() const {
  return value_->dump(2, ' ', true, Value::error_handler_t::replace);
}

Json Json::parse(const std::string& text) {
  Json result;
  *result.value_ = Value::parse(text);
  return result;
}

bool Json::has(const std::string& key) const { return value_->contains(key); }

Json Json::at(const std::string& key) const {
  Json member;
  member.value_ = {value_, &value_->at(key)};
  return member;
}

std::vector<Json> Json::elements() const {
  std::vector<Json> result;
  for (Value& element : value_->get_ref<Value::array_t&>()) {
    result.emplace_back().value_ = {value_, &element};
  }
  return result;
}

double Json::number() const { return value_->get<double>(); }
std::string Json::string() const { return value_->get<std::string>(); }
bool Json::is_null() const { return value_->is_null(); }

void print_json(const Json& value) { fmt::print("{}\n", value.text()); }

}  // namespace programs
