#include "rewrite/renumbering.hpp"

namespace tscope::eventlog {
namespace {

constexpr std::uint64_t second_ns = 1'000'000'000;

/// The member that counts this type of field, or null.
constexpr std::uint64_t numbering::* counter_of(field_type type) {
  switch (type) {
  case field_type::engine:
  case field_type::wide_engine: return &numbering::engines;
  case field_type::context: return &numbering::contexts;
  case field_type::name: return &numbering::names;
  case field_type::set: return &numbering::sets;
  case field_type::cost_centre: return &numbering::cost_centres;
  default: return nullptr;
  }
}

/// These stand for "none", in any log.
constexpr bool is_placeholder(const field_value& value) {
  return width_of(value.declared->type) < 8 &&
         value.number == (std::uint64_t{1} << 8 * width_of(value.declared->type)) - 1;
}

const event_type* type_of_event(const header& declared, const event& each) {
  if (each.id != id_by_kind) return declared.type_for(each.id).schema;
  const auto* found = std::ranges::find(schema::written, each.kind, &event_type::id);
  return found != schema::written.end() ? found : nullptr;
}

void store_number(char* at, std::size_t width, std::uint64_t number) {
  for (; width != 0; number >>= 8U) at[--width] = static_cast<char>(number);
}

} // namespace

void numbering::cover(const header& declared, const event& each) {
  if (each.engine != no_engine) engines = std::max(engines, each.engine + std::uint64_t{1});
  const event_type* type = type_of_event(declared, each);
  if (type == nullptr) return;
  for_each_field(*type, each.payload(), [this](const field_value& value) {
    if (const auto counter = counter_of(value.declared->type);
        counter != nullptr && !is_placeholder(value))
      this->*counter = std::max(this->*counter, value.number + 1);
  });
}

void numbering::settle_engines(const log_facts& facts) {
  // Engines that have no events of their own come after those that do, but not far.
  constexpr unsigned most_without_events = 512;
  const std::uint64_t with_events = facts.sound_engines() + facts.wild_engines();
  if (engines > with_events + most_without_events || facts.wild_engines() != 0)
    engines = with_events;
  engines = std::max<std::uint64_t>(engines, 1);
}

numbering& numbering::operator+=(const numbering& more) {
  for (const auto counter : {&numbering::engines, &numbering::contexts, &numbering::names,
                             &numbering::sets, &numbering::cost_centres})
    this->*counter += more.*counter;
  return *this;
}

std::uint64_t wall_clock_at_zero(const event& wall_clock) {
  return get<"wall_clock", "seconds">(wall_clock) * second_ns +
         get<"wall_clock", "nanoseconds">(wall_clock) - wall_clock.time;
}

renumbering::renumbering(const header& declared, const plan& wanted, event_sink& next)
    : stage(next), declared_(&declared), offsets_(wanted.offsets), delay_(wanted.delay),
      new_ids_(std::size_t{1} << 16U, id_by_kind) {
  for (const auto& [old_id, new_id] : wanted.new_ids) new_ids_[old_id] = new_id;
}

std::uint16_t renumbering::moved(std::uint16_t engine) const {
  return engine == no_engine ? engine : static_cast<std::uint16_t>(engine + offsets_.engines);
}

void renumbering::put(const event& each) {
  payload_.assign(each.payload());
  // Where a damaged header leaves no room for the context, it reads as 0.
  if (each.size < 4 && names_a_context(each.kind)) payload_.assign(4, '\0');
  event changed = each;
  changed.data = payload_.data();
  changed.size = static_cast<std::uint16_t>(payload_.size());
  changed.time += delay_;
  changed.engine = moved(each.engine);
  changed.id = new_ids_[each.id];
  if (const event_type* type = type_of_event(*declared_, each))
    for_each_field(*type, payload_, [this](const field_value& value) { renumber(value); });
  if (each.kind == id_of("context_stop")) renumber_owner(each);
  next().put(changed);
}

void renumbering::renumber(const field_value& value) {
  char* const at = payload_.data() + (value.bytes.data() - payload_.data());
  const field_type type = value.declared->type;
  if (const auto counter = counter_of(type)) {
    if (!is_placeholder(value)) store_number(at, width_of(type), value.number + offsets_.*counter);
  } else if (type == field_type::identity && value.number != 0) {
    // Addresses leave the top 16 bits free, and tscope has the engine there.
    store<8>(at, value.number + (offsets_.engines << 48U));
  } else if (type == field_type::thread_id) {
    store<8>(at, value.number + (offsets_.engines << 32U));
  } else if (type == field_type::cost_centres) {
    for (std::size_t each = 0; each < value.bytes.size(); each += 4)
      store<4>(at + each, load<4>(at + each) + offsets_.cost_centres);
  }
}

/// GHC gives the thread that owns a black hole.
void renumbering::renumber_owner(const event& stop) {
  constexpr std::size_t detail_offset = type_of<"context_stop">.offset_of(2);
  const std::uint32_t owner = get<"context_stop", "detail">(stop);
  if (get<"context_stop", "status">(stop) == static_cast<unsigned>(stop_status::black_hole) &&
      owner != 0)
    store<4>(&payload_[detail_offset], owner + offsets_.contexts);
}

void new_origin::put(const event& each) {
  event earlier = each;
  earlier.time -= std::min(each.time, origin_);
  if (each.kind != id_of("wall_clock")) {
    next().put(earlier);
    return;
  }
  const std::uint64_t wall = wall_clock_at_zero(each) + origin_ + earlier.time;
  next().make<"wall_clock">(each.engine, earlier.time, get<"wall_clock", "set">(each),
                            wall / second_ns, wall % second_ns);
}

} // namespace tscope::eventlog
