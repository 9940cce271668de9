#include "trace/session/recorder_start.hpp"

#include "kernel/proc_ids.hpp"
#include "support/environment.hpp"
#include "support/loaded_object.hpp"
#include "support/pages.hpp"
#include "support/warn.hpp"
#include "trace/session/arena.hpp"

#include <fcntl.h>
#include <poll.h>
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
  path_text log;
  /// The pid, and the log's descriptor.
  std::array<fixed_text<16>, 2> numbers{};
  std::optional<int> descriptor;
  /// The recorder's end of a socket, on which it says that it is ready.
  int line = -1;
  char* stacks = nullptr;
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
  if (plan.descriptor) fcntl(*plan.descriptor, F_SETFD, 0);
  dup2(plan.line, STDIN_FILENO);
  fcntl(STDIN_FILENO, F_SETFD, 0);
  const auto word = [](const auto& text) { return const_cast<char*>(text.c_str()); };
  const std::array<char*, 6> arguments{word(plan.program),    const_cast<char*>("alone"),
                                       word(plan.numbers[0]), word(plan.log),
                                       word(plan.numbers[1]), nullptr};
  execve(arguments[0], arguments.data(), environ);
  plan.error = errno;
  return 1;
}

/// It ends at once, so that the recorder is no child for the host to wait for.
int be_middleman(void* argument) {
  launch& plan = *static_cast<launch*>(argument);
  // Signals for the host's process group must not end the recorder.
  setsid();
  if (plain_clone(become_recorder, plan.stacks + launch::stack_size,
                  CLONE_VM | CLONE_VFORK | SIGCHLD, &plan) < 0)
    plan.error = errno;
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

/// Gives the cause of a failure. The recorder writes nothing until we have joined it.
std::string_view await_and_join(int line) {
  constexpr int longest_wait_ms = 5000;
  pollfd answer{.fd = line, .events = POLLIN, .revents = 0};
  if (poll(&answer, 1, longest_wait_ms) != 1) return "it did not answer";
  std::array<char, sizeof(recorder_address::text)> text{};
  if (recv(line, text.data(), text.size() - 1, 0) <= 0) return "it ended at once";
  const int error = join_recorder(recorder_address::in(text.data()));
  if (error != 0) return describe_error(error);
  send(line, "joined", 6, MSG_NOSIGNAL);
  return "";
}

/// Gives the cause of a failure.
std::string_view try_to_start(launch& plan, const log_file& claimed) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return describe_error(errno);
  plan.log << claimed.path();
  plan.descriptor = claimed.descriptor();
  plan.numbers[0] << getpid();
  plan.numbers[1] << plan.descriptor.value_or(-1);
  plan.line = ends[1];
  const int error = spawn(plan);
  close(ends[1]);
  const std::string_view trouble = error != 0 ? describe_error(error) : await_and_join(ends[0]);
  close(ends[0]);
  return trouble;
}

[[gnu::noinline]] bool has_filter_of_its_own() {
  return kernel::confinement_of_this_process() != recorder_of_job().confinement;
}

} // namespace

bool join_job() {
  // Such a filter may kill the process for any system call that the program does not make itself.
  static constinit std::optional<bool> is_confined;
  if (!is_confined) is_confined = has_filter_of_its_own();
  const int error = *is_confined ? ESHUTDOWN : join_recorder(recorder_of_job());
  if (error != 0 && error != ESHUTDOWN)
    warn(program_invocation_short_name,
         " is recorded from outside, since it cannot share buffers: ",
         error == ESRCH ? "it is in another namespace" : describe_error(error));
  return error == 0;
}

bool start_recorder(const log_file& claimed) {
  // Later logs have engines whose buffers are already in place.
  static constinit pid_t tried_by = 0;
  const bool wants_samples = tracer.wanted.sample_hz != 0;
  const bool wants_ring = tracer.wanted.overwrite_when_full;
  tracer.is_sampled = false;
  if (!wants_samples && !wants_ring) return false;
  if (std::exchange(tried_by, getpid()) == getpid() || is_recorded()) {
    if (wants_samples) warn("only the first log of a process has samples");
    if (wants_ring) warn("only the first log of a process is a ring; this one is written whole");
    return false;
  }

  // Static, since the first event may come on a small stack.
  static constinit launch plan;
  plan = {};
  plan.program = recorder_program();
  const std::string_view trouble = try_to_start(plan, claimed);
  if (trouble.empty()) return true;
  warn("cannot start ", plan.program.view(), " with shared buffers: ", trouble, "; the log will ",
       wants_ring ? "be written whole, and not kept as a ring" : "lack samples");
  return false;
}

} // namespace tscope::trace
