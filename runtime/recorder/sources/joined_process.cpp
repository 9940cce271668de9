#include "recorder/sources/joined_process.hpp"

#include "kernel/words.hpp"
#include "recorder/threads/hook_stream.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace tscope::recorder {

using namespace trace;

std::unique_ptr<joined_process> joined_process::map(int arena, pid_t id, std::uint64_t serial) {
  // Touching what lies beyond a file's end would kill us.
  struct stat status{};
  const int seals = fcntl(arena, F_GET_SEALS);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(arena, &status) != 0 ||
      std::cmp_less(status.st_size, channels_offset))
    return nullptr;
  void* const pages =
      mmap(nullptr, channels_offset, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, arena, 0);
  if (pages == MAP_FAILED) return nullptr;
  const settings& its = static_cast<const process_state*>(pages)->wanted;
  const settings wanted{.chunk_count = its.chunk_count,
                        .chunk_size = its.chunk_size,
                        .sample_hz = tracer.wanted_for_job.sample_hz,
                        .overwrite_when_full = tracer.wanted_for_job.overwrite_when_full};
  auto joined = std::make_unique<joined_process>(
      static_cast<char*>(pages),
      buffer_reader::owner{id, std::make_shared<hooked_process>(hooked_process{serial, {}}),
                           wanted});
  const bool is_sound =
      wanted.chunk_count != 0 && wanted.chunk_count <= max_chunks &&
      wanted.chunk_size > sizeof(chunk) && wanted.chunk_size % cache_line == 0 &&
      std::cmp_greater_equal(status.st_size, offset_of_channel(max_engines, wanted));
  return is_sound ? std::move(joined) : nullptr;
}

joined_process::~joined_process() {
  for (const buffer_reader& each : buffers_) munmap(&each.channel(), channel_size(owner_.wanted));
  munmap(arena_, channels_offset);
}

std::vector<buffer_reader>& joined_process::buffers() {
  for (std::uint16_t number = 0; number < max_engines; ++number) {
    if (has_buffer_[number] || !state().has_channel[number]) continue;
    channel* const found = map_channel(arena_, number, owner_.wanted, nullptr);
    has_buffer_[number] = found != nullptr;
    if (found != nullptr)
      buffers_.emplace_back(owner_, *found, number);
    else // Its engine would wait for us for ever.
      state().phase = phase::closing;
  }
  return buffers_;
}

void joined_process::read_sites(namer& names) {
  const shared_definitions& shared = header().definitions;
  const std::size_t size = std::min(shared.size.load(), shared.bytes.size());
  if (size <= definitions_read_) return;
  const std::string events(&shared.bytes[definitions_read_], size - definitions_read_);
  definitions_read_ = size;
  const char* const end = events.data() + events.size();
  std::size_t length = 0;
  for (const char* event = events.data(); (length = checked_size(event, end)) != 0;
       event += length) {
    constexpr std::size_t texts_at = eventlog::variable_prefix_size + 2 * sizeof(std::uint32_t);
    if (id_at(event) != eventlog::id_of("site") || length < texts_at) continue;
    const std::uint32_t id = eventlog::load<4>(event + eventlog::variable_prefix_size);
    if (id > name_table::max_names) continue;
    std::string_view texts(event + texts_at, length - texts_at);
    site_text site{.label = kernel::take_word(texts, '\0'),
                   .function = kernel::take_word(texts, '\0'),
                   .file = kernel::take_word(texts, '\0'),
                   .line = eventlog::load<4>(event + texts_at - sizeof(std::uint32_t))};
    std::vector<std::uint32_t>& ids = owner_.process->sites;
    if (id >= ids.size()) ids.resize(id + 1);
    ids[id] = names.add_site(owner_.id, site);
  }
}

void joined_process::read_samples(namer& names, bool only_in_kernel, facts& into) {
  // A thread that blocks the signal for an hour has no more to its name.
  const std::uint64_t heaviest = std::uint64_t{3600} * owner_.wanted.sample_hz;
  if (owner_.wanted.sample_hz == 0) return;
  for (const buffer_reader& each : buffers_) {
    sampler::sample_ring& ring = each.channel().samples(owner_.wanted);
    const auto add = [&](std::uint64_t time, pid_t thread, std::uint64_t weight,
                         const sampler::sample* taken) {
      const auto stack = std::make_shared<sampled_stack>();
      stack->weight = std::min(weight, heaviest);
      std::optional<thread_snapshot> snapshot;
      if (taken != nullptr) {
        const auto copied =
            std::span(taken->stack)
                .first(std::min<std::size_t>(taken->stack_size, taken->stack.size()));
        snapshot = {thread,
                    time,
                    taken->instruction,
                    taken->registers,
                    {copied.begin(), copied.end()},
                    taken->is_in_tracer,
                    taken->is_in_kernel};
        stack->held_lock = taken->held_lock;
        stack->is_in_kernel = taken->is_in_kernel;
      }
      names.add_sample(owner_.id, std::move(snapshot), stack);
      into.push_back({std::min(time, tracer.now()), owner_.id, thread, sampled{stack}});
    };
    std::uint64_t time = 0;
    pid_t thread = each.channel().thread;
    for (std::size_t left = ring.slots.size(); left != 0 && ring.read != ring.written;
         --left, ++ring.read) {
      const sampler::sample& taken = ring.slots[ring.read % ring.slots.size()];
      time = taken.time;
      thread = taken.thread;
      if (taken.is_in_kernel || !only_in_kernel) add(time, thread, taken.weight, &taken);
    }
    if (ring.lost != 0) add(time, thread, ring.lost.exchange(0), nullptr);
  }
}

void joined_process::read_pauses(facts& into) {
  const auto add = [&](std::uint64_t time, bool is_paused) {
    if (std::exchange(is_paused_, is_paused) != is_paused)
      into.push_back({std::min(time, tracer.now()), owner_.id, 0, paused{is_paused}});
  };
  if (const std::uint32_t pauses = state().pauses; pauses != std::exchange(pauses_, pauses)) {
    add(state().resumed_at, false);
    add(state().paused_at, true);
  }
  if (state().phase == phase::recording) add(state().resumed_at, false);
}

void joined_process::read_counters(counter_totals& totals) {
  const std::vector<std::uint32_t>& sites = owner_.process->sites;
  for (std::uint32_t slot = 1; slot < counter_slots; ++slot) {
    const std::uint32_t site = state().counter_sites[slot];
    if (site == 0 || site >= sites.size()) return;
    std::uint64_t total =
        std::atomic_ref(state().counts_without_engine[slot]).load(std::memory_order_relaxed);
    for (const buffer_reader& each : buffers_)
      total += std::atomic_ref(each.channel().counts[slot]).load(std::memory_order_relaxed);
    if (slot >= counted_.size()) counted_.resize(slot + 1);
    if (total != counted_[slot])
      totals[sites[site]] += total - std::exchange(counted_[slot], total);
  }
}

void joined_process::announce() {
  for (const buffer_reader& each : buffers()) each.channel().deadline = 0;
}

void joined_process::stop() {
  // One that is only now starting sets its phase afterwards, and learns of the end as it fills a
  // buffer.
  for (phase before : {phase::recording, phase::paused})
    state().phase.compare_exchange_strong(before, phase::closing);
  announce();
}

void joined_process::mark_closed() const {
  phase before = phase::closing;
  state().phase.compare_exchange_strong(before, phase::closed);
  ++state().flusher.closings;
  shared_futex_wake_all(&state().flusher.closings);
  shared_futex_wake_all(&state().flusher.flushes_done);
}

} // namespace tscope::recorder
