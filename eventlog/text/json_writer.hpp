// C++ values to JSON, through RapidJSON.
#pragma once

#include "text/escape.hpp"

#include <memory>
#include <optional>
#include <ranges>

namespace tscope::eventlog {

class json_writer {
public:
  explicit json_writer(text_buffer& out);
  ~json_writer();

  /// Null, a number, text, an optional or range of these, or a function that writes one value.
  template <class Value> json_writer& value(const Value& given) {
    if constexpr (std::is_null_pointer_v<Value>)
      write_null();
    else if constexpr (requires { given.has_value(); })
      given ? value(*given) : value(nullptr);
    else if constexpr (std::is_invocable_v<Value>)
      given();
    else if constexpr (std::is_convertible_v<Value, std::string_view>)
      write(std::string_view(given));
    else if constexpr (std::ranges::range<Value>)
      list(given, [this](const auto& each) { this->value(each); });
    else if constexpr (std::is_floating_point_v<Value> || std::is_same_v<Value, bool>)
      write(given);
    else
      write(std::conditional_t<std::is_signed_v<Value>, std::int64_t, std::uint64_t>{given});
    return *this;
  }

  template <class Value> json_writer& operator()(std::string_view key, const Value& given) {
    return this->key(key).value(given);
  }

  /// With all its digits, and not only the nine that a measure deserves.
  json_writer& exact_value(double number);

  json_writer& key(std::string_view name) { return value(name); }

  template <class Members> json_writer& object(Members write_members) {
    start_object();
    write_members();
    end_object();
    return *this;
  }

  template <class Items> json_writer& list(Items write_items) {
    start_list();
    write_items();
    end_list();
    return *this;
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

private:
  void write_null();
  void write(bool truth);
  void write(std::int64_t number);
  void write(std::uint64_t number);
  void write(double number);
  void write_digits(const std::string& digits);
  void write(std::string_view text);
  void start_object();
  void end_object();
  void start_list();
  void end_list();

  /// Apart, since inlining it into every caller takes long to compile.
  struct library;
  std::unique_ptr<library> library_;
};

} // namespace tscope::eventlog
