#include "recorder/threads/numbering.hpp"

#include "trace/fold/own_events.hpp"
#include "trace/shared/shared_state.hpp"

namespace tscope::recorder {
namespace {

enum class number_kind : std::uint8_t { none, context, engine, site, lock };

struct number_field {
  number_kind is = number_kind::none;
  /// From the start of the event.
  std::uint8_t offset = 0;
};

constexpr number_kind kind_of_number(const eventlog::field& each) {
  using enum eventlog::field_type;
  if (each.type == context) return number_kind::context;
  if (each.type == engine) return number_kind::engine;
  if (each.type == name) return number_kind::site;
  return each.name == "lock" ? number_kind::lock : number_kind::none;
}

constexpr auto numbers_by_id = [] {
  std::array<std::array<number_field, 2>, eventlog::kind_count> table{};
  for (const eventlog::event_type& type : eventlog::schema::written) {
    std::size_t count = 0;
    std::size_t offset =
        type.is_variable() ? eventlog::variable_prefix_size : eventlog::event_prefix_size;
    for (const eventlog::field& each : type.fields()) {
      if (width_of(each.type) == 0) break;
      if (kind_of_number(each) != number_kind::none)
        table[type.id()].at(count++) = {kind_of_number(each), static_cast<std::uint8_t>(offset)};
      offset += width_of(each.type);
    }
  }
  return table;
}();

} // namespace

void process_numbering::note_tenant(std::uint16_t buffer, std::uint64_t time, std::uint16_t row,
                                    std::uint32_t context) {
  if (buffer >= tenants_.size()) tenants_.resize(buffer + 1U);
  tenants_[buffer].push_back({time, row, context});
}

void process_numbering::forget_earlier_tenants() {
  for (std::vector<tenant>& each : tenants_)
    if (each.size() > 1) each.erase(each.begin(), each.end() - 1);
}

const process_numbering::tenant* process_numbering::tenant_of(std::size_t buffer,
                                                              std::uint64_t time) const {
  if (buffer >= tenants_.size() || tenants_[buffer].empty()) return nullptr;
  const std::vector<tenant>& all = tenants_[buffer];
  if (all.back().since <= time) return &all.back();
  return &*std::prev(
      std::ranges::upper_bound(all.begin() + 1, all.end(), time, {}, &tenant::since));
}

std::uint32_t process_numbering::context(std::uint32_t own, std::uint64_t time,
                                         context_numbers& numbers) {
  if (own <= trace::own_context_of(trace::max_engines - 1)) {
    const tenant* found = tenant_of(own - trace::own_context_of(0), time);
    return found != nullptr ? found->context : 0;
  }
  const std::size_t block = own >> context_numbers::block_bits;
  if (block >= blocks_.size()) blocks_.resize(block + 1);
  if (blocks_[block] == 0) blocks_[block] = numbers.take_block() + 1;
  return blocks_[block] - 1 + own % (1U << context_numbers::block_bits);
}

bool process_numbering::has_numbers(std::uint16_t id) {
  return numbers_by_id[id][0].is != number_kind::none;
}

bool process_numbering::renumber(char* event, std::size_t size, std::uint16_t row,
                                 context_numbers& numbers) {
  using eventlog::load;
  using eventlog::store;
  for (const auto [is, offset] : numbers_by_id[trace::id_at(event)]) {
    char* const at = event + offset;
    switch (is) {
    case number_kind::none: return true;
    case number_kind::context:
      // A label may be cut short.
      if (offset + 4U > size) return false;
      store<4>(at, context(load<4>(at), trace::time_at(event), numbers));
      if (load<4>(at) == 0) return false;
      break;
    case number_kind::engine: {
      const tenant* found = tenant_of(load<2>(at), trace::time_at(event));
      store<2>(at, found != nullptr ? found->row : row);
      break;
    }
    case number_kind::site:
      if (offset + 4U > size) return false;
      store<4>(at, site(load<4>(at)));
      break;
    case number_kind::lock: store<8>(at, lock(load<8>(at))); break;
    }
  }
  return true;
}

} // namespace tscope::recorder
