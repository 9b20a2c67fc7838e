#include "support/json.hpp"

#include <nlohmann/json.hpp>

namespace programs {

using Value = nlohmann::ordered_json;

Json::Json() : value_(std::make_shared<Value>()) {}
Json::Json(bool value) : value_(std::make_shared<Value>(value)) {}
Json::Json(double value) : value_(std::make_shared<Value>(value)) {}
Json::Json(Index value) : value_(std::make_shared<Value>(value)) {}
Json::Json(std::string_view text) : value_(std::make_shared<Value>(std::string(text))) {}

Json Json::array(const std::vector<Json>& elements) {
  Value array = Value::array();
  for (const Json& element : elements) {
    array.push_back(*element.value_);
  }
  Json result;
  result.value_ = std::make_shared<Value>(std::move(array));
  return result;
}

Json Json::object(const std::vector<Member>& members) {
  Value::object_t object;
  object.reserve(members.size());
  for (const auto& [name, member] : members) {
    object.emplace_back(name, *member.value_);  // insertion by key would search all earlier keys
  }
  Json result;
  result.value_ = std::make_shared<Value>(std::move(object));
  return result;
}

std::string Json::text() const {
  return value_->dump(2, ' ', true, Value::error_handler_t::replace);
}

void print_json(const Json& value) { fmt::print("{}\n", value.text()); }

}  // namespace programs
