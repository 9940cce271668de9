// Where each process of a job has its code. The kernel tells of each change in the processes that
// it follows from their start. The others are looked at when there is something to name.
#pragma once

#include "recorder/stacks/address_space.hpp"

#include <unordered_map>

namespace tscope::recorder {

class job_code {
public:
  /// It must outlive this.
  explicit job_code(module_library& library);

  /// Whether the kernel tells of every change from now on.
  void rely_on_records(bool does_so);
  void note_fork(pid_t child, pid_t parent);
  void note_exec(pid_t process);
  /// It replaces what was there.
  void note_mapping(pid_t process, mapped_range code);
  void forget(pid_t process) { processes_.erase(process); }

  /// From now on, what was seen of a process may be out of date.
  void begin_pass() { ++pass_; }
  /// For what has happened since the last pass. Its files are open, where they can be.
  std::shared_ptr<const address_space> of(pid_t process);
  /// Opens the files of a live process's new code, while they are still there.
  void open_files_of(pid_t process);
  /// Whether it has code from a file whose path ends so.
  bool has_file(pid_t process, std::string_view ending);
  /// From a process that is about to forbid opening them.
  void keep_maps(pid_t process, int descriptor) { processes_[process].maps.emplace(descriptor); }

private:
  struct process_code {
    std::vector<mapping> mappings;
    /// Null once that has changed.
    std::shared_ptr<const address_space> view;
    bool is_recorded = false;
    std::uint64_t looked_in_pass = 0;
    /// Kept open, since a process may later lose its first thread, or forbid us to open it.
    std::optional<input_file> maps;
  };

  struct opened_file {
    std::shared_ptr<code_file> source;
    std::uint64_t written_at = 0;
  };

  static std::string read_maps(pid_t process, process_code& its);
  void look_at(pid_t process, process_code& its);
  void open_files(pid_t process, std::vector<mapping>& mappings);

  module_library* library_;
  std::unordered_map<pid_t, process_code> processes_;
  /// By path and inode.
  std::map<std::pair<std::string, std::uint64_t>, opened_file> files_;
  std::size_t most_files_;
  std::uint64_t pass_ = 1;
  bool relies_on_records_ = false;
};

} // namespace tscope::recorder
