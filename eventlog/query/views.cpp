#include "query/views.hpp"

#include "text/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tscope::eventlog::query {
namespace {

struct view_column {
  std::string name;
  std::string value;
};

struct view {
  std::string_view name;
  std::string_view rows;
  /// Those of the table NAME_rows, in the order in which `run_tables` fills them.
  std::string_view stored;
  std::vector<view_column> columns;
};

view_column number(const std::string& name) {
  return {name, "r." + name};
}

view_column found(const std::string& name, std::string_view column, std::string_view table,
                  std::string_view id) {
  return {name, fmt::format("(SELECT {} FROM {} WHERE id = {})", column, table, id)};
}

view_column text(const std::string& name) {
  return found(name, "text", "texts", "r." + name);
}

view_column name_of_thread(const std::string& name, std::string_view id) {
  return found(name, "text", "texts",
               fmt::format("(SELECT name FROM threads_rows WHERE id = {})", id));
}

view_column of_site(const std::string& name, std::string_view part,
                    std::string_view id = "r.site") {
  return found(name, "text", "texts",
               fmt::format("(SELECT {} FROM site_names WHERE id = {})", part, id));
}

std::vector<view> all_views() {
  // Where contexts are the threads, those have no engine here.
  const std::string on_engine =
      "coalesce((SELECT id FROM threads_rows WHERE context = r.context), (SELECT id FROM "
      "threads_rows "
      "WHERE engine = r.engine AND start_ns <= r.start_ns ORDER BY start_ns DESC LIMIT 1))";
  const view_column thread = name_of_thread("thread", on_engine);
  const view_column thread_id{"thread_id", on_engine};
  const view_column start = number("start_ns");
  const view_column duration = number("duration_ns");
  const view_column reason =
      found("reason", "text", "texts", "(SELECT name FROM reason_names WHERE id = r.reason)");
  const view_column evidence{
      "evidence",
      "CASE r.evidence WHEN 0 THEN 'hook' WHEN 1 THEN 'kernel' WHEN 2 THEN 'inferred' END"};
  const view_column file = of_site("file", "file");
  const view_column line = found("line", "line", "site_names", "r.site");
  const std::string address = "CASE WHEN r.lock NOT NULL THEN printf('0x%x', r.lock) END";
  // clang-format off
  return {
    {"threads", "Each thread, with the kernel's account of it",
     "id INTEGER PRIMARY KEY, name, kind, pid, tid, engine, context, start_ns, duration_ns, cpu_ns, kernel_ns, runnable_ns, blocked_ns",
     {number("id"), text("name"), text("kind"), number("pid"), number("tid"), start, duration, number("cpu_ns"),
      number("kernel_ns"), number("runnable_ns"), number("blocked_ns")}},
    {"slices", "Each engine's time, cut where its state changes",
     "engine, context, start_ns, duration_ns, state, reason, site, evidence",
     {thread, thread_id, number("engine"), number("context"), start, duration, text("state"), reason,
      of_site("site", "title"), evidence}},
    {"waits", "Each wait. Where the log has only a sum, count is more than 1",
     "thread, start_ns, duration_ns, count, reason, site, lock, waker, held_at, evidence, idle",
     {name_of_thread("thread", "r.thread"), {"thread_id", "r.thread"}, start, duration, number("count"), reason,
      of_site("site", "title"), file, line,
      {"lock", "coalesce(" + address + ", " + of_site("", "lock").value + ")"},
      name_of_thread("waker", "r.waker"), {"waker_id", "r.waker"}, of_site("held_at", "title", "r.held_at"), evidence,
      number("idle")}},
    {"holds", "Each hold of a lock that threads have waited for, or a sum of short ones",
     "thread, start_ns, duration_ns, count, site, lock, shared",
     {name_of_thread("thread", "r.thread"), {"thread_id", "r.thread"}, start, duration, number("count"),
      of_site("site", "title"), file, line, {"lock", address}, number("shared")}},
    {"scopes", "Each scope, in parts if it moved between engines",
     "engine, context, start_ns, duration_ns, site, depth",
     {thread, thread_id, number("engine"), number("context"), start, duration, of_site("name", "title"), file, line,
      number("depth")}},
    {"samples", "Each sample, with the innermost function that is the program's own",
     "id INTEGER PRIMARY KEY, engine, context, start_ns, duration_ns, function, spinning, contended, in_kernel",
     {number("id"), thread, thread_id, number("engine"), start, duration, text("function"), number("spinning"),
      number("contended"), number("in_kernel")}},
    {"frames", "The stack of each sample, from depth 0 outwards",
     "sample, depth, function, module, file, line",
     {number("sample"), number("depth"), text("function"), text("module"), text("file"), number("line")}},
    {"messages", "Each message and marker",
     "engine, context, start_ns, kind, text",
     {thread, thread_id, number("engine"), start, text("kind"), text("text")}},
    {"counters", "Each reading of a counter, the heap or the pool of sparks",
     "name, start_ns, value",
     {text("name"), start, number("value")}}};
  // clang-format on
}

} // namespace

void create_views(database& into) {
  into.execute("CREATE TABLE texts (id INTEGER PRIMARY KEY, text);"
               "CREATE TABLE reason_names (id INTEGER PRIMARY KEY, name);"
               "CREATE TABLE site_names (id INTEGER PRIMARY KEY, title, file, line, lock)");
  for (const view& each : all_views()) {
    std::vector<std::string> columns;
    columns.reserve(each.columns.size());
    for (const auto& [name, value] : each.columns)
      columns.push_back(fmt::format("{} AS \"{}\"", value, name));
    into.execute(
        fmt::format("CREATE TABLE {0}_rows ({1}); CREATE VIEW {0} AS SELECT {2} FROM {0}_rows r",
                    each.name, each.stored, fmt::join(columns, ", ")));
  }
  into.execute("CREATE INDEX by_context ON threads_rows (context);"
               "CREATE INDEX by_engine ON threads_rows (engine, start_ns)");
}

std::string list_of_views() {
  std::string text;
  for (const view& each : all_views()) {
    std::string names;
    for (const view_column& column : each.columns)
      names += (names.empty() ? "" : ", ") + column.name;
    const std::string indent(10, ' ');
    text += fmt::format("{:<10}{}\n", each.name, each.rows) + wrapped(indent, names, indent);
  }
  return text;
}

void copy_views(database& from, const std::string& path) {
  const std::unique_ptr<char, decltype(&sqlite3_free)> attaching(
      sqlite3_mprintf("ATTACH %Q AS copy", path.c_str()), &sqlite3_free);
  from.execute(attaching.get());
  from.execute("PRAGMA copy.journal_mode = OFF; PRAGMA copy.synchronous = OFF");
  for (const view& each : all_views())
    from.execute(fmt::format("CREATE TABLE copy.{0} AS SELECT * FROM main.{0}", each.name));
  from.execute("DETACH copy");
}

} // namespace tscope::eventlog::query
