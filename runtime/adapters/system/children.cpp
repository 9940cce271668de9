// Starting other programs. Each goes ahead as it was asked for, and one that will run untraced gets
// a message. All this may run in a child of vfork, so it allocates nothing and keeps no state.
#include "adapters/common/next_function.hpp"
#include "support/executable.hpp"
#include "support/host_guard.hpp"
#include "support/supervisor.hpp"
#include "support/warn.hpp"
#include "text/file_name.hpp"

#include <csignal>
#include <cstdarg>

#include <alloca.h>
#include <spawn.h>
#include <unistd.h>

namespace tscope::adapters {
namespace {

using word_list = char* const*;

bool has_variable(word_list variables, std::string_view name, std::string_view part = {}) {
  for (; variables != nullptr && *variables != nullptr; ++variables)
    if (const std::string_view each = *variables; each.starts_with(name) &&
                                                  each.substr(name.size()).starts_with('=') &&
                                                  each.find(part) != std::string_view::npos)
      return true;
  return false;
}

/// Standard error may be the child's own by now, so only ts-record is told.
[[gnu::noinline]] void report_untraced(std::string_view path, std::string_view cause) {
  warning_text text;
  tell_supervisor(warning_line((text << path << " runs untraced: " << cause).view()).view());
}

/// A check needs some kilobytes of stack, which a crash handler's may not have.
bool may_check() {
  const errno_guard keep_errno;
  stack_t signal_stack{};
  return is_recorded() && sigaltstack(nullptr, &signal_stack) == 0 &&
         (signal_stack.ss_flags & SS_ONSTACK) == 0;
}

[[gnu::noinline]] void check_file(const char* path, word_list variables) {
  const host_guard guard;
  executable facts = inspect_executable(path);
  for (int scripts_left = 4; scripts_left != 0 && !facts.interpreter.view().empty(); --scripts_left)
    facts = inspect_executable(facts.interpreter.c_str());
  if (!facts.obstacle.empty())
    report_untraced(path, facts.obstacle);
  else if ((!has_variable(variables, "LD_PRELOAD", "libtscope-preload") ||
            !has_variable(variables, supervisor_variable)) &&
           access(path, X_OK) == 0)
    report_untraced(path, "its environment lacks the variables that ts-record has set");
}

[[gnu::noinline]] void check_file_in_path(const char* name, word_list variables) {
  const errno_guard keep_errno;
  if (path_text path; find_in_path(name, path)) check_file(path.c_str(), variables);
}

void check_program(const char* path, word_list variables) {
  if (path != nullptr && may_check()) check_file(path, variables);
}

void check_command(const char* name, word_list variables) {
  if (name == nullptr || std::string_view(name).find('/') != std::string_view::npos)
    check_program(name, variables);
  else if (may_check())
    check_file_in_path(name, variables);
}

void check_open_program(int descriptor, word_list variables) {
  fixed_text<32> path;
  check_program((path << "/proc/self/fd/" << descriptor).c_str(), variables);
}

/// Calls `execute(arguments)` with those of an execl as an array.
template <class Execute> int with_array(const char* first, std::va_list& rest, Execute execute) {
  std::va_list counted;
  va_copy(counted, rest);
  std::size_t count = 1;
  for (const char* each = first; each != nullptr; each = va_arg(counted, const char*)) ++count;
  va_end(counted);
  auto** arguments = static_cast<char**>(alloca(count * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (std::size_t index = 1; index < count; ++index) arguments[index] = va_arg(rest, char*);
  return execute(arguments);
}

} // namespace
} // namespace tscope::adapters

using namespace tscope::adapters;

INTERPOSE(int, execve, (const char* path, word_list arguments, word_list variables)) {
  // The tracer starts its recorder so.
  if (path == nullptr || tscope::file_name_of(path) != "tscope-recorder")
    check_program(path, variables);
  return next_execve.get()(path, arguments, variables);
}

INTERPOSE(int, execv, (const char* path, word_list arguments)) {
  check_program(path, environ);
  return next_execv.get()(path, arguments);
}

INTERPOSE(int, execvp, (const char* name, word_list arguments)) {
  check_command(name, environ);
  return next_execvp.get()(name, arguments);
}

INTERPOSE(int, execvpe, (const char* name, word_list arguments, word_list variables)) {
  check_command(name, variables);
  return next_execvpe.get()(name, arguments, variables);
}

INTERPOSE(int, fexecve, (int descriptor, word_list arguments, word_list variables)) {
  check_open_program(descriptor, variables);
  return next_fexecve.get()(descriptor, arguments, variables);
}

// The arguments cannot be passed on as they came, so these go to the forms that take an array.
#define INTERPOSE_LIST_FORM(name, ...)                                                             \
  extern "C" [[gnu::visibility("default")]] int interposed_##name(                                 \
      const char* path, const char* first, ...) __asm__(#name);                                    \
  int interposed_##name(const char* path, const char* first, ...) {                                \
    std::va_list rest;                                                                             \
    va_start(rest, first);                                                                         \
    const int result = with_array(first, rest, [&](word_list arguments) { return __VA_ARGS__; });  \
    va_end(rest);                                                                                  \
    return result;                                                                                 \
  }

INTERPOSE_LIST_FORM(execl, interposed_execv(path, arguments))
INTERPOSE_LIST_FORM(execlp, interposed_execvp(path, arguments))
INTERPOSE_LIST_FORM(execle, interposed_execve(path, arguments, va_arg(rest, word_list)))

#define SPAWN_PARAMETERS                                                                           \
  (pid_t * child, const char* path, const void* actions, const void* attributes,                   \
   word_list arguments, word_list variables)

#define SPAWN_BODY(id, check)                                                                      \
  {                                                                                                \
    check(path, variables);                                                                        \
    return next_##id.get()(child, path, actions, attributes, arguments, variables);                \
  }

// clang-format off
#if defined(__x86_64__)
// The first version runs a file that has no "#!" with the shell.
INTERPOSE_VERSION(old_spawn, posix_spawn, "@", "GLIBC_2.2.5", int, SPAWN_PARAMETERS)
SPAWN_BODY(old_spawn, check_program)
INTERPOSE_VERSION(old_spawnp, posix_spawnp, "@", "GLIBC_2.2.5", int, SPAWN_PARAMETERS)
SPAWN_BODY(old_spawnp, check_command)
INTERPOSE_VERSION(spawn, posix_spawn, "@@", "GLIBC_2.15", int, SPAWN_PARAMETERS)
SPAWN_BODY(spawn, check_program)
INTERPOSE_VERSION(spawnp, posix_spawnp, "@@", "GLIBC_2.15", int, SPAWN_PARAMETERS)
SPAWN_BODY(spawnp, check_command)
#else
INTERPOSE(int, posix_spawn, SPAWN_PARAMETERS) SPAWN_BODY(posix_spawn, check_program)
INTERPOSE(int, posix_spawnp, SPAWN_PARAMETERS) SPAWN_BODY(posix_spawnp, check_command)
#endif
// clang-format on
