#include "command.hpp"
#include "file_source.hpp"
#include "plain_text.hpp"
#include "time_order.hpp"

#include <system_error>

#include <unistd.h>

namespace {

using namespace tscope::eventlog;
using namespace tscope::tools;

void print(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(STDOUT_FILENO, text.data(), text.size());
    if (written < 0)
      throw std::system_error(errno, std::generic_category(), "cannot write the output");
    text.remove_prefix(static_cast<std::size_t>(written));
  }
}

exit_status dump(const std::string& path) try {
  const auto source = make_seekable(open_file(path));
  scanner log(*source);
  time_order events(log, {}, [](const event&) {});
  tracker state;
  text_buffer out(print);
  plain_text format(log.declared(), state, out);
  while (const event* each = events.next()) {
    format.write(*each);
    state.apply(*each);
  }
  out.flush();
  for (const fault& each : log.faults()) tell(path + ": " + each.message);
  return log.faults().empty() ? exit_status::fine : exit_status::damaged_log;
} catch (const read_error& error) {
  throw read_error(path + ": " + error.what());
}

} // namespace

int main(int argc, char** argv) {
  std::string path;
  command line("ts-dump", "Prints an eventlog, one line per event, in time order.",
               "  ts-dump program.eventlog | less");
  line.add_argument("LOG", path, "The log, or - for standard input");
  return line.run(argc, argv, [&] { return dump(path); });
}
