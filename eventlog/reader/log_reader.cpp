#include <tscope/eventlog.hpp>

#include "reader/decompression.hpp"
#include "reader/file_source.hpp"
#include "reader/time_order.hpp"

#include <utility>

namespace tscope {

struct log_reader::state {
  std::unique_ptr<eventlog::byte_source> source;
  eventlog::scanner scanner{*source};
  std::optional<eventlog::time_order> sorted;

  explicit state(std::unique_ptr<eventlog::byte_source> opened) : source(std::move(opened)) {}
};

log_reader::log_reader(const std::string& path, order wanted) try {
  auto source = eventlog::decompressed(eventlog::open_file(path));
  if (wanted == order::time) source = eventlog::make_seekable(std::move(source));
  auto opened = std::make_unique<state>(std::move(source));
  if (wanted == order::time)
    opened->sorted.emplace(opened->scanner, eventlog::time_order::limits{},
                           [](const eventlog::event&) {});
  state_ = opened.release();
} catch (const eventlog::read_error& error) {
  throw std::runtime_error(path + ": " + error.what());
}

log_reader::log_reader(log_reader&& other) noexcept
    : state_(std::exchange(other.state_, nullptr)) {}

log_reader& log_reader::operator=(log_reader&& other) noexcept {
  std::swap(state_, other.state_);
  return *this;
}

log_reader::~log_reader() {
  delete state_;
}

std::optional<log_reader::event> log_reader::next() {
  eventlog::event scanned;
  const eventlog::event* found = &scanned;
  if (auto& sorted = state_->sorted)
    found = sorted->next();
  else if (!state_->scanner.next(scanned))
    found = nullptr;
  if (found == nullptr) return std::nullopt;

  const eventlog::event_type* type = state_->scanner.declared().type_for(found->id).schema;
  return event{found->time,
               found->engine != eventlog::no_engine ? std::optional(found->engine) : std::nullopt,
               found->offset,
               found->id,
               type != nullptr ? type->name() : "",
               found->payload()};
}

std::vector<log_reader::field> log_reader::fields(const event& source) const {
  using eventlog::field_type;
  const eventlog::header& declared = state_->scanner.declared();
  std::vector<field> found;
  if (!declared.declares(source.id) || declared.type_for(source.id).schema == nullptr) return found;
  eventlog::for_each_field(
      *declared.type_for(source.id).schema, source.payload, [&](const eventlog::field_value& each) {
        auto& value = found.emplace_back(field{each.declared->name, each.number}).value;
        if (each.declared->type == field_type::i64) {
          value = static_cast<std::int64_t>(each.number);
        } else if (each.declared->type == field_type::status) {
          value = std::uint64_t{
              declared.status_of({.data = source.payload.data(),
                                  .size = static_cast<std::uint16_t>(source.payload.size())})};
        } else if (each.declared->type == field_type::cost_centres) {
          auto& ids = value.emplace<std::vector<std::uint32_t>>();
          for (std::size_t at = 0; at < each.bytes.size(); at += 4)
            ids.push_back(eventlog::load<4>(each.bytes.data() + at));
        } else if (eventlog::width_of(each.declared->type) == 0) {
          value = each.bytes;
        }
      });
  return found;
}

std::vector<log_reader::fault> log_reader::faults() const {
  std::vector<fault> found;
  for (const eventlog::fault& each : state_->scanner.faults())
    found.push_back({each.offset, each.message});
  return found;
}

} // namespace tscope
