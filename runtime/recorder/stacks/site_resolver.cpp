#include "recorder/stacks/site_resolver.hpp"

#include "format/append.hpp"
#include "kernel/words.hpp"
#include "languages/languages.hpp"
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

using frame_list = std::vector<languages::frame>;

struct call_place {
  std::string path;
  std::uint64_t address = 0;
  /// Null for generated code, which may have a name.
  symbols::module* module = nullptr;
  std::string_view name{};

  [[nodiscard]] std::string label() const {
    return module != nullptr ? fmt::format("{}+{:#x}", module->name(), address) : "generated code";
  }
  [[nodiscard]] bool is_unnamed() const { return module == nullptr && name.empty(); }
  [[nodiscard]] bool is_in_library() const {
    return module == nullptr
               ? name.empty()
               : is_library_module(module->name()) || module->name().starts_with("libtscope-hooks");
  }
  [[nodiscard]] frame_list frames() const {
    if (module != nullptr) return languages::frames_at(*module, address);
    return name.empty() ? frame_list() : frame_list{languages::generated_frame(name)};
  }
};

class call_finder {
public:
  call_finder(const address_space& code, const jit_map& generated)
      : code_(&code), generated_(&generated) {}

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
    if (!line.starts_with(generated_mark)) return find(in_memory, line);
    std::uint64_t address = 0;
    std::from_chars(in_memory.begin(), in_memory.end(), address, 16);
    return call_place{"", address, nullptr, generated_->name_at(address)};
  }

private:
  const address_space* code_;
  const jit_map* generated_;
};

/// A std::mutex is locked in a header, but its user wants the line that called for it.
bool is_of_library(const languages::frame& frame) {
  return frame.is != languages::role::program || is_library_file(frame.file) ||
         is_library_function(frame.function);
}

/// Where no hold has shown a function to be a wrapper, only the plainest names count.
bool is_wrapper(const languages::frame& frame) {
  const std::string_view name =
      std::string_view(frame.function).substr(frame.function.rfind(':') + 1);
  return is_of_library(frame) ||
         std::ranges::count(std::array<std::string_view, 6>{"lock", "unlock", "Lock", "Unlock",
                                                            "acquire", "release"},
                            name) != 0;
}

struct named_place {
  call_place place;
  std::optional<languages::frame> frame;
  /// The program's functions that led there, innermost first.
  std::string callers{};
  const languages::wait_rule* rule = nullptr;
};

/// The innermost inlined function that has both the taking and the release.
languages::frame holder_among(const frame_list& taking, const frame_list& releasing) {
  const auto outer =
      std::ranges::mismatch(taking | std::views::reverse, releasing | std::views::reverse, {},
                            &languages::frame::function, &languages::frame::function);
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

/// The first of the calls that is the program's own. Without one, that which says what the wait is
/// for, or else the first.
named_place users_call_among(std::span<const call_place> calls) {
  const frame_list first = calls.front().frames();
  named_place found{calls.front(), first.empty() ? std::nullopt : std::optional(first.back())};
  for (std::span rest = calls; !rest.empty(); rest = rest.subspan(1)) {
    const call_place& each = rest.front();
    if (each.is_in_library()) continue;
    const frame_list frames = each.frames();
    if (frames.empty() && languages::described({}, *each.module).is == languages::role::program)
      return {each, std::nullopt, callers_among(rest.subspan(1), {}), found.rule};
    for (auto frame = frames.begin(); frame != frames.end(); ++frame) {
      if (found.rule == nullptr)
        if (const auto* rule = languages::rule_for_wait_in(frame->function))
          found = {each, *frame, "", rule};
      // A JIT compiler may have inlined the user's code into a library's.
      if (frame->is == languages::role::library && found.place.module != nullptr &&
          each.module == nullptr)
        found = {each, *frame, "", found.rule};
      if (!is_wrapper(*frame))
        return {each, *frame, callers_among(rest.subspan(1), {frame + 1, frames.end()}),
                found.rule};
    }
  }
  return found;
}

std::string meaning_of(std::uint32_t id, const languages::wait_rule* rule) {
  std::string events;
  if (rule != nullptr) append<"site_meaning">(events, 0, id, rule->means, rule->name, rule->remedy);
  return events;
}

named_place resolve(const call_finder& finder, const call_place& first, std::string_view lines,
                    bool& lacks_names) {
  const bool is_hold = lines.starts_with(release_mark);
  const std::optional<call_place> release = is_hold ? finder.take(lines) : std::nullopt;
  std::vector<call_place> calls{first};
  while (!lines.empty())
    if (const auto caller = finder.take(lines)) calls.push_back(*caller);
  lacks_names = std::ranges::any_of(calls, &call_place::is_unnamed);
  if (!is_hold || first.is_in_library()) return users_call_among(calls);

  const frame_list taking = first.frames();
  if (taking.empty()) return {first, std::nullopt};
  const languages::frame holder =
      holder_among(taking, release && release->module != nullptr
                               ? languages::frames_at(*first.module, release->address)
                               : frame_list());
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
    else if (found.place.module == nullptr || (found.rule != nullptr && is_of_library(*frame)))
      site.label = frame->function;
    else
      site.label = label = without_template_arguments(frame->function) + " (" + label + ")";
  }
  std::string events = definition_of(id, site) + meaning_of(id, found.rule);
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

std::string definition_by_label(std::uint32_t id, const trace::site_text& site) {
  return definition_of(id, site) + meaning_of(id, languages::rule_for_wait_in(site.label));
}

resolved_site resolved_definition_of(std::uint32_t id, trace::site_text site,
                                     const address_space& code, const jit_map& generated) {
  const call_finder finder(code, generated);
  std::string_view lines = site.function;
  const std::string_view in_memory =
      lines.starts_with(call_mark) ? kernel::take_word(lines, '\n').substr(1) : "";
  const auto first = site.line == 0 ? finder.find(in_memory, site.label, site.file) : std::nullopt;
  resolved_site found;
  found.events =
      first ? definition_of_place(id, resolve(finder, *first, lines, found.lacks_names), false)
            : definition_of(id, site);
  return found;
}

resolved_site definition_of_sleep(std::uint32_t id, std::span<const code_place> stack,
                                  const jit_map& generated) {
  constexpr std::size_t most_calls = 16;
  std::vector<call_place> calls;
  for (const code_place& each : stack.first(std::min(stack.size(), most_calls)))
    calls.push_back(each.module != nullptr
                        ? call_place{each.module->name(), each.address, each.module}
                        : call_place{"", each.address, nullptr, generated.name_at(each.address)});
  // The innermost only makes the system call.
  const auto own = std::find_if_not(calls.begin() + 1, calls.end(), is_of_c_library);
  return {definition_of_place(
              id, users_call_among({own != calls.end() ? own : own - 1, calls.end()}), true),
          std::ranges::any_of(calls, &call_place::is_unnamed)};
}

} // namespace tscope::recorder
