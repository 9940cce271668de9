#include "recorder/stacks/stack_namer.hpp"

#include "format/encoder.hpp"
#include "text/name_parts.hpp"
#include "text/utf8.hpp"

namespace tscope::recorder {
namespace {

using eventlog::starts_with_any;

std::string name_for_code_in(const std::string& module) {
  if (module.empty()) return "<unknown>";
  return module.starts_with('[') ? module : "[" + module + "]";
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

std::vector<stack_namer::frame>& stack_namer::frames_at(const code_place& place) {
  const auto [entry, is_new] = frames_.try_emplace({place.module, place.address});
  if (!is_new) return entry->second;
  const std::string module = place.module != nullptr ? place.module->name() : "";
  std::vector<symbols::source_frame> sources;
  if (place.module != nullptr) sources = place.module->frames_at(place.address);
  if (sources.empty()) sources.push_back({name_for_code_in(module), "", 0});
  for (symbols::source_frame& each : sources) {
    const owner by = owner_of(each, module);
    entry->second.push_back({std::move(each), by});
  }
  return entry->second;
}

/// Time in the system's libraries is that of whoever called them.
stack_namer::owner stack_namer::doer_of(const unwound_stack& stack) {
  owner doer = owner::system;
  for (const code_place& place : stack.places) {
    for (const frame& each : frames_at(place)) {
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

std::vector<std::uint32_t> stack_namer::name(const unwound_stack& stack, bool is_in_tracer,
                                             std::string& events) {
  // They stand alone, so that no function of the program's has them in its share.
  const owner doer = is_in_tracer ? owner::tracer : doer_of(stack);
  if (doer == owner::tracer || doer == owner::scheduler)
    return {
        *own_centres_.insert(centre_for(doer == owner::tracer ? "<tracer>" : "<scheduler>", events))
             .first};

  std::vector<std::uint32_t> centres;
  for (const code_place& place : stack.places) {
    for (frame& each : frames_at(place)) {
      if (each.by != owner::program && each.by != owner::system) continue;
      if (each.centre == 0)
        each.centre = centre_for(
            each.source.function, place.module != nullptr ? place.module->name() : "",
            each.source.line != 0 ? each.source.file + ":" + std::to_string(each.source.line) : "",
            events);
      centres.push_back(each.centre);
    }
  }
  constexpr std::size_t deepest = 255;
  if (stack.is_truncated || centres.size() > deepest) {
    centres.resize(std::min(centres.size(), deepest - 1));
    centres.push_back(centre_for("<truncated>", events));
  }
  return centres;
}

std::uint32_t stack_namer::centre_for(std::string_view label, std::string_view module,
                                      std::string_view location, std::string& events) {
  const std::string key =
      std::string(label).append(1, '\0').append(module).append(1, '\0').append(location);
  const auto [entry, is_new] = centres_.try_emplace(key);
  if (is_new) define(entry->second = reserve_centre(), label, module, location, events);
  return entry->second;
}

void stack_namer::define(std::uint32_t centre, std::string_view label, std::string_view module,
                         std::string_view location, std::string& events) {
  constexpr std::size_t longest_text = 4096;
  const auto mended = [](std::string_view text) {
    return eventlog::mended_text(text, longest_text);
  };
  std::array<char, 4 * longest_text> bytes{};
  events.append(bytes.data(),
                eventlog::encode<"cost_centre">(bytes.data(), 0, centre, mended(label),
                                                mended(module), mended(location), 0));
}

} // namespace tscope::recorder
