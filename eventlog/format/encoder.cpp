#include "format/encoder.hpp"

namespace tscope::eventlog {
namespace {

constexpr std::string_view header_opening = "hdrbhetb";
constexpr std::string_view header_closing = "hetehdredatb";
constexpr std::string_view type_opening{"etb\0", 4};
constexpr std::string_view type_closing{"ete\0", 4};

char* store_counted(char* at, std::string_view text) {
  return store_text(store<4>(at, text.size()), text);
}

} // namespace

std::span<const declaration> own_declarations() {
  static constexpr auto declarations = [] {
    std::array<declaration, schema::written.size()> all{};
    std::ranges::transform(schema::written, all.begin(), declaration_of);
    return all;
  }();
  return declarations;
}

std::size_t header_size(std::span<const declaration> declarations) {
  constexpr std::size_t framing = type_opening.size() + 2 + 2 + 4 + 4 + type_closing.size();
  std::size_t size = header_opening.size() + header_closing.size();
  for (const declaration& each : declarations)
    size += framing + each.description.size() + each.extra.size();
  return size;
}

char* encode_header(char* at, std::span<const declaration> declarations) {
  at = store_text(at, header_opening);
  for (const declaration& each : declarations) {
    at = store_text(at, type_opening);
    at = store<2>(store<2>(at, each.id), each.payload_size);
    at = store_counted(store_counted(at, each.description), each.extra);
    at = store_text(at, type_closing);
  }
  return store_text(at, header_closing);
}

} // namespace tscope::eventlog
