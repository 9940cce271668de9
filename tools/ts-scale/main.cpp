#include "analysis/summary/comparison_output.hpp"
#include "analysis/summary/labelled.hpp"
#include "analysis/summary/sweep_output.hpp"
#include "common/options.hpp"
#include "common/output.hpp"
#include "common/own_cpus.hpp"
#include "text/typed_values.hpp"
#include "ts-scale/experiment.hpp"

#include <sys/ioctl.h>

namespace {

using namespace tscope::eventlog;
using namespace tscope::tools;

namespace fs = std::filesystem;

/// Each thread needs a row of the log, of which there are 512, and a pool has helpers.
constexpr unsigned most_cores = 256;

struct request {
  std::string program;
  experiment plan;
  /// By the number of cores.
  std::map<unsigned, double> least_speedups;
  std::optional<std::string> against;
  bool json = false;
};

void add_least_speedup(request& asked, const std::string& text) {
  const std::size_t equals = text.find('=');
  const std::uint64_t cores = parse_number(text.substr(0, equals)).value_or(0);
  const double speedup = equals != std::string::npos
                             ? parse_decimal(text.substr(equals + 1), "x \u00d7").value_or(0)
                             : 0;
  if (cores < 2 || cores > most_cores || speedup <= 0)
    throw std::invalid_argument("expected from 2 to 256 cores and a speedup, such as 16=8");
  asked.least_speedups[static_cast<unsigned>(cores)] = speedup;
}

/// Those that were asked for, or the earlier sweep's, or the usual ones. Growth is learnt from one
/// core and the most that the machine has.
void choose_counts(request& asked, const std::optional<sweep>& earlier) {
  constexpr unsigned usually_most = 64;
  std::set<unsigned>& counts = asked.plan.counts;
  const unsigned cpus = std::min(usable_cpus(), most_cores);
  if (counts.empty() && earlier)
    for (const sweep_point& each : earlier->points) counts.insert(each.cores());
  if (counts.empty()) {
    for (unsigned each = 2; each <= std::max(usually_most, cpus); each *= 2) counts.insert(each);
    counts.insert(cpus);
  }
  for (const auto& [cores, speedup] : asked.least_speedups) counts.insert(cores);
  counts.insert({1, std::min(cpus, *counts.rbegin())});
  if (earlier && std::ranges::none_of(counts, [&](unsigned each) {
        return each > 1 && earlier->at(each) != nullptr;
      }))
    throw usage_error(*asked.against + " has none of these counts of cores");
}

sweep_runs run_program(request& asked, const std::optional<sweep>& earlier) {
  experiment& plan = asked.plan;
  if (plan.folder.empty()) plan.folder = fs::path(asked.program).filename().string() + ".sweep";
  if (std::error_code error; asked.against && fs::equivalent(plan.folder, *asked.against, error))
    throw usage_error("this sweep would replace " + *asked.against +
                      ", so give it another folder with -o");
  if (access(plan.input.c_str(), R_OK) != 0)
    throw std::system_error(errno, std::generic_category(), plan.input);
  if (!fs::is_regular_file(plan.input) && !fs::is_character_file(plan.input))
    throw usage_error("--input " + plan.input + " must be a file, since each run reads it anew");
  choose_counts(asked, earlier);
  sweep_runs runs = carry_out(plan);
  if (int unread = 0; plan.input == "/dev/null" && isatty(STDIN_FILENO) == 0 &&
                      ioctl(STDIN_FILENO, FIONREAD, &unread) == 0 && unread > 0)
    tell("the program had no input, since ours could be read only once; give it --input FILE");
  return runs;
}

sweep_runs read_again(request& asked) {
  const experiment& plan = asked.plan;
  if (plan.command.size() > 1 || plan.runs || !plan.folder.empty() || !plan.prepare.empty() ||
      plan.input != "/dev/null")
    throw usage_error(
        asked.program +
        " is a folder, so nothing is run, and only --cores, --json and the checks apply");
  asked.plan.folder = asked.program;
  sweep_runs runs = read_runs(asked.program);
  for (const auto& [cores, speedup] : asked.least_speedups) asked.plan.counts.insert(cores);
  for (const unsigned each : plan.counts)
    if (!runs.contains(each))
      throw usage_error(fmt::format("{} has no run for {} cores", asked.program, each));
  return runs;
}

std::string text_for(const sweep& now, const std::optional<sweep_comparison>& both,
                     std::span<const check> checks, const fs::path& folder) {
  std::string text = text_of(now) + (both ? "\n" + comparison_of(*both) : "") + "\n";
  for (const check& each : checks)
    text += labelled(each.has_passed ? "Passed" : "Failed", each.text);
  return text + labelled("More", "ts-view " +
                                     shell_word((folder.string().starts_with('-') ? "./" : "") +
                                                folder.string()) +
                                     " draws this, and leads to each run.");
}

exit_status scale(request& asked) {
  if (asked.program.empty()) throw usage_error("PROGRAM is required");
  std::optional<unsigned> focus;
  if (!asked.plan.counts.empty()) focus = *asked.plan.counts.rbegin();
  if (!asked.least_speedups.empty()) focus = asked.least_speedups.rbegin()->first;
  std::optional<sweep> earlier;
  if (asked.against) earlier = sweep_of(read_runs(*asked.against), focus);
  // A program on the PATH may share its name with a folder here.
  const bool is_folder = is_sweep(asked.program) || (asked.program.find('/') != std::string::npos &&
                                                     fs::is_directory(asked.program));
  const sweep now = sweep_of(is_folder ? read_again(asked) : run_program(asked, earlier), focus);

  std::vector<check> checks;
  checks.reserve(asked.least_speedups.size() + 1);
  for (const auto& [cores, speedup] : asked.least_speedups)
    checks.push_back(check_at_least(now, cores, speedup));
  std::optional<sweep_comparison> both;
  if (earlier) checks.push_back(both.emplace(compare_sweeps(*earlier, now)).verdict);

  output out("", {});
  text_buffer text([&](std::string_view bytes) { out.write(bytes); });
  if (json_writer json(text); asked.json) {
    json.object([&] {
      write_sweep(json, now);
      json("folder", asked.plan.folder.string()).key("against");
      both ? json.object([&] { write_comparison(json, *both); }) : json.value(nullptr);
      json.key("checks").objects(checks, [&](const check& each) {
        json("kind", each.kind)("cores", each.cores)("has_passed", each.has_passed)("text",
                                                                                    each.text);
      });
    });
    text << '\n';
  } else {
    text << text_for(now, both, checks, asked.plan.folder);
  }
  text.flush();
  out.commit();
  std::erase_if(checks, [](const check& each) { return each.has_passed; });
  if (asked.json)
    for (const check& each : checks) tell("a check failed. " + each.text);
  return checks.empty() ? exit_status::fine : exit_status::failed_check;
}

} // namespace

int main(int argc, char** argv) {
  request asked;
  experiment& plan = asked.plan;
  command line(
      "ts-scale", "Runs a program several times, to say how it scales and where each core goes.",
      {"ts-scale -- xz -1 -T0 -kc big.tar", "ts-scale --cores 4,16,48 -- ./solve --threads {cores}",
       "ts-scale --prepare 'make clean' -- make -j{cores}", "ts-scale --at-least 16=8 -- ./solve",
       "ts-scale -o new.sweep --against old.sweep -- ./solve", "ts-scale --json solve.sweep"});
  line.add_optional_argument("PROGRAM", asked.program,
                             "The program and its arguments, where {cores} is the count. Or the "
                             "folder of a sweep, to read it again");
  line.add_option(
      "--cores", "LIST",
      "The numbers of cores, such as 4,12,48 or 2-8. Losses and repairs are for the largest",
      [&](const std::string& list) { add_core_counts(plan.counts, list, most_cores); });
  line.add_option("--runs", "N", "Run it this many times for each count",
                  [&](const std::string& text) {
                    const std::uint64_t runs = parse_number(text).value_or(0);
                    if (runs == 0 || runs > 1000)
                      throw std::invalid_argument("expected a number from 1 to 1000");
                    plan.runs = static_cast<unsigned>(runs);
                  });
  line.add_option("--prepare", "COMMAND", "Have the shell run this before each run",
                  [&](const std::string& text) { plan.prepare = text; });
  line.add_option("--input", "FILE", "The program's standard input, which is otherwise empty",
                  [&](const std::string& path) { plan.input = path; });
  line.add_option("-o,--output", "FOLDER", "Where the logs go, in place of PROGRAM.sweep",
                  [&](const std::string& path) { plan.folder = path; });
  line.add_option("--at-least", "CORES=SPEEDUP",
                  "Exit with status 4 if less is expected on that many cores",
                  [&](const std::string& text) { add_least_speedup(asked, text); });
  line.add_option("--against", "FOLDER",
                  "Say what changed since that sweep, and exit with status 4 if it scales worse",
                  [&](const std::string& path) { asked.against = path; });
  line.add_flag("--json", asked.json, "Print everything, as one JSON object");
  const int program_at = line.index_of_program(argc, argv);
  plan.command.assign(argv + std::min(program_at, argc), argv + argc);
  return line.run(std::min(program_at + 1, argc), argv, [&] { return scale(asked); });
}
