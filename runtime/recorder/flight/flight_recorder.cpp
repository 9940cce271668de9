#include "recorder/flight/flight_recorder.hpp"

#include "support/log_path.hpp"
#include "support/warn.hpp"

#include <filesystem>
#include <fstream>

namespace tscope::recorder {

using eventlog::no_engine;
using trace::tracer;

flight_recorder::flight_recorder(const job_threads::manner& wanted, log_destination& destination,
                                 job_sources& sources, namer& names)
    : past_(wanted), destination_(&destination), sources_(&sources), names_(&names) {}

bool flight_recorder::add(reading fresh) {
  keep(std::move(fresh));
  const std::size_t room = most_threads_ * tracer.wanted.chunk_count * tracer.wanted.chunk_size;
  while (readings_.size() > 1 && (size_ > room || size_of_events_ > room)) drop_oldest();
  for (const auto& [id, each] : sources_->hooks.processes()) serve(*each);
  if (is_snapshot_wanted.exchange(false))
    if (const std::string path = numbered_path(); write_snapshot(path)) warn("wrote ", path);
  sources_->hooks.acknowledge_flushes();
  return true;
}

void flight_recorder::keep(reading fresh) {
  constexpr std::size_t size_of_fact = eventlog::size_of<"context_stop">;
  add_block(opening_, no_engine, fresh.time, fresh.of_job);
  kept_reading kept{fresh.time, std::move(fresh.of_threads), 0, 0};
  std::size_t threads = 0;
  for (const fact& each : kept.of_threads) {
    kept.size += size_of_fact;
    if (const auto* more = std::get_if<logged>(&each.what))
      kept.size_of_events += more->events.size();
    if (std::holds_alternative<account_read>(each.what)) ++threads;
  }
  most_threads_ = std::max(threads, most_threads_);
  size_ += kept.size;
  size_of_events_ += kept.size_of_events;
  if (!kept.of_threads.empty()) readings_.push_back(std::move(kept));
}

void flight_recorder::drop_oldest() {
  kept_reading& oldest = readings_.front();
  size_ -= oldest.size;
  size_of_events_ -= oldest.size_of_events;
  past_until_ = oldest.time;
  past_.add(std::move(oldest.of_threads));
  readings_.pop_front();
  past_.advance(past_until_, past_until_);
  past_.history.accounts.take_events();
  past_.rows.take_samples();
  for (row& each : past_.rows.all()) {
    each.output().events.clear();
    each.lock_samples.clear();
  }
}

void flight_recorder::serve(joined_process& asking) {
  using state = trace::snapshot_request::state;
  trace::snapshot_request& request = asking.header().snapshot;
  if (request.progress == static_cast<std::uint32_t>(state::made)) {
    const std::string asked(request.path.begin(), std::ranges::find(request.path, '\0'));
    // A process of another user's must not choose where we write.
    struct stat owner{};
    const bool may_choose =
        stat(kernel::folder_of(asking.id()).c_str(), &owner) == 0 && owner.st_uid == geteuid();
    const bool is_written = write_snapshot(asked.empty() || !may_choose ? numbered_path() : asked);
    request.move(state::made, is_written ? state::written : state::failed);
    shared_futex_wake_all(&request.progress);
  }
  request.move(state::abandoned, state::none);
}

std::string flight_recorder::numbered_path() {
  std::filesystem::path path;
  for (std::error_code error; path.empty() || exists(symlink_status(path, error));) {
    path = destination_->file.path();
    const std::string extension = path.extension() == ".eventlog" ? ".eventlog" : "";
    if (!extension.empty()) path.replace_extension();
    path += ".snapshot-" + std::to_string(++last_number_) + extension;
  }
  return path;
}

bool flight_recorder::write_snapshot(const std::string& path) {
  // Before all else, since a busy engine overwrites its ring in milliseconds.
  facts of_rings;
  eventlog::time_window window;
  window.from = sources_->hooks.read_rings(of_rings, window.to);
  keep(sources_->read_beside_rings());
  std::error_code unknown;
  if (std::filesystem::equivalent(path, destination_->file.path(), unknown) ||
      holds_other_data(path.c_str())) {
    warn("cannot write a snapshot to ", path, ": it is the run's own log, or holds other data");
    return false;
  }
  // A reader of the name sees a whole log or none, and a FIFO cannot hold the recorder up.
  const std::string draft = path + ".part" + std::to_string(getpid());
  const auto kind = std::filesystem::status(path, unknown);
  if (exists(kind) && !is_regular_file(kind)) {
    warn("cannot write a snapshot to ", path, ": it is not a regular file");
    return false;
  }
  std::ofstream out(draft, std::ios::binary);
  if (out)
    write_log(std::move(of_rings), window, std::nullopt,
              [&](std::string_view bytes) { out << bytes; });
  if (out) out.close();
  if (out && std::rename(draft.c_str(), path.c_str()) == 0) return true;
  warn("cannot write a snapshot to ", path, ": ", describe_error(errno));
  std::filesystem::remove(draft, unknown);
  return false;
}

log_outcome flight_recorder::write_log(facts of_rings, eventlog::time_window window,
                                       std::optional<std::string_view> ending,
                                       const writer& write) {
  await_names(*names_);
  add_block(opening_, no_engine, window.to, names_->take_definitions());
  job_threads threads = past_;
  threads.rows.restate();
  for (const kept_reading& each : readings_) threads.add(each.of_threads);
  threads.add(std::move(of_rings));
  const std::uint64_t last =
      threads.close(std::max(window.to, readings_.empty() ? 0 : readings_.back().time));
  const std::uint64_t end = ending ? last : window.to - 1;

  std::string raw = opening_;
  job_events events;
  add_block(raw, no_engine, last, events.take(threads, true));
  add_block(raw, no_engine, last, threads.history.accounts.take_events());
  for (row& each : threads.rows.all())
    add_block(raw, each.number(), last, std::exchange(each.output().events, {}));
  add_block(raw, no_engine, end, events.take_counters(sources_->hooks.counters, end));
  raw += ending_of_log(end, ending.value_or("snapshot"));
  raw += eventlog::end_marker;
  const std::uint64_t from = std::min(
      std::max({window.from, sources_->hooks.whole_from(), past_until_ != 0 ? past_until_ + 1 : 0}),
      end);
  mend_rings(raw, {from, ending ? eventlog::time_window::no_end : window.to},
             [&](std::string_view bytes) {
               ++tracer.progress;
               if (!bytes.empty()) write(bytes);
             });
  return outcome_of(threads, end - from, true);
}

log_outcome flight_recorder::close(reading last, std::string_view reason) {
  const std::uint64_t end = last.time;
  keep(std::move(last));
  bool is_written = true;
  log_outcome outcome = write_log({}, {0, end}, reason, [&](std::string_view bytes) {
    is_written = destination_->append(bytes, 0);
  });
  outcome.is_whole = is_written;
  return outcome;
}

} // namespace tscope::recorder
