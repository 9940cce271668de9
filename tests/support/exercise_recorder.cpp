#include "reader/time_order.hpp"
#include "recorder/flight/ring_log.hpp"
#include "tests/support/exercise.hpp"
#include "tests/support/log_builder.hpp"
#include "tests/support/log_of_facts.hpp"
#include "trace/fold/folder.hpp"
#include "trace/fold/own_events.hpp"

namespace tscope::testing {
namespace {

void keep_promise(bool is_kept, const std::string& what) {
  if (!is_kept) throw std::logic_error(what);
}

/// Each engine's events of the kinds that we write, framed as in its buffer, after a grain.
std::map<std::uint16_t, std::string> buffers_from(std::string_view bytes) {
  eventlog::memory_source source(bytes);
  eventlog::scanner log(source);
  eventlog::time_order events(log, {}, [](const eventlog::event&) {});
  std::map<std::uint16_t, std::string> buffers;
  while (const eventlog::event* each = events.next()) {
    const auto types = eventlog::own_declarations();
    const auto own = std::ranges::find(types, each->kind, &eventlog::declaration::id);
    if (own == types.end() || each->engine >= 4) continue;
    const bool is_variable = own->payload_size == eventlog::variable_size;
    if (!is_variable && own->payload_size != each->size) continue;
    std::string& buffer = buffers[each->engine];
    if (buffer.empty())
      buffer = be(2, eventlog::id_of("grain")) + be(8, each->time) + be(8, 100'000) + be(8, 0);
    buffer += be(2, each->kind) + be(8, each->time) + (is_variable ? be(2, each->size) : "");
    buffer += each->payload();
  }
  return buffers;
}

void check_framing(const char* event, const char* end) {
  while (event < end) event += trace::size_at(event);
  keep_promise(event == end, "folding writes whole events");
}

void fold(std::string_view bytes) {
  static std::vector<char> room(2 * trace::folder::least_room);
  for (const auto& [engine, buffer] : buffers_from(bytes)) {
    const auto folder = std::make_unique<trace::folder>(engine, trace::mark{});
    for (std::string_view rest = buffer; !rest.empty();)
      check_framing(room.data(), folder->take(rest, room.data(), room.data() + room.size()));
    check_framing(room.data(), folder->flush(room.data()));
  }
}

void mend_as_rings(std::string_view bytes) {
  std::string mended;
  recorder::mend_rings(bytes, {.from = bytes.size() % 2 * bytes.size() * 100},
                       [&](std::string_view more) { mended += more; });
  eventlog::memory_source source(mended);
  eventlog::scanner log(source);
  const eventlog::time_order events(log, {}, [](const eventlog::event&) {});
  keep_promise(log.fault_count() == 0, "a snapshot is a whole log");
}

/// Four processes of four threads, so that facts meet.
recorder::fact fact_from(std::uint64_t time, unsigned who, unsigned kind, unsigned detail) {
  using namespace recorder;
  const auto thread_in = [](unsigned bits) { return static_cast<pid_t>(4 + bits % 16); };
  const auto process_in = [&](unsigned bits) { return thread_in(bits) / 4 * 4; };
  const auto state = static_cast<thread_state>(1 + detail % 3);
  fact made{time, process_in(who), thread_in(who), switched{state}};
  kernel::thread_account account;
  account.cpu = time / (1 + detail);
  switch (kind % 18) {
  case 0:
  case 1: made.what = began{process_in(detail), thread_in(detail), state}; break;
  case 2: made.what = seen_waiting{static_cast<wait_kind>(detail % 11)}; break;
  case 3: made.what = followed{detail % 2 != 0}; break;
  case 4: made.what = began_waiting{}; break;
  case 5: made.what = waited{process_in(detail), {.cpu = account.cpu}}; break;
  case 6: made.what = ended{}; break;
  case 7: made.what = account_read{account}; break;
  case 8: made.what = process_read{account.cpu}; break;
  case 9: made.what = pipes_read{{{detail / 2 % 2, detail % 2 != 0}}}; break;
  case 10: made.what = round_ended{}; break;
  case 11: made.what = about_to_exit{}; break;
  case 12: made = {time, made.process, made.process, renamed{renamed::source::exec, "a"}}; break;
  case 13: made.what = spun{detail % 2 == 0 ? std::optional(0U) : std::nullopt}; break;
  default: break;
  }
  return made;
}

void infer(std::string_view bytes) {
  recorder::facts all{{0, 0, 0, recorder::followed{bytes.size() % 2 == 0}}};
  std::uint64_t time = 0;
  for (; bytes.size() >= 4; bytes.remove_prefix(4)) {
    const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(bytes[at]); };
    time += std::uint64_t{1} << byte(0) % 24U;
    all.push_back(fact_from(time, byte(1), byte(2), byte(3)));
  }
  const std::string fault = first_violation_in(log_of(std::move(all), time + 1));
  keep_promise(fault.empty(), "any facts give a valid log, but " + fault);
}

/// A program may write anything in its buffer.
void take_as_hooks(std::string_view bytes) {
  using namespace recorder;
  const auto process = std::make_shared<hooked_process>();
  facts all{{0, 0, 0, followed{true}}};
  for (const auto& [engine, buffer] : buffers_from(bytes)) {
    const pid_t thread = 4 + engine;
    all.push_back({1, 4, thread, attached{engine + 1U, process, engine, engine % 2 == 0}});
    all.push_back({std::uint64_t{1} << 40U, 4, thread, logged{engine + 1U, buffer}});
  }
  const std::string log = log_of(std::move(all), std::uint64_t{1} << 40U);
  eventlog::memory_source source(log);
  eventlog::scanner whole(source);
  const eventlog::time_order events(whole, {}, [](const eventlog::event&) {});
  keep_promise(whole.fault_count() == 0, "any events of hooks give a whole log");
}

} // namespace

std::string exercise_recorder(std::string_view bytes) try {
  infer(bytes);
  take_as_hooks(bytes);
  fold(bytes);
  mend_as_rings(bytes);
  return {};
} catch (const std::runtime_error&) {
  return {};
} catch (const std::logic_error& broken) {
  return broken.what();
}

} // namespace tscope::testing
