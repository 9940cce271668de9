#include "recorder/site_resolver.hpp"

#include "reader/event.hpp"

#include <charconv>

namespace tscope::recorder {
namespace {

using namespace eventlog;

std::optional<std::uint64_t> address_in(const trace::site_text& site) {
  constexpr std::string_view plus = "+0x";
  const std::size_t at = site.label.rfind(plus);
  std::uint64_t address = 0;
  if (site.line != 0 || !site.file.starts_with('/') || at == std::string_view::npos ||
      std::from_chars(site.label.begin() + at + plus.size(), site.label.end(), address, 16).ptr !=
          site.label.end())
    return std::nullopt;
  return address;
}

/// A std::mutex is locked in a header, but its user wants the line that called for it.
bool is_in_system_header(const symbols::source_frame& frame) {
  return frame.file.starts_with("/usr/include/") ||
         frame.file.find("/include/c++/") != std::string::npos ||
         frame.file.find("/lib/gcc/") != std::string::npos;
}

} // namespace

std::string site_resolver::take_new() {
  const std::size_t size = std::min(of_host_->size.load(), of_host_->bytes.size());
  std::string events;
  while (read_ + variable_prefix_size <= size) {
    const char* const start = of_host_->bytes.data() + read_;
    const event each{.data = start + variable_prefix_size,
                     .size = load<2>(start + event_prefix_size)};
    read_ += variable_prefix_size + each.size;
    if (load<2>(start) != id_of("site") || read_ > size) continue;
    add_resolved(events, get<"site", "id">(each),
                 {value_of<"site", "label">(each).bytes, value_of<"site", "function">(each).bytes,
                  value_of<"site", "file">(each).bytes, get<"site", "line">(each)});
  }
  return events;
}

void site_resolver::add_resolved(std::string& events, std::uint32_t id, trace::site_text site) {
  std::vector<symbols::source_frame> frames;
  std::string label;
  if (const auto address = address_in(site))
    frames = modules_.at(std::string(site.file)).frames_at(*address);
  if (!frames.empty()) {
    symbols::source_frame& frame =
        *std::find_if_not(frames.begin(), frames.end() - 1, is_in_system_header);
    frame.function.erase(std::min(frame.function.find("._omp_fn."), frame.function.size()));
    site.function = frame.function;
    if (frame.line != 0)
      site = {"", frame.function, frame.file, frame.line};
    else
      site.label = label = frame.function + " (" + std::string(site.label) + ")";
  }
  std::array<char, trace::name_table::longest_definition> bytes{};
  events.append(bytes.data(), trace::encode_definition(bytes.data(), id, site));
}

} // namespace tscope::recorder
