#include "reader/header.hpp"

#include "reader/diagnosis.hpp"

namespace tscope::eventlog {
namespace {

/// Real headers are a few kilobytes. The limit keeps a damaged one from costing memory.
constexpr std::size_t max_header_size = std::size_t{4} << 20U;

class header_parser {
public:
  explicit header_parser(byte_window& input)
      : input_(&input), likely_cause_(conversion_suffered_by(input.buffered())) {}

  std::string_view take(std::size_t count) {
    if (count > max_payload_size || input_->offset() > max_header_size)
      fail("a length is impossible");
    const std::string_view bytes = input_->peek(count);
    if (bytes.size() < count)
      throw header_error("the log is cut at byte " +
                             std::to_string(input_->offset() + bytes.size()) +
                             ", inside its header",
                         true);
    input_->skip(count);
    return bytes.substr(0, count);
  }

  bool accept(std::string_view tag) {
    const std::uint64_t start = input_->offset();
    if (take(tag.size()) == tag) return true;
    input_->seek(start);
    return false;
  }

  void expect(std::string_view tag) {
    if (!accept(tag))
      fail("the tag \"" + std::string(tag.substr(0, tag.find('\0'))) + "\" is missing");
  }

  template <std::size_t Width> auto number() { return load<Width>(take(Width).data()); }

  [[noreturn]] void fail(const std::string& fault) const {
    throw header_error("the header is damaged at byte " + std::to_string(input_->offset()) + ": " +
                       fault + likely_cause_);
  }

private:
  byte_window* input_;
  std::string likely_cause_;
};

} // namespace

header::header(byte_window& input) : shapes_(std::size_t{1} << 16U) {
  using namespace std::string_view_literals;
  const std::string_view start = input.peek(4).substr(0, 4);
  if (start.empty() && !input.trouble().empty()) throw header_error(input.trouble() + " at byte 0");
  if (start.empty() || !"hdrb"sv.starts_with(start))
    throw read_error(what_it_is_instead(input.peek(512)));
  header_parser parser(input);
  parser.expect("hdrb");
  parser.expect("hetb");
  while (!parser.accept("hete")) {
    parser.expect("etb\0"sv);
    declared_type type;
    type.id = parser.number<2>();
    type.payload_size = parser.number<2>();
    type.description = parser.take(parser.number<4>());
    // There the size comes after the description.
    if (types_.empty() && input.peek(6).size() >= 6 && input.buffered().substr(2, 4) == "ete\0"sv)
      throw read_error(
          "this is GHC's format of early 2009, from before any release, which cannot be read");
    type.extra = parser.take(parser.number<4>());
    parser.expect("ete\0"sv);
    if (type.id == end_of_log || types_.size() == end_of_log)
      parser.fail("an event's id is impossible");
    shapes_[type.id] = {.payload_size = type.payload_size,
                        .index = static_cast<std::uint16_t>(types_.size()),
                        .is_declared = true};
    types_.push_back(std::move(type));
  }
  parser.expect("hdre");
  parser.expect("datb");
  match_to_schema();
}

const event_type* header::schema_for(const declared_type& type) const {
  const bool is_variable = type.payload_size == variable_size;
  // Others are free to use the ids that tscope does, and a merge may move ours.
  if (type.id >= first_own_id) {
    const event_type* own = find_type(type.description);
    return own != nullptr && own->id() >= first_own_id && own->is_variable() == is_variable
               ? own
               : nullptr;
  }
  // Mercury used these two ids in 2011, before GHC gave them to sparks.
  if (shapes_[id_of("spark_steal")].payload_size == variable_size) {
    if (type.id == id_of("spark_steal")) return find_type("string");
    if (type.id == id_of("spark_fizzle") && !is_variable) return find_type("main_call");
  }
  const event_type* best = nullptr;
  for (const auto table : schema::all)
    for (const event_type& each : table)
      if (each.id() == type.id && each.is_variable() == is_variable &&
          (best == nullptr || each.fixed_payload_size() <= type.payload_size))
        best = &each;
  return best;
}

void header::match_to_schema() {
  // GHC 6.12 declares contexts as 8 bytes and startup as empty, but writes them as the schema has
  // them.
  const bool is_ghc_6 = declares(id_of("context_create")) &&
                        shapes_[id_of("context_create")].payload_size == 8 &&
                        !declares(id_of("set_create"));
  for (declared_type& type : types_) {
    type.schema = schema_for(type);
    if (type.schema == nullptr || &type != &type_for(type.id)) continue;
    shape& written = shapes_[type.id];
    written.kind = type.schema->id();
    is_tscope_ = is_tscope_ || written.kind == id_of("format_version");
    if (!is_ghc_6 || type.schema->is_variable()) continue;
    const bool has_later_field = type.id == id_of("context_stop") ||
                                 type.id == id_of("old_spark_run") ||
                                 type.id == id_of("old_spark_steal");
    written.payload_size =
        static_cast<std::uint16_t>(type.schema->fixed_payload_size() - (has_later_field ? 4 : 0));
  }
}

std::uint16_t header::status_of(const event& stop) const {
  const std::uint16_t status = get<"context_stop", "status">(stop);
  if (status < 8 || !declares(id_of("marker")) || declares(id_of("not_ghc_7_8_2"))) return status;
  constexpr std::uint16_t reading_an_mvar = 20;
  if (status == 8) return reading_an_mvar;
  return status < reading_an_mvar ? status - 1 : 0;
}

} // namespace tscope::eventlog
