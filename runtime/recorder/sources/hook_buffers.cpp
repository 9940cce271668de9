#include "recorder/sources/hook_buffers.hpp"

#include "recorder/sources/command_name.hpp"
#include "support/warn.hpp"

namespace tscope::recorder {

using namespace trace;

void hook_buffers::admit(facts& into) {
  constexpr std::size_t most_warnings = 100;
  for (std::size_t count = entrance::most_at_once; count == entrance::most_at_once;) {
    const std::vector<arrival> arrivals = door_->take_arrivals();
    count = arrivals.size();
    for (const arrival& each : arrivals)
      if (each.head.is == message_head::kind::maps)
        names_->code.keep_maps(each.process, each.descriptor);
      else if (each.descriptor >= 0)
        take_in(each, into);
      else if (warnings_.size() < most_warnings && warnings_.insert(each.rest).second)
        warn(std::string_view(each.rest));
  }
  ++tracer.admissions;
}

void hook_buffers::take_in(const arrival& fresh, facts& into) {
  const pid_t id = fresh.process;
  const std::uint64_t time = std::min(fresh.head.time, tracer.now());
  std::unique_ptr<joined_process> joined = joined_process::map(fresh.descriptor, id, joins_++);
  close(fresh.descriptor);
  let_go(id, time, into);
  if (joined == nullptr) return;
  joined->state().admitted_by = 0;
  processes_[id] = std::move(joined);
  into.push_back({time - std::min(fresh.head.cpu_time, time), id, id,
                  began{fresh.head.parent, 0, thread_state::on_cpu}});
  if (!fresh.head.is_fork)
    into.push_back({time, id, id, renamed{renamed::source::hook, command_name(fresh.rest)}});
}

void hook_buffers::read_state(joined_process& its, facts& into) {
  process_state& state = its.state();
  its.read_sites(*names_);
  its.read_samples(*names_, samples_only_in_kernel_, into);
  its.read_pauses(into);
  its.read_counters(counters);
  has_server_ = has_server_ || state.is_server;
  const std::uint64_t lost = state.lost_without_engine;
  lost_ += lost - std::min(std::exchange(its.lost_without_engine, lost), lost);
}

void hook_buffers::read(facts& into, bool samples_only_in_kernel, bool has_all_wakers) {
  samples_only_in_kernel_ = samples_only_in_kernel;
  for (const auto& [id, its] : processes_) {
    process_state& state = its->state();
    if (phase before = phase::paused; state.awaits_job && state.awaits_job.exchange(false))
      state.phase.compare_exchange_strong(before, phase::recording);
    if (state.has_all_wakers != has_all_wakers) state.has_all_wakers = has_all_wakers;
    its->flushes_read = state.flusher.flushes_wanted;
    for (buffer_reader& each : its->buffers()) {
      if (tracer.wanted_for_job.overwrite_when_full) continue;
      each.copy();
      each.take_facts(into, streams_);
    }
    read_state(*its, into);
  }
}

std::uint64_t hook_buffers::read_rings(facts& into, std::uint64_t& until) {
  std::vector<buffer_reader> rings;
  for (const auto& [id, its] : processes_)
    rings.insert(rings.end(), its->buffers().begin(), its->buffers().end());
  std::uint64_t from = 0;
  const auto sweep = [&] {
    for (buffer_reader& each : rings) {
      each.copy();
      from = std::max(from, each.whole_from());
    }
    ++tracer.progress;
  };
  // Rings are copied one after another, so it takes a second sweep to bring all to one time. An
  // engine that laps the copy meanwhile can leave no time that all have.
  sweep();
  until = 0;
  for (int attempt = 0; attempt < 8 && until <= from; ++attempt) {
    until = tracer.now();
    sweep();
  }
  for (buffer_reader& each : rings) each.take_facts(into, streams_);
  return from;
}

void hook_buffers::finish(joined_process& its, std::uint64_t time, facts& into) {
  for (buffer_reader& each : its.buffers()) {
    each.copy();
    each.take_facts(into, streams_);
    each.finish(into, time);
    whole_from_ = std::max(whole_from_, each.whole_from());
  }
  read_state(its, into);
}

void hook_buffers::let_go(pid_t process, std::uint64_t time, facts& into) {
  const auto known = processes_.extract(process);
  if (!known) return;
  // One that lives on must not wait for us.
  known.mapped()->stop();
  finish(*known.mapped(), time, into);
  known.mapped()->mark_closed();
}

void hook_buffers::stop_all() {
  for (const auto& [id, its] : processes_) its->stop();
}

void hook_buffers::finish_all(std::uint64_t time, facts& into) {
  for (const auto& [id, its] : processes_) finish(*its, time, into);
}

void hook_buffers::mark_all_closed() {
  for (const auto& [id, its] : std::exchange(processes_, {})) its->mark_closed();
}

void hook_buffers::limit_detail(std::uint64_t grain, bool is_off) {
  for (const auto& [id, its] : processes_) {
    process_state& state = its->state();
    if (state.grain >= grain && state.detail_off == is_off) continue;
    raise_to(state.grain, grain);
    state.detail_off = is_off;
    its->announce();
  }
}

bool hook_buffers::wants_flush() const {
  return std::ranges::any_of(processes_, [](const auto& each) {
    return each.second->flushes_read != each.second->state().flusher.flushes_done;
  });
}

void hook_buffers::acknowledge_flushes() {
  for (const auto& [id, its] : processes_)
    if (futex_word& done = its->state().flusher.flushes_done;
        done.exchange(its->flushes_read) != its->flushes_read)
      shared_futex_wake_all(&done);
}

} // namespace tscope::recorder
