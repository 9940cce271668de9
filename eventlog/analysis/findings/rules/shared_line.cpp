// Cache lines that go back and forth between cores.
#include "analysis/findings/finding.hpp"
#include "text/name_parts.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

/// Up to three, the commonest first.
template <class Table, class Name> std::string listed(const Table& counts, Name name_of) {
  samples_by_function names;
  for (const auto& [key, count] : counts) names[name_of(key)] += count;
  const auto top = ranked_functions(names, 3);
  std::string text;
  for (const auto& each : top) {
    if (!text.empty()) text += &each == &top.back() ? " and " : ", ";
    text += each.first;
  }
  return text;
}

/// Such as "add (sum.c:3 and 5) and main (sum.c:20)".
std::string code_in_words(const samples_by_code& places) {
  std::map<std::pair<std::string, std::string>, samples_by_function> lines;
  for (const auto& [code, count] : places)
    if (code.line != 0) lines[{code.function, code.file}][std::to_string(code.line)] += count;
  return listed(places, [&](const sampled_code& code) {
    const auto its = lines.find({code.function, code.file});
    return code.function.substr(0, 80) +
           (its != lines.end()
                ? fmt::format(" ({}:{})", code.file, listed(its->second, std::identity{}))
                : "");
  });
}

std::string data_in_words(const shared_data& data) {
  const std::string lines =
      data.lines.size() == 1 ? "a cache line" : with_commas(data.lines.size()) + " cache lines";
  const char* where = data.storage == storage_kind::stack ? " on a stack" : " on the heap";
  if (data.storage == storage_kind::global) where = data.variables.empty() ? " of global data" : "";
  if (!data.variables.empty())
    return lines + where + ", with " + listed(data.variables, std::identity{});
  const std::string call = data.writers.empty() ? "" : commonest(data.writers).call;
  return lines + where + (call.empty() ? "" : ", through " + call.substr(0, 80));
}

bool mentions(const shared_data& data, std::initializer_list<std::string_view> parts) {
  std::string names = data.variables.empty() ? "" : commonest(data.variables);
  if (!data.writers.empty()) {
    const sampled_code& writer = commonest(data.writers);
    names += " " + writer.function + " " + writer.call + " " + writer.innermost;
  }
  return has_any_part(lower_case(names), parts);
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

/// One of them often suffers more, and then runs on alone, which is no serial code.
std::set<std::uint32_t> threads_only_at(const shared_data& data, const run_figures& run) {
  std::set<std::uint32_t> threads = data.threads;
  std::erase_if(threads, [&](std::uint32_t each) {
    const samples_by_function& all = run.threads[each].samples;
    const auto there = all.find(data.function);
    return there == all.end() || ratio(there->second, count_of(all)) < threshold::sole_caller;
  });
  return threads;
}

void find_shared_lines(findings& found) {
  const run_figures& run = found.run();
  for (const shared_data& data : shared_data_in(run.busy)) {
    if (data.threads.size() < 2 || (found.has("lock") && is_mutex(data))) continue;
    samples_by_function threads;
    for (const std::uint32_t each : data.threads)
      ++threads[std::string(run.threads[each].family())];
    samples_by_code readers = data.readers;
    std::erase_if(readers, [&](const auto& reader) {
      return std::ranges::any_of(data.writers, [&](const auto& writer) {
        return writer.first.described() == reader.first.described();
      });
    });
    const std::uint64_t time = run.busy.time_of(data.samples);
    const sampled_code writer = data.writers.empty() ? sampled_code() : commonest(data.writers);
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
             data.writers.empty() ? "" : " It is written in " + code_in_words(data.writers) + ".",
             readers.empty() ? "" : " It is read in " + code_in_words(readers) + ".",
             percentage(std::min(run.share_of_work(time), 1.0))),
         .remedy = std::string(remedy_for(data)),
         .code = {writer.described(), writer.function, writer.path, writer.line},
         .explains = {.threads = threads_only_at(data, run), .work = time}});
  }
}

} // namespace

const rule rules::shared_line{generality::pattern, find_shared_lines};

} // namespace tscope::eventlog
