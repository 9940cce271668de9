#include "reader/time_order.hpp"

#include <functional>
#include <utility>

namespace tscope::eventlog {
namespace {

/// Stable, and linear for the usual segment: a few sorted runs, or one with small steps back.
void sort_by_time(std::vector<event>& events) {
  const auto earlier = [](const event& left, const event& right) { return left.time < right.time; };
  std::ptrdiff_t allowance = 8 * std::ssize(events);
  for (auto sorted_end = std::ranges::is_sorted_until(events, earlier);
       sorted_end != events.end();) {
    const auto run_end = std::is_sorted_until(sorted_end, events.end(), earlier);
    const auto first = std::upper_bound(events.begin(), sorted_end, *sorted_end, earlier);
    const auto last = std::lower_bound(sorted_end, run_end, sorted_end[-1], earlier);
    if ((allowance -= last - first) < 0) {
      std::ranges::stable_sort(events, earlier);
      return;
    }
    std::inplace_merge(first, sorted_end, last, earlier);
    sorted_end = run_end;
  }
}

/// A pop and a push in one, which is mostly a single step while two engines take turns.
template <class Entry> void replace_earliest(std::vector<Entry>& heap, const Entry& fresh) {
  std::size_t hole = 0;
  for (std::size_t child = 1; child < heap.size(); child = 2 * hole + 1) {
    if (child + 1 < heap.size() && heap[child + 1] < heap[child]) ++child;
    if (fresh < heap[child]) break;
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = fresh;
}

/// Copies the payload to the end of `payloads`, which must have the capacity.
void keep_payload(event& kept, std::vector<char>& payloads) {
  const char* const copy = payloads.data() + payloads.size();
  payloads.insert(payloads.end(), kept.data, kept.data + kept.size);
  kept.data = copy;
}

} // namespace

void time_order::part::add_before(std::vector<event> events) {
  std::size_t size = byte_window::slack;
  for (const event& each : events) size += each.size;
  payloads.reserve(size);
  for (event& each : events) keep_payload(each, payloads);
  payloads.resize(size);
  before = std::move(events);
}

time_order::time_order(scanner& source, part wanted) : source_(&source), part_(std::move(wanted)) {
  if (!part_->before.empty()) {
    index_.push_back({part_->before.front().time, 0});
    segments_.emplace_back();
  }
  for (const known_segment& each : part_->segments) {
    const bool is_for_definitions = part_->has_definitions && each.has_definitions;
    if (each.earliest >= part_->to || (each.latest < part_->from && !is_for_definitions)) continue;
    index_.push_back({is_for_definitions ? each.earliest : std::max(each.earliest, part_->from),
                      segments_.size()});
    segments_.push_back({each.bytes});
  }
  rewind();
}

/// In a part, a segment's first event that is wanted is known only once it is loaded.
void time_order::admit_due_segments() {
  while (started_ != index_.size() && (waiting_.empty() || index_[started_] < waiting_.front())) {
    const std::size_t number = index_[started_++].segment;
    load(number);
    segment& piece = segments_[number];
    if (piece.events == 0) {
      unload(piece);
      continue;
    }
    waiting_.push_back({piece.loaded->events.front().time, number});
    std::ranges::push_heap(waiting_, std::greater{});
  }
}

void time_order::rewind() {
  std::ranges::sort(index_);
  for (segment& piece : segments_) {
    if (piece.loaded) unload(piece);
    piece.given = 0;
  }
  waiting_.clear();
  started_ = 0;
  current_ = nullptr;
  cursor_ = cursor_end_ = nullptr;
}

const event* time_order::next_segment() {
  const std::optional<due> left = current_ != nullptr ? leave_segment() : std::nullopt;
  const auto index_is_first = [this] {
    return started_ != index_.size() && (waiting_.empty() || index_[started_] < waiting_.front());
  };

  std::size_t number = 0;
  if (left && !waiting_.empty() && waiting_.front() < *left && !index_is_first()) [[likely]] {
    number = waiting_.front().segment;
    replace_earliest(waiting_, *left);
  } else {
    if (left) {
      waiting_.push_back(*left);
      std::ranges::push_heap(waiting_, std::greater{});
    }
    if (part_) admit_due_segments();
    if (index_is_first()) {
      number = index_[started_++].segment;
    } else if (!waiting_.empty()) {
      std::ranges::pop_heap(waiting_, std::greater{});
      number = waiting_.back().segment;
      waiting_.pop_back();
    } else {
      return nullptr;
    }
  }

  current_ = &segments_[number];
  if (!current_->loaded) load(number);
  const loaded_events& loaded = *current_->loaded;
  cursor_ = loaded.events.data() + loaded.next;
  cursor_end_ = loaded.events.data() + loaded.events.size();

  rival_time_ = ~std::uint64_t{0};
  if (started_ != index_.size() || !waiting_.empty()) {
    const due& rival = index_is_first() ? index_[started_] : waiting_.front();
    rival_time_ = rival.time + (number < rival.segment ? 1 : 0);
  }
  return cursor_++;
}

/// Gives when the segment is next due, unless it is over.
[[gnu::always_inline]] inline std::optional<time_order::due> time_order::leave_segment() {
  segment& piece = *std::exchange(current_, nullptr);
  piece.loaded->next = static_cast<std::size_t>(cursor_ - piece.loaded->events.data());
  const bool is_spent = cursor_ == cursor_end_;
  const std::uint64_t time = is_spent ? piece.time_after_loaded : cursor_->time;
  cursor_ = cursor_end_ = nullptr;
  if (is_spent) unload(piece);
  if (piece.given == piece.events) return std::nullopt;
  return due{time, static_cast<std::size_t>(&piece - segments_.data())};
}

void time_order::load(std::size_t number) {
  if (memory_ > allowed_memory()) shrink();
  segment& piece = segments_[number];
  piece.loaded = spare_ ? std::move(spare_) : std::make_unique<loaded_events>();
  if (piece.bytes.events != 0)
    read_events(piece.bytes, *piece.loaded);
  else
    piece.loaded->events = part_->before;
  piece.events = static_cast<std::uint32_t>(piece.loaded->events.size());
  // Of many engines' segments, a short part wants a little from each.
  if (part_ && 2 * piece.events < piece.bytes.events) {
    spare_ = std::move(piece.loaded);
    piece.loaded = copy_of(spare_->events);
  }
  memory_ += piece.loaded->memory();
  sort_by_time(piece.loaded->events);
  piece.loaded->next = std::exchange(piece.given, 0);
}

void time_order::read_events(const extent& bytes, loaded_events& into) {
  into.events.resize(bytes.events);
  into.payloads.resize(bytes.payload_size + byte_window::slack);
  const std::uint64_t from = part_ ? part_->from : 0;
  const std::uint64_t to = part_ ? part_->to : ~std::uint64_t{0};
  source_->seek(bytes.start);
  std::size_t used = 0;
  event* each = into.events.data();
  for (std::uint32_t left = bytes.events; left != 0; --left) {
    if (!source_->next(*each) || used + each->size > bytes.payload_size)
      throw read_error("the log changed while it was being read");
    const bool is_wanted = each->time - from < to - from ||
                           (each->time < from && part_->has_definitions && is_definition(*each));
    if (!is_wanted) continue;
    copy_payload(*each, into.payloads.data() + used);
    each->data = into.payloads.data() + used;
    used += each++->size;
  }
  into.events.resize(static_cast<std::size_t>(each - into.events.data()));
}

std::unique_ptr<time_order::loaded_events> time_order::copy_of(std::span<const event> events) {
  std::size_t payload_size = byte_window::slack;
  for (const event& each : events) payload_size += each.size;
  auto copy = std::make_unique<loaded_events>();
  copy->events.assign(events.begin(), events.end());
  copy->payloads.reserve(payload_size);
  for (event& each : copy->events) keep_payload(each, copy->payloads);
  copy->payloads.resize(payload_size);
  return copy;
}

void time_order::unload(segment& piece) {
  piece.given += static_cast<std::uint32_t>(piece.loaded->next);
  memory_ -= piece.loaded->memory();
  spare_ = std::move(piece.loaded);
}

/// A merged job has an overlapping segment for each rank. With a fixed memory, each would be read
/// again for every few of its events.
std::size_t time_order::allowed_memory() const {
  constexpr std::size_t segments_per_unit = 256;
  constexpr std::size_t most_units = 12;
  return bounds_.memory *
         std::clamp<std::size_t>(waiting_.size() / segments_per_unit, 1, most_units);
}

/// Cuts every loaded segment down to an equal share of half the memory.
void time_order::shrink() {
  const std::size_t share = allowed_memory() / 2 / std::max<std::size_t>(waiting_.size(), 1);
  for (const due& each : waiting_) {
    segment& piece = segments_[each.segment];
    if (!piece.loaded || piece.loaded->memory() <= share) continue;
    const auto rest = std::span(piece.loaded->events).subspan(piece.loaded->next);
    std::size_t count = 0;
    std::size_t payload_size = 0;
    for (; count < rest.size() &&
           (count + 1) * sizeof(event) + payload_size + rest[count].size <= share;
         ++count)
      payload_size += rest[count].size;
    if (count < rest.size()) piece.time_after_loaded = rest[count].time;

    auto kept = copy_of(rest.first(count));
    unload(piece);
    if (count == 0) continue;
    memory_ += kept->memory();
    piece.loaded = std::move(kept);
  }
}

} // namespace tscope::eventlog
