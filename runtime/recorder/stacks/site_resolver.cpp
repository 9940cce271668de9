#include "recorder/stacks/site_resolver.hpp"

#include "format/append.hpp"
#include "kernel/words.hpp"
#include "support/call_site_text.hpp"
#include "text/function_name.hpp"
#include "text/library_code.hpp"
#include "text/utf8.hpp"

#include <fmt/format.h>

#include <charconv>
#include <ranges>

namespace tscope::recorder {
namespace {

using namespace eventlog;

struct call_place {
  std::string path;
  std::uint64_t address = 0;
  symbols::module* module = nullptr;

  [[nodiscard]] std::string label() const {
    return fmt::format("{}+{:#x}", module->name(), address);
  }
  [[nodiscard]] bool is_in_library() const {
    return is_library_module(module->name()) || module->name().starts_with("libtscope-hooks");
  }
  [[nodiscard]] std::vector<symbols::source_frame> frames() const {
    return module->frames_at(address);
  }
};

class call_finder {
public:
  explicit call_finder(const address_space& code) : code_(&code) {}

  /// `text` ends with "+0x<address>".
  [[nodiscard]] std::optional<call_place> find(std::string_view in_memory, std::string_view text,
                                               std::string_view path = {}) const {
    constexpr std::string_view plus = "+0x";
    const std::size_t at = text.rfind(plus);
    call_place place{std::string(path.empty() ? text.substr(0, at) : path)};
    if (!place.path.starts_with('/') || at == std::string_view::npos ||
        std::from_chars(text.begin() + at + plus.size(), text.end(), place.address, 16).ptr !=
            text.end())
      return std::nullopt;
    std::uint64_t address = 0;
    std::from_chars(in_memory.begin(), in_memory.end(), address, 16);
    const code_place mapped =
        code_->mapping_at(address) != nullptr ? code_->find(address) : code_place{};
    place.module = mapped.address == place.address ? mapped.module : nullptr;
    // Its library has been unloaded. A name in /proc would be one of our own descriptors.
    if (place.module == nullptr)
      place.module = &code_->modules().at(
          input_file(place.path.starts_with("/proc/") ? "" : place.path.c_str()).descriptor(),
          place.path);
    return place;
  }

  /// Takes the line off.
  std::optional<call_place> take(std::string_view& lines) const {
    std::string_view line = kernel::take_word(lines, '\n');
    line.remove_prefix(std::min<std::size_t>(line.size(), 1));
    const std::string_view in_memory = kernel::take_word(line);
    return find(in_memory, line);
  }

private:
  const address_space* code_;
};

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
  /// The program's functions that led there, innermost first.
  std::string callers{};
};

/// The innermost inlined function that has both the taking and the release.
symbols::source_frame holder_among(const frame_list& taking, const frame_list& releasing) {
  const auto outer =
      std::ranges::mismatch(taking | std::views::reverse, releasing | std::views::reverse, {},
                            &symbols::source_frame::function, &symbols::source_frame::function);
  const auto innermost = std::min(outer.in1.base(), taking.end() - 1);
  return *std::find_if_not(innermost, taking.end() - 1, is_of_library);
}

/// One function may wait on behalf of many, and only its callers say for what.
std::string callers_among(std::span<const call_place> calls, frame_list frames) {
  constexpr std::size_t most_callers = 5;
  std::string text;
  for (std::size_t count = 0; count < most_callers;) {
    if (frames.empty() && calls.empty()) break;
    if (frames.empty()) {
      if (!calls.front().is_in_library()) frames = calls.front().frames();
      calls = calls.subspan(1);
      continue;
    }
    if (!is_of_library(frames.front()) && !frames.front().function.starts_with('_'))
      text += (count++ != 0 ? " < " : "") +
              without_template_arguments(frames.front().function).substr(0, 60);
    frames.erase(frames.begin());
  }
  return text;
}

/// The first of the calls that is the program's own, or else the first.
named_place users_call_among(std::span<const call_place> calls) {
  for (std::span rest = calls; !rest.empty(); rest = rest.subspan(1)) {
    const call_place& each = rest.front();
    if (each.is_in_library()) continue;
    const frame_list frames = each.frames();
    if (frames.empty()) return {each, std::nullopt, callers_among(rest.subspan(1), {})};
    if (const auto own = std::ranges::find_if_not(frames, is_wrapper); own != frames.end())
      return {each, *own, callers_among(rest.subspan(1), {own + 1, frames.end()})};
  }
  const frame_list frames = calls.front().frames();
  return {calls.front(), frames.empty() ? std::nullopt : std::optional(frames.back())};
}

named_place resolve(const call_finder& finder, const call_place& first, std::string_view lines) {
  const bool is_hold = lines.starts_with(release_mark);
  const std::optional<call_place> release = is_hold ? finder.take(lines) : std::nullopt;
  std::vector<call_place> calls{first};
  while (!lines.empty())
    if (const auto caller = finder.take(lines)) calls.push_back(*caller);
  if (!is_hold || first.is_in_library()) return users_call_among(calls);

  const frame_list taking = first.frames();
  if (taking.empty()) return {first, std::nullopt};
  const symbols::source_frame holder =
      holder_among(taking, release ? first.module->frames_at(release->address) : frame_list());
  return is_of_library(holder) ? users_call_among(calls) : named_place{first, holder};
}

std::string definition_of_place(std::uint32_t id, named_place found, bool is_sampled) {
  std::string label = found.place.label();
  trace::site_text site{label, "", found.place.path, 0};
  if (auto& frame = found.frame) {
    frame->function.erase(std::min(frame->function.find("._omp_fn."), frame->function.size()));
    site.function = frame->function;
    if (frame->line != 0)
      site = {"", frame->function, frame->file, frame->line};
    else
      site.label = label = without_template_arguments(frame->function) + " (" + label + ")";
  }
  std::string events = definition_of(id, site);
  if (is_sampled || !found.callers.empty())
    append<"site_callers">(events, 0, id, is_sampled, mended_text(found.callers, 512));
  return events;
}

/// A static program has the C library in it.
bool is_of_c_library(const call_place& call) {
  const frame_list frames = call.frames();
  return !frames.empty() &&
         starts_with_any(frames.back().function, {"__", "_IO_", "pthread_", "sem_", "futex_"});
}

} // namespace

bool is_site_of_call(const trace::site_text& site) {
  return site.line == 0 && site.function.starts_with(call_mark);
}

std::string identity_of_call(const trace::site_text& site, const address_space& code) {
  std::string_view lines = site.function;
  const std::string_view in_memory = kernel::take_word(lines, '\n').substr(1);
  std::uint64_t address = 0;
  std::from_chars(in_memory.begin(), in_memory.end(), address, 16);
  // One name may be several files' in turn.
  const mapping* file = code.mapping_at(address);
  std::string identity = fmt::format(
      "{} {} {}", site.label, site.file,
      fmt::ptr(file != nullptr && file->source->file != nullptr ? file->source.get() : nullptr));
  while (!lines.empty()) {
    const std::string_view line = kernel::take_word(lines, '\n');
    identity.append(line.substr(0, 1)).append(line.substr(std::min(line.find(' '), line.size())));
  }
  return identity;
}

std::string definition_of(std::uint32_t id, const trace::site_text& site) {
  std::array<char, trace::name_table::longest_definition> bytes{};
  return {bytes.data(), trace::encode_definition(bytes.data(), id, site)};
}

std::string resolved_definition_of(std::uint32_t id, trace::site_text site,
                                   const address_space& code) {
  const call_finder finder(code);
  std::string_view lines = site.function;
  const std::string_view in_memory =
      lines.starts_with(call_mark) ? kernel::take_word(lines, '\n').substr(1) : "";
  const auto first = site.line == 0 ? finder.find(in_memory, site.label, site.file) : std::nullopt;
  return first ? definition_of_place(id, resolve(finder, *first, lines), false)
               : definition_of(id, site);
}

std::string definition_of_sleep(std::uint32_t id, std::span<const code_place> stack) {
  constexpr std::size_t most_calls = 16;
  std::vector<call_place> calls;
  for (const code_place& each : stack.first(std::min(stack.size(), most_calls)))
    if (each.module != nullptr) calls.push_back({each.module->name(), each.address, each.module});
  if (calls.empty()) return definition_of(id, {"generated code", "", ""});
  // The innermost only makes the system call.
  const auto own = std::find_if_not(calls.begin() + 1, calls.end(), is_of_c_library);
  return definition_of_place(
      id, users_call_among({own != calls.end() ? own : own - 1, calls.end()}), true);
}

} // namespace tscope::recorder
