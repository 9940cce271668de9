#include "trace/session/recorder_start.hpp"

#include "support/environment.hpp"
#include "support/loaded_object.hpp"
#include "support/pages.hpp"
#include "support/supervisor.hpp"
#include "support/warn.hpp"
#include "trace/session/arena.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/// glibc's other name for `clone`. ThreadSanitizer intercepts the usual one, and takes it for a
/// fork.
extern "C" int plain_clone(int (*body)(void*), void* stack, int flags, void* argument,
                           ...) __asm__("__clone");

namespace tscope::trace {
namespace {

/// What the two short-lived processes between here and the recorder need. They run in this
/// process's memory while the calling thread is suspended, and allocate nothing.
struct launch {
  static constexpr std::size_t stack_size = std::size_t{64} << 10U;

  path_text program;
  fixed_text<16> arena_argument;
  fixed_text<128> supervisor_variable;
  path_text library_variable;
  std::array<int, 2> descriptors{};
  char* stacks = nullptr;
  pid_t recorder = 0;
  int error = 0;
};

/// In the build tree it is beside the library, and once installed in a folder beside it.
path_text recorder_program() {
  const std::string_view library = object_at(reinterpret_cast<const void*>(&recorder_program)).path;
  const std::string_view folder = library.substr(0, library.rfind('/') + 1);
  for (const std::string_view relative : {"tscope-recorder", "tscope/tscope-recorder"}) {
    path_text path;
    if (!folder.empty() && access((path << folder << relative).c_str(), X_OK) == 0) return path;
  }
  return path_text() << TSCOPE_RECORDER_PATH;
}

int become_recorder(void* argument) {
  launch& plan = *static_cast<launch*>(argument);
  for (const int descriptor : plan.descriptors) fcntl(descriptor, F_SETFD, 0);
  const auto word = [](const auto& text) { return const_cast<char*>(text.c_str()); };
  const std::array<char*, 3> arguments{word(plan.program), word(plan.arena_argument), nullptr};
  const std::array<char*, 3> variables{word(plan.supervisor_variable), word(plan.library_variable),
                                       nullptr};
  execve(arguments[0], arguments.data(), variables.data());
  plan.error = errno;
  return 1;
}

/// It ends at once, so that the recorder is no child for the host to wait for.
int be_middleman(void* argument) {
  launch& plan = *static_cast<launch*>(argument);
  // Signals for the host's process group must not end the recorder.
  setsid();
  plan.recorder = plain_clone(become_recorder, plan.stacks + launch::stack_size,
                              CLONE_VM | CLONE_VFORK | SIGCHLD, &plan);
  if (plan.recorder < 0) plan.error = errno;
  return 0;
}

/// Gives an error number, or 0.
int spawn(launch& plan) {
  plan.stacks = map_pages(2 * launch::stack_size);
  if (plan.stacks == nullptr) return errno;
  // A host that adopts orphans would wait for its own recorder.
  int adopts_orphans = 0;
  if (prctl(PR_GET_CHILD_SUBREAPER, &adopts_orphans) == 0 && adopts_orphans != 0)
    prctl(PR_SET_CHILD_SUBREAPER, 0);
  // With no exit signal, the host gets no SIGCHLD.
  const pid_t middleman = plain_clone(be_middleman, plan.stacks + 2 * launch::stack_size,
                                      CLONE_VM | CLONE_VFORK, &plan);
  if (middleman < 0)
    plan.error = errno;
  else
    waitpid(middleman, nullptr, static_cast<int>(__WCLONE));
  if (adopts_orphans != 0) prctl(PR_SET_CHILD_SUBREAPER, 1);
  direct::munmap(plan.stacks, 2 * launch::stack_size);
  return plan.error;
}

/// Gives the cause of a failure. Once the recorder has taken the file it keeps it, even if it is
/// slow to go on.
std::string_view await_recorder(pid_t recorder) {
  constexpr auto starting = static_cast<std::uint32_t>(recorder_state::starting);
  constexpr auto opening = static_cast<std::uint32_t>(recorder_state::opening);
  constexpr auto failed = static_cast<std::uint32_t>(recorder_state::failed);
  futex_word& state = header_of_arena().state;
  for (std::uint32_t steps = 0, seen = 0; steps < 100 && (seen = state) <= opening; ++steps) {
    if (kill(recorder, 0) != 0 && errno == ESRCH && state == seen) return "it ended at once";
    shared_futex_wait_for(state, seen, stall_timeout::step);
    // One that has only just taken the file has yet to measure the clock.
    if (seen == starting && state == opening) steps = 0;
  }
  std::uint32_t seen = starting;
  if (state.compare_exchange_strong(seen, failed)) return "it did not answer";
  return seen == failed ? "it could not write the log" : "";
}

/// Gives the cause of a failure.
std::string_view try_to_start(launch& plan, const log_file& claimed) {
  const int arena = create_arena();
  if (arena < 0) return describe_error(errno);
  header_of_arena().claimed = claimed;
  plan.arena_argument << arena;
  plan.supervisor_variable << supervisor_variable << '=' << supervisor_of_process();
  plan.library_variable << "LD_LIBRARY_PATH=" << variable("LD_LIBRARY_PATH");
  plan.descriptors = {arena, claimed.descriptor().value_or(arena)};
  const int error = spawn(plan);
  close(arena);
  if (error != 0) return describe_error(error);
  return await_recorder(plan.recorder);
}

} // namespace

bool start_recorder(const log_file& claimed) {
  // Later logs have engines whose buffers are already in place.
  static constinit pid_t tried_by = 0;
  const bool wants_samples = tracer.wanted.sample_hz != 0;
  const bool wants_ring = tracer.wanted.overwrite_when_full;
  tracer.is_sampled = false;
  if (!is_recorded() && !wants_samples && !wants_ring) return false;
  if (std::exchange(tried_by, getpid()) == getpid()) {
    if (wants_samples) warn("only the first log of a process has samples");
    if (wants_ring) warn("only the first log of a process is a ring; this one is written whole");
    return false;
  }

  // Static, since the first event may come on a small stack.
  static constinit launch plan;
  plan = {};
  plan.program = recorder_program();
  tracer.is_ring = wants_ring;
  const std::string_view trouble = try_to_start(plan, claimed);
  tracer.is_sampled = wants_samples && trouble.empty();
  if (trouble.empty()) return true;
  tracer.is_ring = false;
  const char* const lack =
      wants_samples ? "lack samples" : "lack source lines, and its end if the program is killed";
  warn("cannot start ", plan.program.view(), " with shared buffers: ", trouble, "; the log will ",
       wants_ring ? "be written whole, and not kept as a ring" : lack);
  return false;
}

} // namespace tscope::trace
