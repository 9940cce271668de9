#include "recorder/output/growing_log.hpp"

#include "trace/shared/closing_events.hpp"

namespace tscope::recorder {

using eventlog::no_engine;
using trace::detail;

growing_log::growing_log(const job_threads::manner& wanted, log_destination& destination,
                         hook_buffers& hooks, namer& names)
    : threads_(wanted), destination_(&destination), hooks_(&hooks), names_(&names),
      folder_table_(no_engine), batch_(opening_of_log()) {
  limit_.begin(trace::tracer.wanted.max_size);
}

bool growing_log::add(reading fresh) {
  constexpr std::uint64_t most_waiting = std::uint64_t{8} << 20U;
  // The size is checked after each such stretch.
  constexpr std::uint64_t longest_stretch_ns = 50'000'000;
  threads_.add(std::move(fresh.of_threads));
  add_block(batch_, no_engine, fresh.time, fresh.of_job);
  const bool is_flush = hooks_->wants_flush();
  const bool is_pressed =
      threads_.rows.backlog() >
      (limit_.limit() != 0 ? std::min(limit_.limit() / 16, most_waiting) : most_waiting);
  if (is_flush) await_names(*names_);
  std::uint64_t known = is_flush || is_pressed ? fresh.time : 0;
  std::uint64_t until = known;
  if (fresh.is_round) {
    known = std::max(known, last_round_);
    until = std::max(until, round_before_);
    round_before_ = std::exchange(last_round_, fresh.time);
  }
  if (until <= shown_ && batch_.empty() && !is_flush) return true;
  do {
    shown_ = std::max(std::min(until, shown_ + longest_stretch_ns), shown_);
    threads_.advance(known, shown_);
    gather(is_flush);
    if (!write()) return false;
    limit_detail();
  } while (shown_ < until);
  hooks_->acknowledge_flushes();
  return true;
}

void growing_log::limit_detail() {
  limit_.update(destination_->file);
  hooks_->limit_detail(limit_.grain(), limit_.stage() >= detail::summed);
  if (limit_.stage() < detail::summed || sums_.cut()) return;
  gather(true);
  for (const written_row& each : written_) shown_ = std::max(each.until, shown_);
  add_stops(batch_, written_.size());
  sums_.begin(shown_);
  for (written_row& each : written_)
    each.summed = sums_.start_engine(std::exchange(each.state, {}));
  std::string event;
  eventlog::append<"detail_off">(event, shown_, limit_.limit());
  add_block(batch_, no_engine, shown_, event);
}

void growing_log::gather(bool is_flush) {
  const std::string of_job = events_.take(threads_, limit_.stage() != detail::totals);
  add_block(batch_, no_engine, shown_, names_->take_definitions());
  written_.resize(threads_.rows.all().size());
  for (row& each : threads_.rows.all()) gather_row(each, is_flush);
  add_block(batch_, no_engine, shown_, of_job);
  gather_totals(threads_.history.accounts.take_events(), is_flush);
}

void growing_log::gather_row(row& its, bool is_flush) {
  row_events& fresh = its.output();
  const std::uint16_t number = its.number();
  written_row& written = written_[number];
  if (sums_.cut()) {
    sums_.take(written.summed, fresh.events);
  } else if (fresh.is_folded && folders_.prepare(number, written.state)) {
    const auto add_folded = [&](std::string_view events) {
      add_block(batch_, number, folders_.written_until(number), events);
      folders_.reuse_room();
    };
    for (std::string_view rest = fresh.events; !rest.empty();)
      add_folded(folders_.fold(number, rest));
    add_folded(folders_.flush(number, is_flush ? ~std::uint64_t{0} : shown_).value_or(""));
  } else {
    add_block(batch_, number, fresh.last_time, fresh.events);
  }
  if (!sums_.cut()) written = {fresh.state, fresh.last_time, {}};
  fresh.events.clear();
}

void growing_log::gather_totals(std::string accounts, bool is_flush) {
  const bool is_due = sums_.cut() && (limit_.are_totals_due(shown_) || is_flush);
  if (limit_.stage() == detail::totals) {
    for (std::string_view rest = accounts; !rest.empty();
         rest.remove_prefix(trace::size_at(rest.data())))
      if (trace::id_at(rest.data()) == eventlog::id_of("process_account"))
        unwritten_total_ = rest.substr(0, trace::size_at(rest.data()));
    accounts = is_due ? std::exchange(unwritten_total_, {}) : "";
  }
  add_block(batch_, no_engine, threads_.history.now(), accounts);
  if (!sums_.cut() || is_due)
    add_block(batch_, no_engine, shown_, events_.take_counters(hooks_->counters, shown_));
  if (!is_due) return;
  for (written_row& each : written_) sums_.advance(each.summed, shown_);
  std::array<char, trace::run_sums::max_size> room{};
  add_block(batch_, no_engine, shown_,
            {room.data(),
             sums_.encode(room.data(), shown_, limit_.stage() == detail::summed || is_flush)});
}

/// For the rows that run, up to that many.
void growing_log::add_stops(std::string& log, std::size_t most) const {
  for (std::size_t number = 0; number < written_.size() && most != 0; ++number) {
    const auto engine = static_cast<std::uint16_t>(number);
    const auto behind = folders_.behind(engine);
    const std::uint64_t time = behind ? behind->until : std::max(written_[number].until, shown_);
    std::array<char, trace::activity_end_size> room{};
    const std::string_view events(
        room.data(), trace::encode_activity_end(room.data(), time,
                                                behind ? behind->state : written_[number].state));
    add_block(log, engine, time, events);
    if (!events.empty()) --most;
  }
}

bool growing_log::write() {
  // More cannot be drawn, nor fit in a provisional end.
  constexpr std::size_t most_stops = trace::max_engines;
  const std::size_t lasting_size = batch_.size();
  if (destination_->file.is_regular()) {
    std::string event;
    eventlog::append<"log_unfinished">(event, shown_);
    add_block(batch_, no_engine, shown_, event);
    add_block(batch_, no_engine, shown_, names_->provisional_definitions());
    add_stops(batch_, most_stops);
    batch_ += eventlog::end_marker;
  }
  const bool is_written = destination_->append(batch_, batch_.size() - lasting_size);
  batch_.clear();
  return is_written;
}

log_outcome growing_log::close(reading last, std::string_view reason) {
  threads_.add(std::move(last.of_threads));
  shown_ = std::max(threads_.close(last.time), shown_);
  // What the recorder has found out since must not make the run seem longer.
  for (std::size_t at = 0; at < last.of_job.size(); at += trace::size_at(&last.of_job[at]))
    eventlog::store<8>(&last.of_job[at + 2], std::min(trace::time_at(&last.of_job[at]), shown_));
  add_block(batch_, no_engine, shown_, last.of_job);
  gather(true);
  batch_ += ending_of_log(shown_, reason);
  batch_ += eventlog::end_marker;
  return outcome_of(threads_, shown_, destination_->append(batch_, 0));
}

} // namespace tscope::recorder
