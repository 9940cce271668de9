#include "header.hpp"

namespace tscope::eventlog {
namespace {

/// Real headers are a few kilobytes. The limit keeps a damaged one from costing memory.
constexpr std::size_t max_header_size = std::size_t{4} << 20U;

class header_parser {
public:
  explicit header_parser(byte_window& input) : input_(&input) {}

  std::string_view take(std::size_t count) {
    if (count > max_payload_size || input_->offset() > max_header_size)
      fail("a length is impossible");
    const std::string_view bytes = input_->peek(count);
    if (bytes.size() < count)
      throw read_error("the log is cut at byte " + std::to_string(input_->offset() + bytes.size()) +
                       ", inside its header");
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
    throw read_error("the header is damaged at byte " + std::to_string(input_->offset()) + ": " +
                     fault);
  }

private:
  byte_window* input_;
};

} // namespace

header::header(byte_window& input) : shapes_(std::size_t{1} << 16U) {
  using namespace std::string_view_literals;
  if (!input.peek(4).starts_with("hdrb"))
    throw read_error(input.buffered().empty() ? "the file is empty" : "this is not an eventlog");
  header_parser parser(input);
  parser.expect("hdrb");
  parser.expect("hetb");
  while (!parser.accept("hete")) {
    parser.expect("etb\0"sv);
    declared_type type;
    type.id = parser.number<2>();
    type.payload_size = parser.number<2>();
    type.description = parser.take(parser.number<4>());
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

void header::match_to_schema() {
  constexpr std::uint16_t version_id = id_of("format_version");
  is_tscope_ =
      declares(version_id) && type_for(version_id).description == type_of<"format_version">.name();
  for (declared_type& type : types_) {
    const auto* known = std::ranges::find(schema::written, type.id, &event_type::id);
    if (known == schema::written.end() ||
        known->is_variable() != (type.payload_size == variable_size))
      continue;
    // Others are free to use the ids that tscope does.
    if (type.id >= first_own_id && type.description != known->name()) continue;
    type.schema = known;
    shapes_[type.id].kind = known->id();
  }
}

} // namespace tscope::eventlog
