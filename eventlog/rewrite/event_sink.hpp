// Rewriting is a chain of stages, of which the last writes a log.
#pragma once

#include "format/encoder.hpp"
#include "reader/event.hpp"

#include <string>

namespace tscope::eventlog {

/// The `id` of an event that a stage made up. The output goes by its `kind`.
inline constexpr std::uint16_t id_by_kind = 0xffff;

class event_sink {
public:
  event_sink() = default;
  event_sink(const event_sink&) = delete;
  event_sink& operator=(const event_sink&) = delete;
  virtual ~event_sink() = default;

  virtual void put(const event& each) = 0;

  /// Makes all that this engine has been given come before what follows in the file, which is how
  /// readers settle ties.
  virtual void order_after(std::uint16_t engine) = 0;

  virtual void finish() = 0;

  /// Puts an event of at most a kilobyte.
  template <literal Name, class... Values>
  void make(std::uint16_t engine, std::uint64_t time, const Values&... values) {
    std::array<char, 1100> bytes;
    const char* const payload =
        bytes.data() + (type_of<Name>.is_variable() ? variable_prefix_size : event_prefix_size);
    const auto size =
        static_cast<std::uint16_t>(encode<Name>(bytes.data(), time, values...) - payload);
    put({.time = time,
         .data = payload,
         .size = size,
         .id = id_by_kind,
         .kind = id_of(Name.view()),
         .engine = engine});
  }
};

/// A stage that by itself passes everything on.
class stage : public event_sink {
public:
  explicit stage(event_sink& next) : next_(&next) {}

  void put(const event& each) override { next_->put(each); }
  void order_after(std::uint16_t engine) override { next_->order_after(engine); }
  void finish() override { next_->finish(); }

protected:
  [[nodiscard]] event_sink& next() const { return *next_; }

private:
  event_sink* next_;
};

/// An event with a payload of its own.
class kept_event {
public:
  kept_event() = default;
  explicit kept_event(const event& source) : event_(source), payload_(source.payload()) {}

  [[nodiscard]] event get() const {
    event whole = event_;
    whole.data = payload_.data();
    whole.size = static_cast<std::uint16_t>(payload_.size());
    return whole;
  }

  [[nodiscard]] event at(std::uint64_t time, std::uint16_t engine) const {
    event moved = get();
    moved.time = time;
    moved.engine = engine;
    return moved;
  }

  std::string& payload() { return payload_; }

private:
  event event_;
  std::string payload_;
};

/// Whether the event says something that holds for the rest of the log, wherever it is cut.
constexpr bool is_definition(std::uint16_t kind) {
  switch (kind) {
  case id_of("string"):
  case id_of("site"):
  case id_of("cost_centre"):
  case id_of("info_table"):
  case id_of("perf_name"):
  case id_of("ticky_define"):
  case id_of("heap_profile_begin"):
  case id_of("time_profile_begin"): return true;
  default: return false;
  }
}

/// The same, of the process as a whole.
constexpr bool describes_process(std::uint16_t kind) {
  switch (kind) {
  case id_of("set_create"):
  case id_of("runtime_name"):
  case id_of("arguments"):
  case id_of("environment"):
  case id_of("pid"):
  case id_of("parent_pid"):
  case id_of("wall_clock"):
  case id_of("startup"):
  case id_of("heap_parameters"):
  case id_of("eden_version"):
  case id_of("eden_invocation"):
  case id_of("eden_machine_create"):
  case id_of("format_version"):
  case id_of("clock"):
  case id_of("cpu_offset"):
  case id_of("setting"):
  case id_of("detail_off"):
  case id_of("overview"): return true;
  default: return false;
  }
}

/// Whether the event is one of those that every spark, conjunction or future has. Steals are few,
/// and stay.
constexpr bool is_spark_detail(std::uint16_t kind) {
  return (kind >= id_of("spark_create") && kind <= id_of("spark_overflow")) ||
         kind == id_of("spark_fizzle") || kind == id_of("spark_collect") ||
         (kind >= id_of("conjunction_begin") && kind <= id_of("future_set")) ||
         kind == id_of("future_resume") || kind == id_of("future_end") ||
         (kind >= id_of("spark_site") && kind <= id_of("gate_end"));
}

/// Whether the event gives a level or a running total, which the next of its kind replaces.
constexpr bool is_gauge(std::uint16_t kind) {
  return kind == id_of("spark_counters") || kind == id_of("heap_allocated") ||
         kind == id_of("heap_size") || kind == id_of("heap_live");
}

} // namespace tscope::eventlog
