// A hard pause shuts libomp down, with its tool. libomp starts again for the next construct, but
// starts a tool only once in a process, and has no function that would.
//
// All that it has forgotten is one word of flags: "a tool is on" in the lowest bit, and a bit for
// each callback. The word has no symbol, so it is known by the bit that changes as a callback is
// set.
#include "adapters/ompt/hard_pause.hpp"

#include "adapters/common/log_gap.hpp"
#include "adapters/ompt/callbacks.hpp"
#include "adapters/ompt/libomp.hpp"
#include "adapters/openmp/jumps.hpp"

#include <bit>

namespace tscope::adapters::ompt {
namespace {

using flags_word = std::atomic_ref<std::uint32_t>;

constexpr std::uint32_t tool_is_on = 1;
/// With the bits of parallel_begin, parallel_end, task_create and task_schedule.
constexpr std::uint32_t flags_that_we_set = tool_is_on | 0b1111000U;

constinit ompt_set_callback_t callback_setter = nullptr;
constinit log_gap pause_gap("OpenMP's regions, tasks and waits after a hard pause");

/// Only omp_control_tool calls this one, and gets the same answer as without it.
int decline_control(std::uint64_t /*command*/, std::uint64_t /*modifier*/, void* /*argument*/,
                    const void* /*code*/) {
  constexpr int no_callback = -1;
  return no_callback;
}

bool follows_callbacks(flags_word word) {
  const std::uint32_t before = word;
  if ((before & flags_that_we_set) != flags_that_we_set) return false;
  callback_setter(ompt_callback_control_tool, reinterpret_cast<ompt_callback_t>(decline_control));
  const std::uint32_t with_one_more = word;
  callback_setter(ompt_callback_control_tool, nullptr);
  return with_one_more > before && std::has_single_bit(with_one_more ^ before) && word == before;
}

std::uint32_t* find_flags() {
  const auto library = object_with(reinterpret_cast<const void*>(callback_setter));
  if (!library) return nullptr;
  for (const auto& segment : library->segments()) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    const std::span<char> bytes = library->bytes_of(segment);
    for (std::uint32_t& word : std::span(reinterpret_cast<std::uint32_t*>(bytes.data()),
                                         bytes.size() / sizeof(std::uint32_t)))
      if (follows_callbacks(flags_word(word))) return &word;
  }
  return nullptr;
}

/// Fortran passes `kind` by reference to libgomp, and by value to libomp.
template <class... Arguments>
int pause(runtime_function<int(std::uintptr_t, Arguments...)>& next, const void* caller,
          std::uintptr_t kind, Arguments... arguments) {
  constexpr int hard = 2;
  const openmp_runtime& runtime = runtime_of_jump(caller);
  if (&runtime != libomp || static_cast<int>(kind) != hard)
    return next.in(runtime)(kind, arguments...);
  std::uint32_t* flags = find_flags();
  const int result = next.in(runtime)(kind, arguments...);
  if (flags == nullptr) {
    if (result == 0) pause_gap.report();
  } else if (flags_word(*flags) == 0) {
    set_callbacks(callback_setter);
    flags_word(*flags) |= tool_is_on;
  }
  return result;
}

} // namespace

void outlast_hard_pauses(ompt_set_callback_t set_callback) {
  callback_setter = set_callback;
}

} // namespace tscope::adapters::ompt

#define INTERPOSE_PAUSE(id, name, version)                                                         \
  INTERPOSE_OPENMP_AS(id, name, version, int, (std::uintptr_t kind, std::uintptr_t device)) {      \
    return tscope::adapters::ompt::pause(next_##id, CALLER, kind, device);                         \
  }

// The first version is libomp's own, and the second that of a program built for libgomp.
#define INTERPOSE_PAUSES(id, name)                                                                 \
  INTERPOSE_PAUSE(llvm_##id, name, "VERSION")                                                      \
  INTERPOSE_PAUSE(gnu_##id, name, "OMP_5.0")

INTERPOSE_PAUSES(pause, omp_pause_resource)
INTERPOSE_PAUSES(pause_all, omp_pause_resource_all)
INTERPOSE_PAUSES(fortran_pause, omp_pause_resource_)
INTERPOSE_PAUSES(fortran_pause_all, omp_pause_resource_all_)
