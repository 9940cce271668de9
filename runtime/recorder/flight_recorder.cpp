#include "recorder/flight_recorder.hpp"

#include "recorder/ring_log.hpp"
#include "support/warn.hpp"
#include "trace/fold/own_events.hpp"
#include "trace/output/preamble.hpp"
#include "trace/session/arena.hpp"
#include "trace/session/file_sink.hpp"
#include "trace/session/passes.hpp"
#include "trace/shared/closing_events.hpp"

#include <filesystem>
#include <fstream>

namespace tscope::recorder {
namespace {

using namespace trace;
using eventlog::no_engine;

/// Samples are not in the rings, and need a bound of their own.
constexpr std::size_t most_sample_bytes = std::size_t{16} << 20U;

void add_block(std::string& log, std::uint16_t engine, std::uint64_t end, std::string_view events) {
  if (events.empty()) return;
  std::array<char, eventlog::block_marker_size> marker{};
  eventlog::encode_block_marker(marker.data(), engine, 0, end, events.size());
  log.append(marker.data(), marker.size()).append(events);
}

/// For events that `encode(at)` writes, of at most 256 KiB.
template <class Encoder>
void add_encoded(std::string& log, std::uint16_t engine, std::uint64_t end, Encoder encode) {
  static std::array<char, std::size_t{256} << 10U> room;
  add_block(log, engine, end, {room.data(), encode(room.data())});
}

sigset_t snapshot_signal() {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, SIGUSR2);
  return one;
}

} // namespace

flight_recorder::flight_recorder(log_file& file, definition_source& definitions,
                                 kernel_feed& kernel)
    : file_(&file), source_(&definitions), kernel_(&kernel),
      opening_(eventlog::header_size(eventlog::own_declarations()), '\0') {
  const sigset_t awaited = snapshot_signal();
  pthread_sigmask(SIG_BLOCK, &awaited, nullptr);
  eventlog::encode_header(opening_.data(), eventlog::own_declarations());
  add_encoded(opening_, no_engine, 0, [](char* at) { return encode_preamble(at, 0, tracer); });
  counters_.begin({&tracer, &channels, &definitions});
  accounts_.add(kernel.take_accounts(), tracer.now());
}

void flight_recorder::take_accounts(std::optional<std::uint64_t> end) {
  if (end || tracer.phase == phase::recording) kernel_->read_accounts(end);
  accounts_.add(kernel_->take_accounts(), tracer.now());
}

void flight_recorder::take_definitions() {
  samples fresh{tracer.now(), {}};
  for (std::string_view rest = source_->take_new(); !rest.empty();) {
    const std::string_view event = rest.substr(0, size_at(rest.data()));
    const bool is_sample = eventlog::traits_of(id_at(event.data())).is(eventlog::role::point);
    (is_sample ? fresh.events : definitions_) += event;
    rest.remove_prefix(event.size());
  }
  source_->forget_taken();
  samples_size_ += fresh.events.size();
  if (!fresh.events.empty()) samples_.push_back(std::move(fresh));
  for (; samples_size_ > most_sample_bytes; samples_.pop_front()) {
    samples_size_ -= samples_.front().events.size();
    samples_from_ = samples_.front().until;
  }
}

void flight_recorder::serve_requests() {
  using state = snapshot_request::state;
  snapshot_request& request = header_of_arena().snapshot;
  if (request.progress == static_cast<std::uint32_t>(state::made)) {
    const std::string asked(request.path.view());
    const bool is_written = write_snapshot(asked.empty() ? numbered_path() : asked);
    request.move(state::made, is_written ? state::written : state::failed);
    shared_futex_wake_all(&request.progress);
  }
  request.move(state::abandoned, state::none);

  const sigset_t awaited = snapshot_signal();
  if (const timespec at_once{}; sigtimedwait(&awaited, nullptr, &at_once) == SIGUSR2)
    if (const std::string path = numbered_path(); write_snapshot(path)) warn("wrote ", path);
  take_definitions();
  take_accounts(std::nullopt);
  skip_pass();
}

std::string flight_recorder::numbered_path() {
  std::filesystem::path path;
  for (std::error_code error; path.empty() || exists(symlink_status(path, error));) {
    path = file_->path();
    const std::string extension = path.extension() == ".eventlog" ? ".eventlog" : "";
    if (!extension.empty()) path.replace_extension();
    path += ".snapshot-" + std::to_string(++last_number_) + extension;
  }
  return path;
}

bool flight_recorder::write_snapshot(const std::string& path) {
  // Before all else, since a busy engine overwrites its ring in milliseconds.
  ring_copy rings = copy_rings();
  // An engine that has made no call since a pause has yet to stop its run.
  if (tracer.phase == phase::paused) rings.to = std::max<std::uint64_t>(tracer.paused_at, 1);
  std::error_code unknown;
  if (std::filesystem::equivalent(path, file_->path(), unknown) || holds_other_data(path.c_str())) {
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
  if (out) write_log(std::move(rings), std::nullopt, [&](std::string_view bytes) { out << bytes; });
  if (out) out.close();
  if (out && std::rename(draft.c_str(), path.c_str()) == 0) return true;
  warn("cannot write a snapshot to ", path, ": ", describe_error(errno));
  std::filesystem::remove(draft, unknown);
  return false;
}

void flight_recorder::write_log(ring_copy rings, std::optional<std::string_view> ending,
                                const std::function<void(std::string_view)>& write) {
  counter_log counters = counters_;
  counters.take();
  take_definitions();
  std::string raw = opening_;
  add_block(raw, no_engine, tracer.now(), definitions_);
  for (const samples& each : samples_) add_block(raw, no_engine, tracer.now(), each.events);

  std::uint64_t end = ending ? rings.to : rings.to - 1;
  take_accounts(end);
  accounts_.since(rings.from,
                  [&](std::string_view events) { add_block(raw, no_engine, end, events); });
  unseen_threads unseen = kernel_->unseen();
  gap_writer gaps(kernel_->times(), unseen);
  for (std::uint16_t number = 0; number < max_engines; ++number)
    if (mark none; channels[number] == nullptr)
      add_block(raw, number, end, gaps.catch_up(number, none, rings.to, true));
  for (ring_copy::engine& each : rings.engines) {
    for (; !each.blocks.empty(); each.blocks.pop_front()) {
      add_block(raw, each.number, each.last_time, gaps.amend(each.number, each.blocks.front()));
      gaps.forget_taken();
    }
    add_block(raw, each.number, end, gaps.catch_up(each.number, each.state, rings.to, true));
    const channel& ring = *channels[each.number];
    const std::uint64_t time = ending ? std::max(rings.to, each.last_time) : end;
    end = std::max(end, time);
    add_encoded(raw, each.number, time, [&](char* at) {
      if (const std::uint64_t lost = ring.lost - each.lost_before; lost != 0)
        at = eventlog::encode<"events_lost">(at, time, lost);
      if (!ending || !each.state.has(mark::engine_exists)) return at;
      return encode_engine_end(encode_activity_end(at, time, each.state), time, each.number,
                               ring.sparks, tracer.wanted);
    });
  }
  add_encoded(raw, no_engine, end + 1, [&](char* at) {
    if (const std::uint64_t lost = tracer.lost_without_engine; lost != 0)
      at = eventlog::encode<"events_lost">(at, end, lost);
    at = encode_postamble(counters.encode_changes(at, end), end, tracer,
                          ending.value_or("snapshot"));
    // It is past the window, and tells the mender that the run went on.
    return ending ? at : eventlog::encode<"main_call">(at, end + 1);
  });
  raw += eventlog::end_marker;

  const std::uint64_t from = std::min(std::max(rings.from, samples_from_), end);
  mend_rings(raw, {from, ending ? eventlog::time_window::no_end : end + 1},
             [&](std::string_view bytes) {
               ++tracer.progress;
               if (!bytes.empty()) write(bytes);
             });
}

void flight_recorder::close(std::uint64_t end_time) {
  announce();
  ring_copy rings = copy_rings();
  rings.to = tracer.flusher.closed_while_paused ? tracer.paused_at.load() : end_time;
  file_sink sink(*file_);
  const auto pieces = std::make_unique<piece_list>();
  bool is_written = true;
  write_log(std::move(rings), tracer.flusher.closing_reason.view(), [&](std::string_view bytes) {
    pieces->clear();
    pieces->add(bytes);
    is_written = is_written && sink.append(*pieces, 0);
  });
  file_->close();
  mark_closed();
}

} // namespace tscope::recorder
