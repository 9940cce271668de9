#include "tests/support/process.hpp"

#include <algorithm>
#include <climits>
#include <csignal>
#include <fstream>
#include <map>
#include <sstream>
#include <thread>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tscope::testing {
namespace {

namespace fs = std::filesystem;
using std::chrono::steady_clock;

std::string contents_of(int descriptor) {
  return read_file("/proc/self/fd/" + std::to_string(descriptor));
}

std::vector<char*> pointers_to(strings& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

strings environment_with(strings variables) {
  if (!allows_switch_records()) variables.emplace_back("TSCOPE_SWITCHES=off");
  const strings chosen = variables;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view entry = *each;
    const auto is_same_name = [&](const std::string& other) {
      return other.starts_with(entry.substr(0, entry.find('=') + 1));
    };
    if (!entry.starts_with("TSCOPE_") && std::ranges::none_of(chosen, is_same_name))
      variables.emplace_back(entry);
  }
  return variables;
}

std::string launcher() {
  const char* given = std::getenv("TEST_LAUNCHER");
  return given != nullptr ? given : "";
}

/// With the launcher's words before each program of the build tree.
strings with_launcher(const strings& command) {
  strings words;
  for (const std::string& word : command) {
    const bool is_built =
        word.starts_with(BUILD_ROOT) && word.size() < PATH_MAX && access(word.c_str(), X_OK) == 0;
    std::istringstream before(is_built ? launcher() : "");
    for (std::string each; before >> each;) words.push_back(each);
    words.push_back(word);
  }
  return words;
}

bool comes_true(const std::function<bool()>& condition) {
  const auto deadline = steady_clock::now() + std::chrono::minutes(3);
  for (; !condition(); std::this_thread::sleep_for(std::chrono::milliseconds(2)))
    if (steady_clock::now() > deadline) return false;
  return true;
}

} // namespace

std::string launched(const std::string& relative) {
  return launcher() + " " + built(relative);
}

std::string built(const std::string& relative) {
  return fs::path(BUILD_ROOT) / relative;
}
std::string source(const std::string& relative) {
  return fs::path(SOURCE_ROOT) / relative;
}

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

strings lines_of(std::string_view text) {
  strings lines;
  while (!text.empty()) {
    lines.emplace_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool allows_switch_records() {
  static const bool is_allowed = [] {
    int paranoia = 3;
    std::ifstream("/proc/sys/kernel/perf_event_paranoid") >> paranoia;
    // Where it is not refused, it gets as far as the null pointer.
    return paranoia <= 2 && syscall(SYS_perf_event_open, nullptr, 0, -1, -1, 0) < 0 &&
           errno == EFAULT;
  }();
  return is_allowed;
}

bool is_on_path(const std::string& program) {
  static std::map<std::string, bool> known;
  if (!known.contains(program))
    known[program] = scratch().shell("command -v " + program).status == 0;
  return known[program];
}

void wait_until(const std::string& what, const std::function<bool()>& is_so) {
  if (!comes_true(is_so)) throw std::runtime_error("waited in vain until " + what);
}

scratch::scratch() {
  std::string pattern = fs::temp_directory_path() / "tscope-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), pattern);
  path_ = pattern;
}

scratch::~scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

strings scratch::logs() const {
  strings found;
  for (const auto& entry : fs::directory_iterator(path_))
    if (entry.path().extension() == ".eventlog") found.push_back(entry.path());
  std::ranges::sort(found);
  return found;
}

outcome scratch::run(const strings& command, const strings& variables) const {
  return child(*this, command, variables).wait();
}

outcome scratch::shell(const std::string& script, const strings& variables) const {
  return run({"bash", "-e", "-o", "pipefail", "-O", "inherit_errexit", "-c", script}, variables);
}

child::child(const scratch& folder, const strings& command, const strings& variables)
    : out_(memfd_create("out", MFD_CLOEXEC)), err_(memfd_create("err", MFD_CLOEXEC)) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.path().c_str());
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (const auto& [from, to] : {std::pair(out_, STDOUT_FILENO), std::pair(err_, STDERR_FILENO)}) {
    fcntl(from, F_SETFL, O_APPEND);
    posix_spawn_file_actions_adddup2(&actions, from, to);
  }
  // A shell that runs the tests in the background has them ignore SIGINT.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  strings words = with_launcher(command);
  strings environment = environment_with(variables);
  start_ = steady_clock::now();
  const int error = posix_spawnp(&pid_, words[0].c_str(), &actions, &attributes,
                                 pointers_to(words).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), command[0]);
}

child::~child() {
  if (pid_ != 0) {
    kill(-pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  close(out_);
  close(err_);
}

void child::send(int signal) const {
  kill(pid_, signal);
}

void child::await_output(std::string_view text) const {
  if (!comes_true([&] { return contains(contents_of(out_), text); }))
    throw std::runtime_error("never printed: " + std::string(text) + "\n" + contents_of(err_));
}

outcome child::wait(std::chrono::seconds limit) {
  // Without pidfds, this polls.
  pollfd ending{
      .fd = static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)), .events = POLLIN, .revents = 0};
  const auto deadline = steady_clock::now() + limit;
  int status = 0;
  rusage usage{};
  while (wait4(pid_, &status, WNOHANG, &usage) == 0) {
    if (steady_clock::now() > deadline)
      throw std::runtime_error("the program hangs\n" + contents_of(err_));
    poll(&ending, 1, ending.fd >= 0 ? 1000 : 1);
  }
  const std::chrono::duration<double> elapsed = steady_clock::now() - start_;
  close(ending.fd);
  pid_ = 0;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1,
          WIFSIGNALED(status) ? WTERMSIG(status) : 0,
          contents_of(out_),
          contents_of(err_),
          elapsed.count(),
          usage.ru_maxrss};
}

} // namespace tscope::testing
