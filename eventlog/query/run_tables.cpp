#include "query/run_tables.hpp"

#include "text/escape.hpp"

namespace tscope::eventlog::query {
namespace {

std::uint64_t unless_zero(std::uint64_t number) {
  return number != 0 ? number : unknown;
}

std::uint64_t as_number(bool truth) {
  return truth ? 1 : 0;
}

statement prepared(database& in, std::string_view text) {
  return in.prepare(text);
}

} // namespace

run_tables::run_tables(database& into, const std::optional<std::set<std::string>>& wanted)
    : database_(&into), new_text_(prepared(into, "INSERT INTO texts VALUES (?, ?)")) {
  for (const auto& [table, name] : {std::pair{&slices_, "slices_rows"},
                                    {&waits_, "waits_rows"},
                                    {&holds_, "holds_rows"},
                                    {&scopes_, "scopes_rows"},
                                    {&samples_, "samples_rows"},
                                    {&frames_, "frames_rows"},
                                    {&messages_, "messages_rows"},
                                    {&counters_, "counters_rows"}})
    if (!wanted || wanted->contains(name)) table->emplace(into, name);
  into.execute("BEGIN");
  std::ranges::transform(timeline::activity_keys, states_.begin(),
                         [this](std::string_view each) { return id_of_text(each); });
}

void run_tables::start(const log_facts& facts, time_window wanted) {
  if (waits_ || holds_) meter_.tell(*this);
  meter_.start(facts, wanted);
  engines_ = facts.engines();
  if (slices_ || scopes_ || samples_ || messages_ || counters_)
    slicer_.emplace(facts, meter_.window().from, static_cast<timeline::slice_sink&>(*this));
  now_ = meter_.window().from;
}

/// Messages may all differ, so only so many are remembered.
std::uint64_t run_tables::id_of_text(std::string_view text) {
  constexpr std::size_t most_remembered = 100'000;
  if (text.empty()) return unknown;
  if (texts_.size() == most_remembered) texts_.clear();
  const auto [known, is_new] = texts_.try_emplace(std::string(text), last_text_ + 1);
  if (!is_new) return known->second;
  const std::string valid = as_utf8(text);
  sqlite3_bind_int64(new_text_.get(), 1, static_cast<std::int64_t>(++last_text_));
  sqlite3_bind_text(new_text_.get(), 2, valid.data(), static_cast<int>(valid.size()), nullptr);
  database_->step(new_text_);
  sqlite3_reset(new_text_.get());
  if (text.size() > 200) texts_.erase(known);
  return last_text_;
}

std::uint64_t run_tables::id_of_reason(stop_reason why) {
  const unsigned id = static_cast<unsigned>(why.status) << 8U | static_cast<unsigned>(why.detail);
  has_reason_[id] = true;
  return id;
}

std::uint64_t run_tables::index_of_site(std::uint32_t id) {
  return id != 0 ? meter_.sites().by_id(id).index : unknown;
}

std::uint64_t run_tables::context_on(std::uint64_t engine) const {
  return slicer_ && engine < engines_
             ? unless_zero(slicer_->open_slice(static_cast<std::uint16_t>(engine), 0)->context)
             : unknown;
}

bool run_tables::add(const event& each) {
  const time_window window = meter_.window();
  now_ = std::clamp(each.time, window.from, window.to);
  if (!meter_.add(each)) return false;
  if (meter_.is_past(each)) return true;
  if (slicer_) slicer_->add(each);
  if (each.time < window.from) return true;
  const bool is_marker = each.kind == id_of("marker");
  if (each.kind == id_of("time_sample")) {
    add_sample(each);
  } else if (is_marker || each.kind == id_of("message") || each.kind == id_of("runtime_message")) {
    if (messages_)
      messages_->add({each.engine != no_engine ? each.engine : unknown, context_on(each.engine),
                      each.time, id_of_text(is_marker ? "marker" : "message"),
                      id_of_text(each.payload())});
  } else if (samples_) {
    marks_.add(each);
  }
  return true;
}

void run_tables::add_sample(const event& sample) {
  const cost_centre_table& centres = meter_.centres();
  const std::uint64_t engine = get<"time_sample", "on">(sample);
  const sample_marks& marks = marks_.of(sample);
  ++samples_seen_;
  if (samples_)
    samples_->add({samples_seen_, engine, context_on(engine), sample.time,
                   unless_zero(meter_.sample_interval()),
                   id_of_text(centres.own_function_in(sample)), as_number(is_spinning(marks.use)),
                   as_number(is_access(marks.use)), as_number(marks.is_in_kernel)});
  std::uint64_t depth = 0;
  for_each_centre(sample, [&](std::uint32_t id) {
    const cost_centre& its = centres.at(id);
    if (frames_)
      frames_->add({samples_seen_, depth++, id_of_text(its.label), id_of_text(its.module),
                    id_of_text(its.file), unless_zero(its.line)});
  });
}

void run_tables::on_wait(const counted_wait& wait) {
  if (!waits_) return;
  const graph::wake_up* const cause = wait.cause;
  waits_->add({wait.of != nullptr ? unless_zero(wait.of->thread) : unknown,
               wait.from.value_or(now_), wait.duration, wait.count, id_of_reason(wait.why),
               unless_zero(wait.place->index), wait.awaited != nullptr ? wait.awaited->id : unknown,
               cause != nullptr ? unless_zero(cause->thread) : unknown,
               cause != nullptr && cause->hold != nullptr ? cause->hold->index : unknown,
               static_cast<std::uint64_t>(wait.source), as_number(wait.is_idle)});
}

void run_tables::on_hold(const counted_hold& hold) {
  if (holds_)
    holds_->add({unless_zero(hold.by->thread), hold.from.value_or(now_), hold.duration, hold.count,
                 hold.place->index, hold.of->id, as_number(hold.is_shared)});
}

void run_tables::on_slice(const timeline::slice& ended) {
  const std::uint64_t length = ended.to - ended.from;
  const bool has_reason = is_wait(ended.doing);
  if (ended.depth == 0 && slices_)
    slices_->add({ended.engine, unless_zero(ended.context), ended.from, length,
                  states_[static_cast<std::size_t>(ended.doing)],
                  has_reason ? id_of_reason(ended.why) : unknown, index_of_site(ended.site),
                  has_reason ? static_cast<std::uint64_t>(ended.source) : unknown});
  // In a tree, one with no site stands for a thread's life, and the others lie below it.
  if (ended.depth != 0 && ended.site != 0 && scopes_)
    scopes_->add({ended.engine, unless_zero(ended.context), ended.from, length,
                  index_of_site(ended.site), ended.depth});
}

void run_tables::on_reading(const timeline::reading& taken) {
  constexpr std::array<std::string_view, 4> names{"", "heap size", "live heap", "spark pool"};
  if (!counters_ || taken.time <= meter_.window().from) return;
  const std::string_view name = names.at(taken.counter >> 32U);
  counters_->add(
      {id_of_text(name.empty()
                      ? meter_.sites().by_id(static_cast<std::uint32_t>(taken.counter)).name.title
                      : name),
       taken.time, taken.value});
}

void run_tables::add_names(const run_figures& run) {
  row_inserter reasons(*database_, "reason_names");
  for (unsigned id = 0; id < has_reason_.size(); ++id)
    if (has_reason_[id])
      reasons.add({id, id_of_text(run.name_of({static_cast<stop_status>(id >> 8U),
                                               static_cast<stop_detail>(id & 0xffU)}))});
  reasons.flush();

  row_inserter sites(*database_, "site_names");
  for (const site& each : *run.sites)
    sites.add({each.index, id_of_text(each.name.title), id_of_text(each.name.file),
               unless_zero(each.name.line), id_of_text(each.name.lock)});
  sites.flush();

  row_inserter threads(*database_, "threads_rows");
  for (std::size_t index = thread_table::others + 1; index < run.threads.size(); ++index) {
    const named_thread& each = run.threads[index];
    const auto figure = [&](std::uint64_t thread_figures::* part) {
      return run.kernel && each.account ? run.kernel->threads[*each.account].*part : unknown;
    };
    const std::uint64_t from = std::max(each.since, run.window.from);
    const std::uint64_t until = figure(&thread_figures::until);
    threads.add(
        {index, id_of_text(each.name), id_of_text(each.kind), unless_zero(each.pid),
         unless_zero(each.tid()), each.context == 0 ? each.engine : unknown,
         unless_zero(each.context), each.context == 0 ? from : unknown,
         until != unknown ? std::clamp(until, from, std::max(run.window.to, from)) - from : unknown,
         figure(&thread_figures::cpu), figure(&thread_figures::in_kernel),
         figure(&thread_figures::runnable), figure(&thread_figures::blocked)});
  }
  threads.flush();
}

void run_tables::finish() {
  if (slicer_) slicer_->finish(meter_.window().to);
  add_names(meter_.finish());
  for (std::optional<row_inserter>* each :
       {&slices_, &waits_, &holds_, &scopes_, &samples_, &frames_, &messages_, &counters_})
    if (*each) (*each)->flush();
  database_->execute("COMMIT");
}

} // namespace tscope::eventlog::query
