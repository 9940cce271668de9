#include "common/log_input.hpp"
#include "common/options.hpp"
#include "common/output.hpp"
#include "query/results.hpp"
#include "query/run_tables.hpp"
#include "query/views.hpp"
#include "reader/read_ahead.hpp"
#include "text/name_parts.hpp"

#include <filesystem>
#include <fstream>

namespace {

using namespace tscope::eventlog;
using namespace tscope::tools;

struct request {
  std::string path;
  std::string text;
  std::string database_path;
  query::result_format format = query::result_format::table;
  window_request window;
};

void fill(query::run_tables& tables, log_input& log, const window_request& asked) {
  time_order* events = log.sort_by_index(asked);
  if (events != nullptr) {
    const std::uint64_t end = log.place(asked).to;
    for (const event* each = nullptr; (each = events->next()) != nullptr && each->time < end;)
      tables.preview(*each);
    events->rewind();
  } else {
    events = &log.sort([&](const event& each) { tables.preview(each); });
  }
  tables.start(log.facts(), log.place(asked));
  read_ahead(*events, [&](const event& each) { return tables.add(each); }, [](const event&) {});
  tables.finish();
}

/// SQLite writes only to a file of its own, so the output gets a copy of that.
void write_database(query::database& tables, output& out) {
  std::string path = std::filesystem::temp_directory_path() / "tscope-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0)
    throw std::system_error(errno, std::generic_category(), "cannot create " + path);
  close(descriptor);
  const std::shared_ptr<const char> removal(path.c_str(), unlink);
  query::copy_views(tables, path);
  std::ifstream copy(path, std::ios::binary);
  for (std::string bytes(1U << 20U, '\0');
       copy.read(bytes.data(), std::ssize(bytes)).gcount() != 0;)
    out.write({bytes.data(), static_cast<std::size_t>(copy.gcount())});
  out.commit();
}

exit_status answer(const request& asked) {
  asked.window.check();
  const bool writes_database = !asked.database_path.empty();
  if (writes_database && !asked.text.empty())
    throw usage_error(
        "-o writes the whole database, and takes no query; to keep a result, redirect it");
  if (asked.format != query::result_format::table && asked.text.empty())
    throw usage_error("--format is for the result of a query");
  output out(asked.database_path, {&asked.path, 1});
  log_input log(asked.path, log_input::access::repeated);
  if (!writes_database && asked.text.empty()) {
    log.declared();
    out.write(query::list_of_views());
    out.commit();
    return exit_status::fine;
  }

  query::database tables;
  query::create_views(tables);
  std::optional<std::set<std::string>> wanted;
  try {
    if (!writes_database) wanted = tables.tables_read_by(asked.text);
  } catch (const std::runtime_error& error) {
    throw usage_error(std::string(error.what()) + " (without a query, ts-sql lists the columns)");
  }
  {
    query::run_tables rows(tables, wanted);
    fill(rows, log, asked.window);
  }
  log.hide_progress();
  if (log.facts().has<"folded_durations">() && (!wanted || wanted->contains("scopes_rows")))
    tell("the table of scopes lacks those that were folded; ts-stat --scopes counts them");
  if (writes_database) {
    write_database(tables, out);
    return log.report_faults();
  }
  text_buffer text([&](std::string_view bytes) { out.write(bytes); });
  for (std::string_view rest = asked.text; const query::statement next = tables.prepare(rest);)
    write_results(tables, next, asked.format, text);
  text.flush();
  out.commit();
  return log.report_faults();
}

} // namespace

int main(int argc, char** argv) {
  request asked;
  command line("ts-sql",
               "Answers a question in SQL about a run's threads, waits, holds, scopes and samples.",
               {"ts-sql program.eventlog",
                "ts-sql program.eventlog 'select site, sum(duration_ns) from waits group by 1'",
                "ts-sql -o program.db program.eventlog"});
  line.add_argument("LOG", asked.path, "The log, or - for standard input");
  line.add_optional_argument("QUERY", asked.text,
                             "For SQLite. Without one, the tables and their columns are listed");
  line.add_option("--format", "FORMAT", "table, csv or json", [&](const std::string& name) {
    constexpr std::array<std::string_view, 3> names{"table", "csv", "json"};
    const auto* const found = std::ranges::find(names, lower_case(name));
    if (found == names.end()) throw std::invalid_argument("expected table, csv or json");
    asked.format = static_cast<query::result_format>(found - names.begin());
  });
  line.add_option("-o,--output", "FILE", "Write the tables as a database, for other tools",
                  [&](const std::string& path) { asked.database_path = path; });
  add_window_options(line, asked.window);
  return line.run(argc, argv, [&] { return answer(asked); });
}
