#include "trace/shared/settings.hpp"

#include "support/environment.hpp"
#include "support/futex.hpp"
#include "support/recorder_link.hpp"
#include "text/typed_values.hpp"

#include <tscope/trace.h>

#include <algorithm>
#include <bit>
#include <charconv>

namespace tscope::trace {
namespace {

constexpr std::uint64_t kibibyte = 1024;
constexpr std::uint64_t mebibyte = kibibyte * 1024;
constexpr std::uint64_t gibibyte = mebibyte * 1024;

constexpr std::uint32_t user_classes =
    TSCOPE_CLASS_MESSAGES | TSCOPE_CLASS_SCOPES | TSCOPE_CLASS_COUNTERS;
constexpr std::uint32_t all_classes =
    TSCOPE_CLASS_SCHED | TSCOPE_CLASS_SPARKS | TSCOPE_CLASS_GC | user_classes;

constexpr auto class_names = std::to_array<std::pair<std::string_view, std::uint32_t>>({
    {"sched", TSCOPE_CLASS_SCHED},
    {"sparks", TSCOPE_CLASS_SPARKS},
    {"gc", TSCOPE_CLASS_GC},
    {"messages", TSCOPE_CLASS_MESSAGES},
    {"scopes", TSCOPE_CLASS_SCOPES},
    {"counters", TSCOPE_CLASS_COUNTERS},
    {"user", user_classes},
    {"all", all_classes},
    {"none", 0},
});

std::uint32_t classes_variable() {
  eventlog::typed_text list(variable("TSCOPE_EVENTS"));
  if (!list.find_item()) return all_classes;
  std::uint32_t classes = 0;
  while (list.find_item()) {
    const std::string_view word = list.take_word();
    const auto* known = std::ranges::find_if(
        class_names, [&](const auto& each) { return eventlog::is_word(word, each.first); });
    if (known == class_names.end()) {
      reject_variable(
          "TSCOPE_EVENTS",
          "a list from sched, sparks, gc, user, messages, scopes and counters; or all or none");
      return all_classes;
    }
    classes |= known->second;
  }
  return classes;
}

std::uint64_t size_variable(const char* name, std::uint64_t usual, std::uint64_t least,
                            std::uint64_t most, std::string_view expected) {
  if (variable(name).empty()) return usual;
  const auto size = eventlog::parse_size(variable(name));
  if (size && *size >= least && *size <= most) return *size;
  reject_variable(name, expected);
  return usual;
}

std::uint32_t openmp_threads_variable() {
  const std::string_view list = eventlog::typed_text(variable("OMP_NUM_THREADS")).rest();
  std::uint32_t threads = 0;
  std::from_chars(list.begin(), list.end(), threads);
  return threads;
}

std::uint64_t grain_variable() {
  const char* const name = "TSCOPE_GRAIN";
  if (variable(name).empty() || eventlog::is_word(variable(name), "off")) return 0;
  const auto grain = eventlog::parse_time(variable(name));
  if (grain && *grain <= max_grain) return *grain;
  reject_variable(name, "a time up to 100ms, such as 100us, or off");
  return 0;
}

std::optional<std::uint64_t> sampling_variable() {
  const char* const name = "TSCOPE_SAMPLE_HZ";
  return eventlog::is_word(variable(name), "off") ? 0 : count_variable(name, 0, max_sample_hz);
}

clock::preference clock_variable() {
  const auto choice = choice_variable("TSCOPE_CLOCK", {"auto", "tsc", "monotonic"});
  if (choice == "tsc") return clock::preference::counter;
  return choice == "monotonic" ? clock::preference::monotonic : clock::preference::automatic;
}

} // namespace

settings settings::from_environment() {
  const auto on_full = choice_variable("TSCOPE_ON_FULL", {"wait", "drop", "overwrite"});
  const bool is_ring = on_full == "overwrite";
  const std::uint64_t max_size =
      size_variable("TSCOPE_MAX_SIZE", 2 * gibibyte, 0, ~std::uint64_t{0},
                    "a size such as 500M, or 0 for no limit");
  // What the buffers hold when a log reaches its limit still has to fit.
  const std::uint64_t usual_buffer =
      max_size != 0 ? std::clamp(max_size / 32, 16 * kibibyte, 4 * mebibyte) : 4 * mebibyte;
  const std::uint64_t buffer =
      is_ring ? size_variable("TSCOPE_BUFFER", 4 * mebibyte, least_ring_size, gibibyte,
                              "for a ring a size from 64K to 1G, such as 4M")
              : size_variable("TSCOPE_BUFFER", usual_buffer, 4 * kibibyte, gibibyte,
                              "a size from 4K to 1G, such as 4M");
  const std::optional<std::uint64_t> sample_hz = sampling_variable();
  const std::uint64_t chunk_count =
      std::clamp<std::uint64_t>(buffer / (256 * kibibyte), 4, max_chunks);
  return {
      .classes = classes_variable(),
      .clock = clock_variable(),
      .chunk_count = static_cast<std::uint32_t>(chunk_count),
      .chunk_size = static_cast<std::uint32_t>(buffer / chunk_count / cache_line * cache_line),
      .max_size = max_size,
      .grain = grain_variable(),
      .sample_hz = static_cast<std::uint32_t>(sample_hz.value_or(0)),
      .openmp_threads = openmp_threads_variable(),
      .as_cpus = static_cast<std::uint32_t>(
          count_variable(as_cpus_variable, 1, most_told_cpus).value_or(0)),
      .refuses_samples = sample_hz == 0U,
      .drop_when_full = on_full == "drop",
      .overwrite_when_full = is_ring,
      .wants_switches = choice_variable("TSCOPE_SWITCHES", {"auto", "off"}) != "off",
      .wants_wakers = choice_variable("TSCOPE_WAKERS", {"auto", "off"}) != "off",
      .keeps_all_arguments = choice_variable("TSCOPE_ARGUMENTS", {"safe", "all"}) == "all",
      .pin_threads = pin_variable().value_or(false),
      // A recorder needs no handler, and some programs set their own only where they find none.
      .handle_signals = choice_variable("TSCOPE_SIGNALS", {"on", "off"}) != "off" && !is_recorded(),
  };
}

fixed_text<64> settings::class_list() const {
  fixed_text<64> list;
  for (const auto& [name, bits] : class_names)
    if (std::has_single_bit(bits) && (classes & bits) != 0)
      list << (list.view().empty() ? "" : ",") << name;
  return classes != 0 ? list : list << "none";
}

} // namespace tscope::trace
