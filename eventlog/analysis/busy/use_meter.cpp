#include "analysis/busy/use_meter.hpp"

#include "text/file_name.hpp"
#include "text/library_code.hpp"
#include "timeline/cpu/curve.hpp"

namespace tscope::eventlog {
namespace {

constexpr std::size_t most_entries = 100'000;

/// Programs wrap the pause or the yield in a function, and it is its caller that has the loop.
std::optional<std::uint32_t> centre_of_spin(const event& sample, const cost_centre_table& centres) {
  std::optional<std::uint32_t> found;
  for_each_centre(sample, [&](std::uint32_t id) {
    const std::string name = lower_case(without_template_arguments(centres.at(id).label));
    const bool is_wrapper =
        std::ranges::any_of(std::array{"relax", "pause", "yield", "backoff", "spin_loop"},
                            [&](const char* ending) { return name.ends_with(ending); });
    if (!found && centres.is_own(id) && !is_wrapper) found = id;
  });
  return found ? found : centres.own_centre_in(sample);
}

bool takes_a_lock(const event& sample, const cost_centre_table& centres) {
  constexpr unsigned deepest = 6;
  unsigned depth = 0;
  bool is_so = false;
  for_each_centre(sample, [&](std::uint32_t id) {
    if (depth++ >= deepest) return;
    const std::string name = lower_case(without_template_arguments(centres.at(id).label));
    is_so = is_so || (has_any_part(name, {"lock", "mutex"}) &&
                      !has_any_part(name, {"block", "clock", "lockfree", "lock_free"}));
  });
  return is_so;
}

sampled_code code_of(const event& sample, const cost_centre_table& centres, bool spins) {
  const std::optional<std::uint32_t> own =
      spins ? centre_of_spin(sample, centres) : centres.own_centre_in(sample);
  if (!own) return {};
  const cost_centre& centre = centres.at(*own);
  sampled_code code{without_template_arguments(centre.label),
                    std::string(file_name_of(centre.file)), centre.line, centre.module, ""};
  code.path = centre.file;
  bool has_reached_own = false;
  // Inside C++'s library, the C library's function says most.
  for_each_centre(sample, [&](std::uint32_t id) {
    has_reached_own = has_reached_own || id == *own;
    const cost_centre& each = centres.at(id);
    const bool is_of_libc = each.module.starts_with("libc.so");
    if (has_reached_own || (code.calls_libc && !is_of_libc)) return;
    if (code.innermost.empty()) code.innermost = without_template_arguments(each.label);
    code.call = without_template_arguments(each.label);
    code.calls_libc = is_of_libc;
  });
  return code;
}

/// The hooks see the waits of the others, whose lines are the program's own.
bool hides_its_lock(const sampled_code& code) {
  return code.calls_libc &&
         !starts_with_any(code.call, {"pthread_", "__pthread_", "sem_", "mtx_", "cnd_", "thrd_",
                                      "syscall", "mem", "__mem", "str", "__str", "["});
}

} // namespace

use_meter::use_meter(time_window window, std::size_t slices, std::uint64_t interval)
    : window_(window) {
  figures_.interval = interval;
  figures_.spins.by_slice.resize(slices);
}

template <class Table>
Table::mapped_type* use_meter::entry(Table& table, const Table::key_type& key) {
  if (const auto known = table.find(key); known != table.end()) return &known->second;
  return entries_++ < most_entries ? &table[key] : nullptr;
}

void use_meter::on(const graph::spun& spin) {
  spin_figures& spins = figures_.spins;
  spins.sampled[{spin.of->thread, spin.of->engine}] += spin.cpu_time;
  const std::uint64_t width = (window_.to - window_.from) / spins.by_slice.size() + 1;
  for (std::uint64_t from = spin.during.from; from < spin.during.to;) {
    const std::uint64_t slice = (from - window_.from) / width;
    const std::uint64_t to = std::min(spin.during.to, window_.from + (slice + 1) * width);
    spins.by_slice.at(slice) += whole_number(static_cast<double>(spin.cpu_time) *
                                             ratio(to - from, spin.during.to - spin.during.from));
    from = to;
  }
}

void use_meter::add_contention(const sample_marks& marks, sampled_code code, std::uint32_t thread) {
  if (hides_its_lock(code)) {
    hidden_lock* const lock = entry(figures_.hidden_locks, code.call);
    if (lock == nullptr) return;
    ++(marks.use == sample_use::futex ? lock->in_kernel : lock->on_cpu);
    lock->threads.insert(thread);
    if (std::uint64_t* const count = entry(lock->callers, code)) ++*count;
  } else if (is_access(marks.use)) {
    const line_access key{marks.place / line_size,
                          thread,
                          static_cast<std::uint8_t>(marks.place % line_size),
                          marks.size,
                          marks.use,
                          marks.storage,
                          marks.variable,
                          std::move(code)};
    if (std::uint64_t* const count = entry(figures_.accesses, key)) ++*count;
  }
}

void use_meter::add(const event& sample, const sample_marks& marks,
                    const cost_centre_table& centres, const graph::context& doer,
                    const graph::occupancy& cpus) {
  const auto count = [this](auto& table, const auto& key, std::uint64_t more = 1) {
    if (std::uint64_t* const sum = entry(table, key)) *sum += more;
  };
  ++figures_.samples;
  const bool spins = is_spinning(marks.use) || !doer.is_active();
  const sampled_code code = code_of(sample, centres, spins);
  if (spins) {
    if (code.function != "<tracer>") count(figures_.spins.loops, code);
    if (is_spinning(marks.use)) ++figures_.spins.ways[marks.use];
    if (takes_a_lock(sample, centres)) ++figures_.spins.for_locks;
    return;
  }
  if (const int spinners = cpus.spinning(); spinners > 0)
    count(figures_.spins.meanwhile, code.function, static_cast<std::uint64_t>(spinners));
  if (marks.is_in_kernel && (marks.use != sample_use::futex || !hides_its_lock(code)))
    count(figures_.in_kernel[marks.use], code.function);
  if ((is_access(marks.use) && cpus.runs_several()) || marks.use == sample_use::futex)
    add_contention(marks, code, doer.thread);
  if (stream_figures* const stream =
          marks.use == sample_use::stream ? entry(figures_.streams, code.function) : nullptr) {
    ++stream->samples;
    stream->threads.insert(doer.thread);
    if (entries_ < most_entries && stream->regions.insert(marks.place).second) ++entries_;
  }
}

} // namespace tscope::eventlog
