#include "recorder/stacks/stack_namer.hpp"

#include "format/append.hpp"
#include "format/encoder.hpp"
#include "languages/languages.hpp"
#include "text/name_parts.hpp"
#include "text/utf8.hpp"

#include <ranges>

#include <fmt/format.h>

namespace tscope::recorder {
namespace {

using eventlog::starts_with_any;
using languages::role;

constexpr std::string_view compiled_module = "[JIT]";

std::string name_for_code_in(const std::string& module) {
  if (module.empty()) return "<unknown>";
  return module.starts_with('[') ? module : "[" + module + "]";
}

std::string_view advice_for(const languages::language* runtime) {
  return runtime != nullptr ? runtime->how_to_get_names
                            : "have the program's JIT compiler write /tmp/perf-PID.map";
}

std::string location_of(const languages::frame& source) {
  return source.line != 0 ? fmt::format("{}:{}", source.file, source.line) : "";
}

std::uint8_t flags_for(role is) {
  if (is == role::program) return 0;
  return is == role::library ? eventlog::centre_of_library : eventlog::centre_of_runtime;
}

void define_centre(std::uint32_t centre, const languages::frame& source, std::string_view module,
                   std::string& events) {
  constexpr std::size_t longest_text = 4096;
  const auto mended = [](std::string_view text) {
    return eventlog::mended_text(text, longest_text);
  };
  std::array<char, 4 * longest_text> bytes{};
  events.append(bytes.data(), eventlog::encode<"cost_centre">(
                                  bytes.data(), 0, centre, mended(source.function), mended(module),
                                  mended(location_of(source)), flags_for(source.is)));
}

} // namespace

stack_namer::owner stack_namer::owner_of(const symbols::source_frame& source,
                                         std::string_view module) {
  const std::string_view name = source.function;
  if (module.starts_with("libtscope-hooks")) {
    const bool is_of_hook = !name.starts_with("tscope") || name.starts_with("tscope::adapters::");
    return is_of_hook ? owner::adapter : owner::tracer;
  }
  if (module.starts_with("libtscope-mpi")) return owner::adapter;
  if (starts_with_any(name, {"tscope_", "tscope::trace::", "tscope::clock::", "tscope::sampler::",
                             "tscope::eventlog::", "tscope::detail::scope_guard"}))
    return owner::tracer;
  if (starts_with_any(module, {"libtscope.so", "libboost_context"}) || name.ends_with("_fcontext"))
    return owner::scheduler;
  if (source.file.ends_with("tscope/parallel.hpp") ||
      source.file.ends_with("detail/fork_join.hpp") ||
      source.file.ends_with("detail/future_core.hpp"))
    return owner::scheduler;
  // With no debug information, one of parallel.hpp's templates also holds the program's inlined
  // code.
  if (starts_with_any(name, {"tscope::detail::", "tscope::traced::", "tscope::untraced::",
                             "tscope::scheduler::", "tscope::future<"}))
    return source.line != 0 || name.find_first_of("<{") == std::string_view::npos ? owner::scheduler
                                                                                  : owner::program;
  const bool is_system =
      starts_with_any(module,
                      {"libc.so", "libc-", "libstdc++", "libgcc_s", "ld-", "libhwloc", "[vdso]"}) ||
      (source.line != 0 && starts_with_any(name, {"std::__atomic", "std::atomic", "std::forward"}));
  return is_system ? owner::system : owner::program;
}

std::vector<stack_namer::frame> stack_namer::frames_at(const code_place& place,
                                                       const jit_map& generated) {
  if (place.module == nullptr) {
    const std::string_view name = generated.name_at(place.address);
    return {name.empty() ? frame{{{"<unknown>", "", 0}}, "", owner::program, place.address}
                         : frame{languages::generated_frame(name), compiled_module}};
  }
  const auto [entry, is_new] = frames_.try_emplace({place.module, place.address});
  if (!is_new) return entry->second;
  const std::string& module = place.module->name();
  std::vector<languages::frame> sources = languages::frames_at(*place.module, place.address);
  if (sources.empty())
    sources.push_back(languages::described({name_for_code_in(module), "", 0}, *place.module));
  for (languages::frame& each : sources) {
    const owner by = owner_of(each, module);
    entry->second.push_back({std::move(each), module, by});
  }
  return entry->second;
}

/// Time in the system's libraries is that of whoever called them.
stack_namer::owner stack_namer::doer_of(const unwound_stack& stack, const jit_map& generated) {
  owner doer = owner::system;
  for (const code_place& place : stack.places) {
    for (const frame& each : frames_at(place, generated)) {
      // A conjunct may end by a jump into such a library.
      if (doer == owner::system && &place != stack.places.data() &&
          each.source.function.ends_with("::run_sparks"))
        return owner::program;
      if (each.by == owner::tracer || (each.by == owner::adapter && &place == stack.places.data()))
        return owner::tracer;
      if (each.by == owner::program || (each.by == owner::adapter && doer == owner::scheduler))
        return doer;
      if (each.by == owner::scheduler) doer = owner::scheduler;
    }
  }
  return doer;
}

std::vector<stack_namer::frame> stack_namer::frames_of(const unwound_stack& stack,
                                                       compiled_code& compiled) {
  std::vector<frame> frames;
  for (const code_place& place : stack.places) {
    for (frame& each : frames_at(place, compiled.names)) {
      if (each.source.of != nullptr && !each.source.of->how_to_get_names.empty())
        compiled.by = each.source.of;
      if (each.by == owner::program || each.by == owner::system) frames.push_back(std::move(each));
    }
  }
  return frames;
}

/// The script's frames take the place of its interpreter's. False if those have to stay.
bool stack_namer::put_script_in(std::vector<frame>& frames, const script_stack& script) {
  const auto evaluates = [](const frame& each) { return each.source.is == role::evaluator; };
  const auto interprets = [&](const frame& each) {
    return each.source.is == role::interpreter || evaluates(each);
  };
  const auto first = std::ranges::find_if(frames, interprets);
  if (script == nullptr) {
    if (first == frames.end()) return true;
    // Its generated code may stand for each of the script's functions.
    if (std::ranges::none_of(frames, [&](const frame& each) {
          return each.module == compiled_module && each.source.of == first->source.of;
        }))
      return false;
    std::erase_if(frames, interprets);
  } else if (first != frames.end()) {
    const auto last =
        std::min(std::ranges::find_if(frames, evaluates),
                 std::ranges::find_if(frames | std::views::reverse, interprets).base());
    frames.erase(std::remove_if(first, last,
                                [&](const frame& each) {
                                  return interprets(each) || each.by == owner::system;
                                }),
                 frames.end());
  }
  // Beside a script, native code is the user's only if it has its source.
  for (frame& each : frames)
    if (each.source.is == role::program && each.source.line == 0 && each.module != compiled_module)
      each.source.is = role::library;
  if (script != nullptr)
    for (const languages::frame& each : *script)
      frames.push_back({each, std::string_view(each.file).substr(each.file.rfind('/') + 1)});
  return true;
}

std::vector<std::uint32_t> stack_namer::name(const unwound_stack& stack, const script_stack& script,
                                             compiled_code& compiled, std::string& events) {
  ++samples_;
  // They stand alone, so that no function of the program's has them in its share.
  const owner doer = doer_of(stack, compiled.names);
  if (doer == owner::tracer || doer == owner::scheduler)
    return {own_centre(doer == owner::tracer ? "<tracer>" : "<scheduler>", events)};
  std::vector<frame> frames = frames_of(stack, compiled);
  if (const auto service = std::ranges::find_if(
          frames, [](const frame& each) { return each.source.is >= role::collector; });
      service != frames.end()) {
    const std::uint32_t whole = own_centre(
        service->source.is == role::collector ? eventlog::collector_name : eventlog::compiler_name,
        events);
    frames.front().source.is = role::machinery;
    return {centre_for(frames.front().source, frames.front().module, events), whole};
  }
  if (!put_script_in(frames, script)) ++without_names_[advice_for(compiled.by)];

  constexpr std::size_t most_unnamed = 50'000;
  std::vector<std::uint32_t> centres;
  bool has_own = false;
  for (const frame& each : frames) {
    if (each.unnamed_at == 0 ||
        (compiled.unnamed.size() == most_unnamed && !compiled.unnamed.contains(each.unnamed_at))) {
      centres.push_back(centre_for(each.source, each.module, events));
    } else {
      compiled_code::unnamed_code& its = compiled.unnamed[each.unnamed_at];
      if (its.centre == 0) its.centre = ++last_centre_;
      if (!has_own) ++its.samples;
      centres.push_back(its.centre);
    }
    has_own = has_own || (each.by == owner::program && each.source.is == role::program);
  }
  constexpr std::size_t deepest = 255;
  if ((stack.is_truncated && script == nullptr) || centres.size() > deepest) {
    centres.resize(std::min(centres.size(), deepest - 1));
    centres.push_back(centre_for("<truncated>", events));
  }
  return centres;
}

void stack_namer::name_the_rest(compiled_code& compiled, std::string& events) {
  if (!compiled.unnamed.empty()) compiled.names.read_more();
  for (const auto& [address, its] : std::exchange(compiled.unnamed, {})) {
    const frame named = frames_at({nullptr, address}, compiled.names).front();
    define_centre(its.centre, named.source, named.module, events);
    if (named.unnamed_at != 0) without_names_[advice_for(compiled.by)] += its.samples;
  }
}

void stack_namer::say_how_to_get_names(std::string& events) {
  // Fewer are only the start of an interpreter.
  constexpr std::uint64_t least = 10;
  for (const auto& [advice, count] : std::exchange(without_names_, {}))
    if (count >= least && 10 * count >= samples_)
      eventlog::append<"marker">(events, 0,
                                 fmt::format("{}names for {}% of its samples. To get them, {}",
                                             eventlog::gap_marker, 100 * count / samples_, advice));
}

std::uint32_t stack_namer::centre_for(const languages::frame& source, std::string_view module,
                                      std::string& events) {
  const auto [entry, is_new] = centres_.try_emplace(fmt::format(
      "{}\n{}\n{}\n{}", source.function, module, location_of(source), flags_for(source.is)));
  if (is_new) define_centre(entry->second = ++last_centre_, source, module, events);
  return entry->second;
}

std::uint32_t stack_namer::own_centre(std::string_view label, std::string& events) {
  return *own_centres_.insert(centre_for(label, events)).first;
}

} // namespace tscope::recorder
