#include "recorder/site_resolver.hpp"

#include "kernel/words.hpp"
#include "reader/event.hpp"
#include "support/call_site_text.hpp"
#include "text/function_name.hpp"
#include "text/library_code.hpp"

#include <fmt/core.h>

#include <charconv>
#include <ranges>

namespace tscope::recorder {
namespace {

using namespace eventlog;

struct call_place {
  std::string path;
  std::uint64_t address = 0;

  [[nodiscard]] std::string label() const {
    return fmt::format("{}+{:#x}", file_name_of(path), address);
  }
};

/// `text` ends with "+0x<address>".
std::optional<call_place> place_in(std::string_view text, std::string_view path = {}) {
  constexpr std::string_view plus = "+0x";
  const std::size_t at = text.rfind(plus);
  call_place place{std::string(path.empty() ? text.substr(0, at) : path)};
  if (!place.path.starts_with('/') || at == std::string_view::npos ||
      std::from_chars(text.begin() + at + plus.size(), text.end(), place.address, 16).ptr !=
          text.end())
    return std::nullopt;
  return place;
}

/// A std::mutex is locked in a header, but its user wants the line that called for it.
bool is_of_library(const symbols::source_frame& frame) {
  return is_library_file(frame.file) || is_library_function(frame.function);
}

/// Where no hold has shown a function to be a wrapper, only the plainest names count.
bool is_wrapper(const symbols::source_frame& frame) {
  const std::string_view name =
      std::string_view(frame.function).substr(frame.function.rfind(':') + 1);
  return is_of_library(frame) ||
         std::ranges::count(std::array<std::string_view, 6>{"lock", "unlock", "Lock", "Unlock",
                                                            "acquire", "release"},
                            name) != 0;
}

using frame_list = std::vector<symbols::source_frame>;

struct named_place {
  call_place place;
  std::optional<symbols::source_frame> frame;
};

/// The innermost inlined function that has both the taking and the release.
symbols::source_frame holder_among(const frame_list& taking, const frame_list& releasing) {
  const auto outer =
      std::ranges::mismatch(taking | std::views::reverse, releasing | std::views::reverse, {},
                            &symbols::source_frame::function, &symbols::source_frame::function);
  const auto innermost = std::min(outer.in1.base(), taking.end() - 1);
  return *std::find_if_not(innermost, taking.end() - 1, is_of_library);
}

/// The first of the calls that is the program's own, or else the first.
named_place users_call_among(symbols::module_cache& modules, const std::vector<call_place>& calls) {
  for (const call_place& each : calls) {
    if (is_library_module(file_name_of(each.path))) continue;
    const frame_list frames = modules.at(each.path).frames_at(each.address);
    if (frames.empty()) return {each, std::nullopt};
    if (const auto own = std::ranges::find_if_not(frames, is_wrapper); own != frames.end())
      return {each, *own};
  }
  const frame_list frames = modules.at(calls.front().path).frames_at(calls.front().address);
  return {calls.front(), frames.empty() ? std::nullopt : std::optional(frames.back())};
}

named_place resolve(symbols::module_cache& modules, const call_place& first,
                    std::string_view lines) {
  const bool is_hold = lines.starts_with(release_mark);
  const auto take_place = [&] {
    const std::string_view line = kernel::take_word(lines, '\n');
    return place_in(line.substr(std::min<std::size_t>(line.size(), 1)));
  };
  const std::optional<call_place> release = is_hold ? take_place() : std::nullopt;
  std::vector<call_place> calls{first};
  while (!lines.empty())
    if (const auto caller = take_place()) calls.push_back(*caller);
  if (!is_hold || is_library_module(file_name_of(first.path)))
    return users_call_among(modules, calls);

  symbols::module& home = modules.at(first.path);
  const frame_list taking = home.frames_at(first.address);
  if (taking.empty()) return {first, std::nullopt};
  const symbols::source_frame holder =
      holder_among(taking, release ? home.frames_at(release->address) : frame_list());
  return is_of_library(holder) ? users_call_among(modules, calls) : named_place{first, holder};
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
  named_place found;
  std::string label;
  if (const auto first = site.line == 0 ? place_in(site.label, site.file) : std::nullopt) {
    found = resolve(modules_, *first, site.function);
    site = {label = found.place.label(), "", found.place.path, 0};
  }
  if (auto& frame = found.frame) {
    frame->function.erase(std::min(frame->function.find("._omp_fn."), frame->function.size()));
    site.function = frame->function;
    if (frame->line != 0)
      site = {"", frame->function, frame->file, frame->line};
    else
      site.label = label = without_template_arguments(frame->function) + " (" + label + ")";
  }
  std::array<char, trace::name_table::longest_definition> bytes{};
  events.append(bytes.data(), trace::encode_definition(bytes.data(), id, site));
}

} // namespace tscope::recorder
