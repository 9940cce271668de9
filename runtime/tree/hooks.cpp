// libtscope-tree: all that ts-record --tree brings into a process. It notes what the kernel does
// not tell, or not to everyone: the command, each wait for a child, and what that child has used.
//
// Once loaded it makes no system call of its own, so a program may confine itself as it likes.
#include "support/nanoseconds.hpp"
#include "tree/notes.hpp"

#include <cerrno>

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tscope::tree {
namespace {

constinit note_box* box = nullptr;
constinit pid_t own_process = 0;

/// The C library knows it without asking the kernel, and gives it away in the id of a clock.
pid_t own_thread() {
  clockid_t clock{};
  pthread_getcpuclockid(pthread_self(), &clock);
  return ~(clock >> 3);
}

void post(note::kind is, pid_t other = 0, const usage& used = {},
          const command_text& command = {}) {
  if (box != nullptr) box->post({is, own_process, own_thread(), other, used, command});
}

void after_fork() {
  const pid_t parent = own_process;
  own_process = own_thread();
  // In a new namespace, its ids mean nothing to the recorder.
  if (own_process == 1) box = nullptr;
  post(note::kind::started, parent);
}

bool is_in_namespace_of_proc() {
  std::array<char, 16> id{};
  syscall(SYS_readlinkat, AT_FDCWD, "/proc/self", id.data(), id.size() - 1);
  return std::strtol(id.data(), nullptr, 10) == own_process;
}

template <class Function> Function* next(std::atomic<Function*>& known, const char* name) {
  if (known == nullptr) known = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
  return known;
}

constinit std::atomic<pid_t (*)(pid_t, int*, int, rusage*)> next_wait4{nullptr};
constinit std::atomic<int (*)(idtype_t, id_t, siginfo_t*, int)> next_waitid{nullptr};
constinit std::atomic<void (*)(int)> next_exit{nullptr};

/// The C library gives a constructor the program's arguments.
[[gnu::constructor]] void start(int count, char** arguments) {
  const int error = errno;
  // Now, since a signal handler may be the first to call them.
  next(next_wait4, "wait4");
  next(next_waitid, "waitid");
  next(next_exit, "_exit");
  own_process = own_thread();
  if (note_box* const found = map_note_box(); found != nullptr && is_in_namespace_of_proc()) {
    box = found;
    pthread_atfork(nullptr, nullptr, after_fork);
    post(note::kind::started, static_cast<pid_t>(syscall(SYS_getppid)),
         {.cpu = system_nanoseconds(CLOCK_THREAD_CPUTIME_ID)},
         command_name({arguments, static_cast<std::size_t>(count)}));
  }
  errno = error;
}

[[gnu::destructor]] void finish() {
  post(note::kind::exiting);
}

/// The whole family is this one system call, which gives the usage for nothing.
pid_t wait_for(pid_t wanted, int* status, int options, rusage* used) {
  int own_status = 0;
  rusage own_usage{};
  if (status == nullptr) status = &own_status;
  if (used == nullptr) used = &own_usage;
  const bool may_block = (options & WNOHANG) == 0;
  if (may_block) post(note::kind::waiting);
  const pid_t child = next(next_wait4, "wait4")(wanted, status, options, used);
  if (child > 0 && (WIFEXITED(*status) || WIFSIGNALED(*status)))
    post(note::kind::waited, child, usage::of(*used));
  else if (may_block)
    post(note::kind::waited);
  return child;
}

int wait_by_id(idtype_t type, id_t id, siginfo_t* info, int options) {
  const bool may_block = (options & WNOHANG) == 0;
  if (may_block) post(note::kind::waiting);
  const int result = next(next_waitid, "waitid")(type, id, info, options);
  if (result == 0 && info != nullptr && info->si_pid != 0 && (options & WNOWAIT) == 0 &&
      (info->si_code == CLD_EXITED || info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED))
    post(note::kind::waited, info->si_pid);
  else if (may_block)
    post(note::kind::waited);
  return result;
}

} // namespace
} // namespace tscope::tree

using namespace tscope::tree;

// Under other names in C++, these cannot clash with the headers' declarations.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define HOOK(result, name, parameters)                                                             \
  extern "C" [[gnu::visibility("default")]] result hook_##name parameters __asm__(#name);          \
  result hook_##name parameters
// NOLINTEND(bugprone-macro-parentheses)

HOOK(pid_t, wait, (int* status)) {
  return wait_for(-1, status, 0, nullptr);
}

HOOK(pid_t, waitpid, (pid_t wanted, int* status, int options)) {
  return wait_for(wanted, status, options, nullptr);
}

HOOK(pid_t, wait3, (int* status, int options, rusage* used)) {
  return wait_for(-1, status, options, used);
}

HOOK(pid_t, wait4, (pid_t wanted, int* status, int options, rusage* used)) {
  return wait_for(wanted, status, options, used);
}

HOOK(int, waitid, (idtype_t type, id_t id, siginfo_t* info, int options)) {
  return wait_by_id(type, id, info, options);
}

// NOLINTNEXTLINE(bugprone-reserved-identifier)
HOOK(void, _exit, (int status)) {
  finish();
  next(next_exit, "_exit")(status);
}
