#include "trace/engine/attachment.hpp"

#include "sampler/thread_sampler.hpp"
#include "support/host_guard.hpp"
#include "support/pages.hpp"
#include "support/warn.hpp"
#include "trace/engine/thread_setup.hpp"
#include "trace/session/arena.hpp"
#include "trace/session/flusher.hpp"
#include "trace/session/session.hpp"

namespace tscope::trace {

[[gnu::tls_model("initial-exec")]] constinit thread_local thread_slot this_thread;

namespace {

/// One mapping: a guard page, the signal stack, this, and the chunks of `state`.
struct engine_home {
  thread_setup setup;
  engine state;

  explicit engine_home(std::uint16_t number) : state(number) {}

  /// The channel starts a page, so that a recorder can share it and nothing else.
  static std::size_t offset() {
    constexpr std::size_t before_channel = sizeof(engine_home) - sizeof(channel);
    return whole_pages(page_size() + thread_setup::signal_stack_size + before_channel) -
           before_channel;
  }
  static std::size_t mapping_size() {
    return offset() + sizeof(engine_home) - sizeof(channel) +
           channel::size_with_chunks(tracer.wanted);
  }
  char* mapping() { return reinterpret_cast<char*>(this) - offset(); }
};

/// Each belongs to whoever has taken its number.
constinit std::array<engine_home*, max_engines> homes{};

engine_home* make_home(std::uint16_t number) {
  char* mapping = map_pages(engine_home::mapping_size());
  if (mapping == nullptr) return nullptr;
  mprotect(mapping, page_size(), PROT_NONE);
  char* const place = mapping + engine_home::offset();
  if (!share_channel(number, place + sizeof(engine_home) - sizeof(channel))) {
    direct::munmap(mapping, engine_home::mapping_size());
    return nullptr;
  }
  auto* home = new (place) engine_home(number);
  channels[number] = &home->state.shared;
  tracer.has_channel[number] = true;
  return home;
}

/// A key's destructor runs after those of `thread_local` objects, which may still log.
bool detach_at_thread_exit(engine* attached) {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  static constinit std::optional<pthread_key_t> key;
  pthread_once(&once, [] {
    const auto create = [] {
      pthread_key_t created{};
      const int error = pthread_key_create(&created, [](void*) { engine_claim().detach(true); });
      key = error == 0 ? std::optional(created) : std::nullopt;
    };
    create();
    // That is the one which a program uses by mistake, before it has created its own.
    if (key != 0U) return;
    create();
    pthread_key_delete(0);
  });
  return key && pthread_setspecific(*key, attached) == 0;
}

engine* attach_to(std::uint16_t number) {
  const host_guard guard;
  engine_home*& home = homes[number];
  if (home == nullptr) home = make_home(number);
  if (home == nullptr || !detach_at_thread_exit(&home->state)) {
    tracer.is_taken[number] = false;
    if (stop_session("out of memory"))
      warn("out of memory for engine ", number, "; tracing has stopped");
    return nullptr;
  }
  home->state.shared.thread = gettid();
  ++tracer.attached_threads;
  ++tracer.attachments;
  ensure_flusher();
  home->setup.apply(number, home->mapping() + page_size());
  return &home->state;
}

engine* attach() {
  if (tracer.attached_threads < max_engines)
    for (std::uint16_t number = 0; number < max_engines; ++number)
      if (auto& is_taken = tracer.is_taken[number]; !is_taken && !is_taken.exchange(true))
        return attach_to(number);
  static constinit std::atomic<bool> warned{false};
  if (!warned.exchange(true))
    warn("more than ", max_engines, " threads trace at once; the events of the others are dropped");
  return nullptr;
}

bool stamp_sample(sampler::sample& fresh) {
  fresh.time = tracer.now();
  fresh.thread = this_thread.attached != nullptr ? this_thread.attached->shared.thread.load() : 0;
  fresh.is_in_tracer = this_thread.ready.load(std::memory_order_relaxed) == inside_call;
  return tracer.phase == phase::recording && tracer.is_sampled;
}

void count_lost_event() {
  if (tracer.phase != phase::recording) return;
  auto& lost = this_thread.attached != nullptr ? this_thread.attached->shared.lost
                                               : tracer.lost_without_engine;
  lost.fetch_add(1, std::memory_order_relaxed);
}

} // namespace

bool is_own_signal_stack(const void* start) {
  return this_thread.attached != nullptr &&
         start == homes[this_thread.attached->number]->mapping() + page_size();
}

engine_claim::engine_claim()
    : is_nested_(this_thread.ready.load(std::memory_order_relaxed) == inside_call) {
  this_thread.ready.store(inside_call, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

engine_claim::~engine_claim() {
  if (is_nested_) return;
  const engine* self = this_thread.attached;
  const bool is_fast = self != nullptr && self->away == absence::none &&
                       tracer.time.kind() == clock::source::counter;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  this_thread.ready.store(is_fast ? reinterpret_cast<std::uintptr_t>(self) : 0,
                          std::memory_order_relaxed);
}

engine* engine_claim::get(std::uint32_t wanted_classes) const {
  if (!is_nested_) {
    if (tracer.phase == phase::unstarted) start_session(nullptr, start_reason::first_use);
    if (!tracer.is_open() || (tracer.wanted.classes & wanted_classes) == 0) return nullptr;
    if (this_thread.attached == nullptr) this_thread.attached = attach();
    if (this_thread.attached != nullptr) {
      if (tracer.is_sampled)
        sampler::start_sampling(this_thread.attached->shared.samples(tracer.wanted),
                                tracer.wanted.sample_hz, stamp_sample);
      return this_thread.attached;
    }
  }
  count_lost_event();
  return nullptr;
}

void engine_claim::detach(bool thread_ends) const {
  if (is_nested_ || this_thread.attached == nullptr || tracer.has_left) return;
  const host_guard guard;
  engine* self = std::exchange(this_thread.attached, nullptr);
  sampler::stop_sampling();
  tscope_counts = nullptr;
  self->retire(thread_ends);
  homes[self->number]->setup.undo();
  self->shared.call.began = 0;
  self->shared.thread = 0;
  --tracer.attached_threads;
  tracer.is_taken[self->number] = false;
}

namespace {

/// Only the forking thread exists in the child, and it becomes engine 0.
void reset_engines_in_child() {
  sampler::forget_sampling();
  tscope_counts = nullptr;
  tracer.lost_without_engine = 0;
  if (tracer.counter_sites[1] != 0) tracer.counts_without_engine = {};
  engine_home* kept =
      this_thread.attached != nullptr ? homes[this_thread.attached->number] : nullptr;
  for (std::uint16_t number = 0; number < max_engines; ++number) {
    if (!tracer.is_taken[number] && homes[number] == nullptr) continue;
    engine_home* home = std::exchange(homes[number], nullptr);
    if (home != nullptr && home != kept)
      direct::munmap(home->mapping(), engine_home::mapping_size());
    tracer.is_taken[number] = false;
    channels[number] = nullptr;
  }
  for (auto& exists : tracer.has_channel) exists = false;
  tracer.attached_threads = kept != nullptr ? 1 : 0;
  if (kept == nullptr) return;

  engine& self = kept->state;
  self.number = 0;
  self.open = nullptr;
  self.task = 0;
  self.is_forked = tracer.is_open();
  self.away = absence::new_thread;
  unshare_channel(&self.shared);
  if (!is_state_shared()) new (&self.shared) channel();
  self.shared.thread = gettid();
  this_thread.ready = 0;
  tracer.is_taken[0] = true;
  homes[0] = kept;
  channels[0] = &self.shared;
  tracer.has_channel[0] = true;
}

[[gnu::constructor(101)]] void watch_for_forks() {
  pthread_atfork(note_session_before_fork, nullptr,
                 [] { reset_session_in_child(reset_engines_in_child); });
}

} // namespace
} // namespace tscope::trace
