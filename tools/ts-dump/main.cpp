#include "common/options.hpp"
#include "common/output.hpp"
#include "dump/chrome_trace.hpp"
#include "dump/ghc_text.hpp"
#include "dump/json_lines.hpp"
#include "dump/plain_text.hpp"
#include "reader/read_ahead.hpp"
#include "text/typed_values.hpp"
#include "ts-dump/follow.hpp"

namespace {

using namespace tscope::eventlog;
using namespace tscope::tools;

struct request {
  std::string path;
  std::string output_path;
  std::string format = "text";
  event_filter::conditions wanted;
  window_request window;
  bool follows = false;
};

class dump {
public:
  explicit dump(const request& asked)
      : asked_(&asked), destination_(asked.output_path, {&asked.path, 1}),
        log_(asked.path,
             asked.follows ? log_input::access::once_through : log_input::access::repeated) {}

  exit_status run() {
    if (asked_->follows) wait_for_header(log_);
    event_filter::conditions wanted = asked_->wanted;
    wanted.window = asked_->window.times;
    if (!asked_->follows) {
      // An arrow of the Chrome format may start before the window.
      if (asked_->format != "chrome") events_ = log_.sort_by_index(asked_->window);
      if (events_ == nullptr) events_ = &log_.sort();
      wanted.window = window_ = log_.place(asked_->window);
    }
    tracker state{dialect(log_.declared())};
    const event_filter filter(wanted, log_.declared(), state);
    const auto print = [&](auto&& format) {
      for_each_event([&](const event& each) {
        if (filter.accepts(each)) format.write(each);
        state.apply(each);
      });
    };
    if (asked_->format == "text") {
      print(plain_text(log_.declared(), state, out_));
    } else if (asked_->format == "json") {
      print(json_lines(log_.declared(), state, out_));
    } else if (asked_->format == "ghc") {
      ghc_text format(log_.declared(), out_);
      format.write_header();
      if (filter.needs_state()) {
        print(format);
      } else {
        for_each_event([&](const event& each) {
          if (filter.accepts(each)) format.write(each);
        });
      }
      format.write_end();
    } else {
      chrome_trace format(log_.facts(), state, filter, out_);
      for_each_event([&](const event& each) { format.write(each); });
      format.write_end();
    }
    out_.flush();
    destination_.commit();
    return log_.report_faults();
  }

private:
  template <class Use> void for_each_event(Use use) {
    if (asked_->follows) {
      log_.hide_progress();
      log_.before_each_read([this] { out_.flush(); });
      follow(log_, asked_->path, use);
      return;
    }
    if (destination_.is_terminal()) log_.hide_progress();
    read_ahead(*events_, [&, end = window_.to](const event& each) {
      use(each);
      return each.time < end;
    });
  }

  const request* asked_;
  output destination_;
  log_input log_;
  time_order* events_ = nullptr;
  time_window window_;
  text_buffer out_{[this](std::string_view text) { destination_.write(text); }};
};

std::string parse_format(const std::string& text) {
  for (const char* known : {"text", "ghc", "json", "chrome"})
    if (is_word(text, known)) return known;
  throw std::invalid_argument("expected text, ghc, json or chrome");
}

/// Names of events, where a last * stands for any ending.
void add_kinds(number_set& kinds, const std::string& list) {
  if (!typed_text(list).find_item()) throw std::invalid_argument("expected names of events");
  for (typed_text typed(list); typed.find_item();) {
    const std::string name(typed.take_word());
    const bool is_prefix = name.ends_with('*');
    const std::string_view start =
        std::string_view(name).substr(0, name.size() - (is_prefix ? 1 : 0));
    const std::size_t before = kinds.ranges.size();
    if (is_word(name, "unknown")) kinds.ranges.emplace_back(unknown_kind, unknown_kind);
    for (const auto table : schema::all)
      for (const event_type& type : table)
        if (is_word(start, is_prefix ? type.name().substr(0, start.size()) : type.name()))
          kinds.ranges.emplace_back(type.id(), type.id());
    if (kinds.ranges.size() == before)
      throw std::invalid_argument(
          "no event is named " + name +
          "; use the names that the text format shows, such as message or gc_*");
  }
}

} // namespace

int main(int argc, char** argv) {
  request asked;
  command line("ts-dump", "Prints an eventlog, one line per event, in time order.",
               {"ts-dump program.eventlog | less",
                "ts-dump --from 1.5s --to 1.6s --engine 0 program.eventlog",
                "ts-dump --event message,marker --grep 'retry [0-9]+' program.eventlog.zst",
                "ts-dump --format chrome -o trace.json program.eventlog"});
  line.add_argument("LOG", asked.path, "The log, or - for standard input");
  add_output_option(line, asked.output_path);
  line.add_option("--format", "FORMAT", "text (the default), ghc, json or chrome",
                  [&](const std::string& text) { asked.format = parse_format(text); });
  add_window_options(line, asked.window);
  add_numbers_option(line, "--engine", "Only these engines, such as 0,2-5", asked.wanted.engines);
  add_numbers_option(line, "--context", "Only events about or inside these contexts",
                     asked.wanted.contexts);
  line.add_option("--event", "NAMES", "Only these kinds of event, such as message,gc_*",
                  [&](const std::string& list) { add_kinds(asked.wanted.kinds, list); });
  line.add_option("--grep", "PATTERN", "Only events with text or a name that matches",
                  [&](const std::string& pattern) { asked.wanted.pattern.emplace(pattern); });
  line.add_flag("--follow", asked.follows, "Print a growing log or a FIFO, in file order");
  return line.run(argc, argv, [&] {
    asked.window.check();
    if (asked.follows && asked.format == "chrome")
      throw usage_error("the chrome format needs time order, which --follow cannot give");
    if (asked.follows && asked.window.times.counts_back())
      throw usage_error("a log that is followed has no end to count back from");
    if (asked.follows && asked.window.has_markers())
      throw usage_error("markers need time order, which --follow cannot give");
    return dump(asked).run();
  });
}
