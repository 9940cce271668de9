#include "text/json_writer.hpp"

#include <fmt/format.h>
#include <rapidjson/writer.h>

#include <cmath>

namespace tscope::eventlog {

// NOLINTBEGIN(readability-identifier-naming): RapidJSON's names
struct json_writer::library {
  using Ch = char;
  void Put(char letter) const { *out << letter; }
  void Flush() {}
  friend void PutUnsafe(library& stream, char letter) { stream.Put(letter); }

  text_buffer* out;
  /// As ASCII, so that no text of a log can steer a terminal.
  rapidjson::Writer<library, rapidjson::UTF8<>, rapidjson::ASCII<>> writer{*this};
};
// NOLINTEND(readability-identifier-naming)

json_writer::json_writer(text_buffer& out) : library_(new library{&out}) {}
json_writer::~json_writer() = default;

// clang-format off
void json_writer::write_null() { library_->writer.Null(); }
void json_writer::write(bool truth) { library_->writer.Bool(truth); }
void json_writer::write(std::int64_t number) { library_->writer.Int64(number); }
void json_writer::write(std::uint64_t number) { library_->writer.Uint64(number); }
void json_writer::start_object() { library_->writer.StartObject(); }
void json_writer::end_object() { library_->writer.EndObject(); }
void json_writer::start_list() { library_->writer.StartArray(); }
void json_writer::end_list() { library_->writer.EndArray(); }
// clang-format on

void json_writer::write(double number) {
  std::isfinite(number) ? write_digits(fmt::format("{:.9g}", number)) : write_null();
}

json_writer& json_writer::exact_value(double number) {
  std::isfinite(number) ? write_digits(fmt::format("{}", number)) : write_null();
  return *this;
}

void json_writer::write_digits(const std::string& digits) {
  library_->writer.RawValue(digits.data(), digits.size(), rapidjson::kNumberType);
}

void json_writer::write(std::string_view text) {
  const std::string mended = as_utf8(text);
  library_->writer.String(mended.data(), static_cast<rapidjson::SizeType>(mended.size()));
}

} // namespace tscope::eventlog
