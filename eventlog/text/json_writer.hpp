#pragma once

#include "text/escape.hpp"

#include <fmt/core.h>

#include <cmath>
#include <optional>
#include <ranges>

namespace tscope::eventlog {

/// Writes JSON in one pass, and minds the commas.
class json_writer {
public:
  explicit json_writer(text_buffer& out) : out_(&out) {}

  /// A number, text, an optional or range of these, or a function that writes one value.
  template <class Value> json_writer& value(const Value& given) {
    if constexpr (requires { given.has_value(); }) {
      given ? value(*given) : raw("null");
    } else if constexpr (std::is_invocable_v<Value>) {
      given();
    } else if constexpr (std::is_convertible_v<Value, std::string_view>) {
      raw("");
      write_json_string(*out_, given);
    } else if constexpr (std::ranges::range<Value>) {
      list(given, [this](const auto& each) { this->value(each); });
    } else if constexpr (std::is_floating_point_v<Value>) {
      raw(std::isfinite(given) ? fmt::format("{:.9g}", given) : "null");
    } else {
      raw("");
      *out_ << given;
    }
    return *this;
  }

  template <class Value> json_writer& operator()(std::string_view key, const Value& given) {
    this->key(key);
    return value(given);
  }

  json_writer& key(std::string_view name) {
    value(name);
    *out_ << ':';
    needs_comma_ = false;
    return *this;
  }

  template <class Members> json_writer& object(Members write_members) {
    return nest('{', write_members, '}');
  }
  template <class Items> json_writer& list(Items write_items) {
    return nest('[', write_items, ']');
  }

  template <class Range, class Item> json_writer& list(Range&& items, Item write_item) {
    return list([&] {
      for (const auto& each : items) write_item(each);
    });
  }

  /// A list with an object for each item.
  template <class Range, class Members> json_writer& objects(Range&& items, Members write_members) {
    return list(items, [&](const auto& each) { object([&] { write_members(each); }); });
  }

  json_writer& raw(std::string_view json) {
    *out_ << (needs_comma_ ? "," : "") << json;
    needs_comma_ = true;
    return *this;
  }

private:
  template <class Inside> json_writer& nest(char open, Inside write_inside, char close) {
    raw({&open, 1});
    needs_comma_ = false;
    write_inside();
    *out_ << close;
    needs_comma_ = true;
    return *this;
  }

  text_buffer* out_;
  bool needs_comma_ = false;
};

} // namespace tscope::eventlog
