#include "rewrite/log_output.hpp"

#include "model/limits.hpp"

#include <utility>

namespace tscope::eventlog {
namespace {

constexpr std::size_t block_size = std::size_t{256} << 10U;
constexpr std::size_t max_memory = std::size_t{8} << 20U;

} // namespace

log_output::log_output(const type_table& types, byte_sink destination)
    : destination_(std::move(destination)), size_by_id_(std::size_t{1} << 16U) {
  for (const auto& [id, type] : types.by_id()) {
    size_by_id_[id] = type.payload_size;
    if (type.schema != nullptr) id_by_kind_[type.schema->id()] = id;
  }
  destination_(types.header_bytes());
}

void log_output::put(const event& each) {
  if (aliases_.may_change(each) || each.kind == id_of("thread_delete")) [[unlikely]]
    put_with_care(each);
  else
    append(each);
}

[[gnu::noinline]] void log_output::put_with_care(const event& each) {
  append(aliases_.renamed(each));
  // ThreadScope must see a thread end before another takes its id.
  if (each.kind == id_of("thread_delete")) order_after(each.engine);
}

[[gnu::noinline]] std::optional<std::uint16_t> log_output::id_for(std::uint16_t kind) const {
  if (const auto found = id_by_kind_.find(kind); found != id_by_kind_.end()) return found->second;
  if (traits_of(kind).has(needs::order))
    throw std::runtime_error("the log cannot be repaired, since its header gives event " +
                             std::to_string(kind) + " an unknown form");
  return std::nullopt;
}

void log_output::append(const event& each) {
  std::uint16_t id = each.id;
  if (id == id_by_kind) [[unlikely]] {
    const std::optional<std::uint16_t> found = id_for(each.kind);
    if (!found) return;
    id = *found;
  }
  if (traits_of(each.kind).has(needs::order)) keep_in_order(each);

  const bool is_variable = size_by_id_[id] == variable_size;
  const std::size_t payload_size = is_variable ? each.size : size_by_id_[id];
  char* at = make_room(each.engine,
                       (is_variable ? variable_prefix_size : event_prefix_size) + payload_size);
  at = store<8>(store<2>(at, id), each.time);
  if (is_variable) at = store<2>(at, payload_size);
  const std::size_t given = std::min<std::size_t>(each.size, payload_size);
  if (payload_size != 0) std::fill_n(std::copy_n(each.data, given, at), payload_size - given, '\0');

  block& owner = blocks_[index_of(each.engine)];
  owner.first_time = std::min(owner.first_time, each.time);
  owner.last_time = std::max(owner.last_time, each.time);
}

void log_output::keep_in_order(const event& each) {
  const std::uint64_t time = keeps_order_ ? microsecond_of(each.time) : each.time;
  if (time == close_time_ && each.engine != close_engine_) order_after(close_engine_);
  close_time_ = time;
  close_engine_ = each.engine;
}

char* log_output::make_room(std::uint16_t engine, std::size_t size) {
  if (index_of(engine) >= blocks_.size()) blocks_.resize(index_of(engine) + 1);
  block& owner = blocks_[index_of(engine)];
  const auto needed = [&] { return std::max(owner.size, block_marker_size) + size; };
  if (needed() > owner.bytes.size()) [[unlikely]] {
    if (memory_ > max_memory)
      write_all_blocks();
    else if (owner.size >= block_size)
      order_after(engine);
    const std::size_t before = owner.bytes.size();
    if (needed() > before) owner.bytes.resize(2 * needed());
    memory_ += owner.bytes.size() - before;
  }
  if (owner.size == 0) {
    owner.size = block_marker_size;
    owner.first_time = ~std::uint64_t{0};
    owner.last_time = 0;
  }
  return &owner.bytes[std::exchange(owner.size, owner.size + size)];
}

void log_output::order_after(std::uint16_t engine) {
  if (index_of(engine) >= blocks_.size() || blocks_[index_of(engine)].size == 0) return;
  // Names must come before their use in file order too.
  if (engine != no_engine) order_after(no_engine);
  block& owner = blocks_[index_of(engine)];
  encode_block_marker(owner.bytes.data(), engine, owner.first_time, owner.last_time,
                      owner.size - block_marker_size);
  destination_({owner.bytes.data(), std::exchange(owner.size, 0)});
}

void log_output::write_all_blocks() {
  for (std::size_t index = 0; index < blocks_.size(); ++index) {
    order_after(static_cast<std::uint16_t>(index - 1));
    blocks_[index] = {};
  }
  memory_ = 0;
}

void log_output::finish() {
  // ThreadScope aborts on a log without events.
  if (blocks_.empty()) make<"excerpt">(no_engine, 0, 0, 0);
  write_all_blocks();
  destination_(end_marker);
}

} // namespace tscope::eventlog
