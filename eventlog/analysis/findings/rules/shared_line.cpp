// Cache lines that go back and forth between cores.
#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

/// Up to three, the commonest first.
template <class Table, class Name> std::string listed(const Table& counts, Name name_of) {
  samples_by_function names;
  for (const auto& [key, count] : counts) names[name_of(key).substr(0, 120)] += count;
  const auto top = ranked_functions(names, 3);
  std::string text;
  for (const auto& each : top)
    text += (text.empty() ? "" : &each == &top.back() ? " and " : ", ") + each.first;
  return text;
}

std::string data_in_words(const shared_data& data) {
  const std::string lines =
      data.lines.size() == 1 ? "a cache line" : with_commas(data.lines.size()) + " cache lines";
  const char* where = data.storage == storage_kind::stack ? " on a stack" : " on the heap";
  if (data.storage == storage_kind::global) where = data.variables.empty() ? " of global data" : "";
  return lines + where +
         (data.variables.empty() ? "" : ", with " + listed(data.variables, std::identity{}));
}

bool mentions(const shared_data& data, std::initializer_list<std::string_view> parts) {
  std::string names = data.variables.empty() ? "" : commonest(data.variables);
  if (!data.writers.empty())
    names += " " + commonest(data.writers).call + " " + commonest(data.writers).function;
  for (char& letter : names)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return std::ranges::any_of(
      parts, [&](std::string_view each) { return names.find(each) != std::string::npos; });
}

bool is_read_lock(const shared_data& data) {
  return mentions(data, {"rwlock", "shared_mutex", "shared_lock"});
}

bool is_mutex(const shared_data& data) {
  return !is_read_lock(data) && mentions(data, {"mutex", "spin_lock", "spinlock", "lll_lock"});
}

std::string_view remedy_for(const shared_data& data) {
  if (data.is_false())
    return "Give each thread's data a line of its own, as with alignas(64), or keep it in a local "
           "variable until the end.";
  if (mentions(data, {"shared_ptr", "weak_ptr", "_sp_counted", "intrusive_ptr", "::arc", "incref",
                      "decref", "refcount", "refcnt", "ref_count", "ref_shared", "locale"}))
    return "It is a reference count. Pass the object by reference, or give each thread a copy.";
  if (is_read_lock(data))
    return "Even readers write to a lock. Take it once for many reads, or give each thread a copy "
           "of the data.";
  if (is_mutex(data)) return "It is a lock. Take it less often, or split the data that it guards.";
  return "Let each thread keep a value of its own, and combine them at the end, or update it less "
         "often.";
}

void find_shared_lines(findings& found) {
  const run_figures& run = found.run();
  for (const shared_data& data : shared_data_in(run.busy)) {
    if (data.threads.size() < 2 || (found.has("lock") && is_mutex(data))) continue;
    const auto described = [](const sampled_code& code) { return code.described(); };
    samples_by_function threads;
    for (const std::uint32_t each : data.threads)
      ++threads[std::string(run.threads[each].family())];
    samples_by_code readers = data.readers;
    std::erase_if(readers, [&](const auto& each) { return data.writers.contains(each.first); });
    const std::uint64_t time = run.busy.time_of(data.samples);
    found.add(
        ratio(time, found.engines()),
        {.kind = "shared_line",
         .text = fmt::format(
             "{} sharing: {} contend for {}.{}{} {} of the work is at those instructions, though a "
             "repair may gain more or less.",
             data.is_false() ? "False" : "True",
             listed(threads,
                    [&](const std::string& kind) {
                      return threads[kind] == 1 ? run.one_in_words(kind)
                                                : run.several_in_words(threads[kind], kind);
                    }),
             data_in_words(data),
             data.writers.empty() ? ""
                                  : " It is written in " + listed(data.writers, described) + ".",
             readers.empty() ? "" : " It is read in " + listed(readers, described) + ".",
             percentage(std::min(run.share_of_work(time), 1.0))),
         .remedy = std::string(remedy_for(data)),
         .explains = {.work = time}});
  }
}

} // namespace

const rule rules::shared_line{generality::pattern, find_shared_lines};

} // namespace tscope::eventlog
