#include "adapters/pthread/threads.hpp"

#include "adapters/common/blocks.hpp"
#include "adapters/common/call_sites.hpp"
#include "adapters/common/next_function.hpp"
#include "adapters/common/process.hpp"
#include "adapters/pthread/held_locks.hpp"
#include "adapters/pthread/waits.hpp"
#include "format/hash.hpp"
#include "support/futex_lock.hpp"
#include "support/loaded_object.hpp"
#include "support/recorder_link.hpp"

#include <array>
#include <cstdarg>
#include <cstring>
#include <memory>
#include <mutex>
#include <utility>

#include <linux/seccomp.h>
#include <sys/prctl.h>

namespace tscope::adapters {

[[gnu::tls_model("initial-exec")]] constinit thread_local thread_flags own_thread;

namespace {

/// It lasts from a thread's creation until the thread has ended and nobody can join it.
struct thread_record : in_block<thread_record> {
  constexpr thread_record() = default;

  void (*body)() = nullptr; ///< as POSIX or C11 has it
  void* argument = nullptr;
  thread_prologue prologue = nullptr;
  std::size_t stack_size = 0;
  for_adapters::thread_origin origin;
  tscope_gate ended{};

  // Under the registry's lock.
  pthread_t id{};
  thread_record* next = nullptr;
  bool has_ended = false;
  bool is_detached = false;
};

/// It allocates nothing, so that an allocator may wait for a thread that wants the lock.
struct registry {
  futex_lock lock;
  std::array<thread_record*, 256> buckets{};

  thread_record*& link_to(pthread_t id) {
    thread_record** link = &buckets[hash_of(std::uint64_t{id}) >> 56U];
    while (*link != nullptr && (*link)->id != id) link = &(*link)->next;
    return *link;
  }

  /// Gives the record that had the same id, if nobody was seen to join it.
  thread_record* add(thread_record& fresh) {
    thread_record* stale = remove(fresh.id);
    link_to(fresh.id) = &fresh;
    return stale;
  }

  thread_record* remove(pthread_t id) {
    thread_record*& link = link_to(id);
    thread_record* found = link;
    if (found == nullptr) return nullptr;
    link = found->next;
    found->next = nullptr;
    return found;
  }
};

constinit registry threads;
constinit thread_record main_thread;
[[gnu::tls_model("initial-exec")]] constinit thread_local thread_record* own_record = nullptr;

void discard(thread_record* record) {
  if (record == nullptr || record == &main_thread) return;
  TSCOPE_GATE_END(record->ended);
  delete record;
}

void begin_thread(thread_record& record) {
  for_adapters::begin_thread(record.origin);
  own_record = &record;
  own_thread.has_context = true;
  for_adapters::watch_held_lock(&thread_locks.held);
  thread_record* stale = nullptr;
  {
    const std::lock_guard lock(threads.lock);
    record.id = pthread_self();
    stale = threads.add(record);
  }
  discard(stale);
}

const void* object_of(pthread_t thread) {
  return reinterpret_cast<const void*>(thread); // NOLINT(performance-no-int-to-ptr)
}

/// The C library gives it away in the id of a clock.
pid_t kernel_id_of(pthread_t thread) {
  clockid_t clock{};
  pthread_getcpuclockid(thread, &clock);
  return ~(clock >> 3);
}

void end_context() {
  const errno_guard keep_errno;
  thread_epilogue();
  wake(object_of(pthread_self()), all_sleepers);
  thread_record& record = *std::exchange(own_record, nullptr);
  own_thread.has_context = false;
  std::unique_lock lock(threads.lock);
  if (!record.is_detached) TSCOPE_GATE_ARRIVE(record.ended);
  record.has_ended = true;
  thread_record* unwanted = record.is_detached ? threads.remove(record.id) : nullptr;
  lock.unlock();
  discard(unwanted);
  hand_back_blocks();
}

/// However the thread ends: by a return, `pthread_exit` or cancellation.
void end_thread(void* /*unused*/) {
  own_thread.can_be_cancelled_anywhere = false;
  if (is_traced_thread()) end_context();
}

bool is_in_libomp(const void* code) {
  const char* path = object_at(code).path;
  return std::strstr(path, "libomp") != nullptr || std::strstr(path, "libiomp") != nullptr;
}

template <class Result> Result run_thread(void* argument) {
  thread_record& record = *static_cast<thread_record*>(argument);
  // glibc keeps a thread's descriptor at the top of its stack, in less than this.
  constexpr std::uintptr_t above_descriptor = 8192;
  note_stack(pthread_self() + above_descriptor - record.stack_size, __builtin_frame_address(0));
  begin_thread(record);
  if (record.prologue != nullptr) record.prologue();
  void* result = nullptr;
  // Without exceptions this is a setjmp. A destructor would need the C++ runtime to be called.
  pthread_cleanup_push(end_thread, nullptr);
  result = call_host(record.body, record.argument);
  if (own_thread.can_be_cancelled_anywhere) pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, nullptr);
  pthread_cleanup_pop(1);
  if constexpr (std::is_pointer_v<Result>)
    return result;
  else
    return static_cast<Result>(reinterpret_cast<std::intptr_t>(result));
}

bool starts_detached(const pthread_attr_t* attributes) {
  int state = PTHREAD_CREATE_JOINABLE;
  if (attributes != nullptr) pthread_attr_getdetachstate(attributes, &state);
  return state == PTHREAD_CREATE_DETACHED;
}

std::size_t stack_size_by(const pthread_attr_t* attributes) {
  pthread_attr_t usual;
  pthread_attr_init(&usual);
  std::size_t size = 0;
  pthread_attr_getstacksize(attributes != nullptr ? attributes : &usual, &size);
  pthread_attr_destroy(&usual);
  return size;
}

/// `create` takes a function and its argument, and gives 0 on success.
template <class Result, class Create>
int create_thread(const void* caller, Result (*body)(void*), void* argument,
                  const pthread_attr_t* attributes, Create create) {
  if (is_our_call(caller)) return create(body, argument);
  const deferred_cancellation not_now;
  auto* record = start_tracing() ? new thread_record : nullptr;
  if (record == nullptr) return create(body, argument);
  record->body = reinterpret_cast<void (*)()>(body);
  record->argument = argument;
  record->prologue = prologue_for_thread(reinterpret_cast<const void*>(body));
  record->is_detached = starts_detached(attributes);
  record->stack_size = stack_size_by(attributes);
  record->origin = for_adapters::origin_of_new_thread();
  const int result = create(run_thread<Result>, record);
  if (result != 0) discard(record);
  return result;
}

/// Null unless the thread has ended, in which case the record is the caller's.
thread_record* give_up(pthread_t id) {
  const std::lock_guard lock(threads.lock);
  thread_record* record = threads.link_to(id);
  if (record == nullptr) return nullptr;
  if (record->has_ended) return threads.remove(id);
  record->is_detached = true;
  return nullptr;
}

int after_join(int result, pthread_t id, const void* caller) {
  const deferred_cancellation not_now;
  if (result != 0 || !is_traced_thread() || is_our_call(caller)) return result;
  std::unique_lock lock(threads.lock);
  // The id may be a new thread's already.
  const thread_record* found = threads.link_to(id);
  thread_record* record = found != nullptr && found->has_ended ? threads.remove(id) : nullptr;
  lock.unlock();
  if (record != nullptr) TSCOPE_GATE_PASS(record->ended);
  discard(record);
  return result;
}

template <class Signature, class... Rest>
int join(const void* caller, next_function<Signature>& next, pthread_t id, Rest... rest) {
  return after_join(sleeping_on(object_of(id), TSCOPE_STOP_JOIN, caller, next, id, rest...), id,
                    caller);
}

} // namespace

void begin_main_thread() {
  main_thread = {};
  begin_thread(main_thread);
}

void forget_threads_of_parent() {
  std::construct_at(&threads);
  own_record = nullptr;
  own_thread.has_context = false;
}

bool forbids_tracing(long option, long first, long second) {
  const bool sets_filter = first == SECCOMP_MODE_STRICT || second != 0;
  return (option == PR_SET_SECCOMP && sets_filter) ||
         (option == PR_SET_TSC && first == PR_TSC_SIGSEGV);
}

} // namespace tscope::adapters

using namespace tscope::adapters;

INTERPOSE(int, pthread_create,
          (pthread_t * id, const pthread_attr_t* attributes, void* (*body)(void*),
           void* argument)) {
  return create_thread(CALLER, body, argument, attributes, [=](auto* start, void* given) {
    return next_pthread_create.get()(id, attributes, start, given);
  });
}

INTERPOSE(int, thrd_create, (pthread_t * id, int (*body)(void*), void* argument)) {
  return create_thread(CALLER, body, argument, nullptr, [=](auto* start, void* given) {
    return next_thrd_create.get()(id, start, given);
  });
}

INTERPOSE(int, thrd_join, (pthread_t id, int* value)) {
  return join(CALLER, next_thrd_join, id, value);
}

INTERPOSE(int, pthread_setcanceltype, (int type, int* before)) {
  // libomp asks for this in each of its workers, and never cancels one that works.
  if (type == PTHREAD_CANCEL_ASYNCHRONOUS && !is_in_libomp(CALLER))
    own_thread.can_be_cancelled_anywhere = true;
  const int result = next_pthread_setcanceltype.get()(type, before);
  if (type == PTHREAD_CANCEL_DEFERRED) own_thread.can_be_cancelled_anywhere = false;
  return result;
}

INTERPOSE(int, pthread_join, (pthread_t id, void** value)) {
  return join(CALLER, next_pthread_join, id, value);
}

INTERPOSE(int, pthread_timedjoin_np, (pthread_t id, void** value, const timespec* until)) {
  return join(CALLER, next_pthread_timedjoin_np, id, value, until);
}

INTERPOSE(int, pthread_clockjoin_np,
          (pthread_t id, void** value, clockid_t clock, const timespec* until)) {
  return join(CALLER, next_pthread_clockjoin_np, id, value, clock, until);
}

INTERPOSE(int, pthread_tryjoin_np, (pthread_t id, void** value)) {
  return after_join(next_pthread_tryjoin_np.get()(id, value), id, CALLER);
}

INTERPOSE(int, pthread_detach, (pthread_t id)) {
  if (is_traced_thread() && !is_our_call(CALLER)) discard(give_up(id));
  return next_pthread_detach.get()(id);
}

INTERPOSE(int, thrd_detach, (pthread_t id)) {
  if (is_traced_thread()) discard(give_up(id));
  return next_thrd_detach.get()(id);
}

INTERPOSE(int, pthread_setname_np, (pthread_t id, const char* name)) {
  const int result = next_pthread_setname_np.get()(id, name);
  const deferred_cancellation not_now;
  if (result == 0 && is_traced_thread())
    tscope::for_adapters::note_thread_name(kernel_id_of(id), name);
  return result;
}

INTERPOSE(int, prctl, (int option, ...)) {
  std::va_list rest;
  va_start(rest, option);
  std::array<long, 4> arguments{};
  for (long& each : arguments) each = va_arg(rest, long);
  va_end(rest);
  if (forbids_tracing(option, arguments[0], arguments[1])) stop_tracing();
  if (option == PR_SET_DUMPABLE && arguments[0] == 0 && is_tracing())
    tscope::give_maps_to_recorder();
  const int result =
      next_prctl.get()(option, arguments[0], arguments[1], arguments[2], arguments[3]);
  if (option == PR_SET_NAME && result == 0 && is_traced_thread())
    tscope::for_adapters::note_thread_name(
        gettid(), reinterpret_cast<const char*>(arguments[0])); // NOLINT(*-int-to-ptr)
  return result;
}
