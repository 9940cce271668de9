#pragma once

#include "recorder/mapped_files.hpp"
#include "symbols/module.hpp"

#include <set>

namespace tscope::recorder {

struct code_place {
  symbols::module* module = nullptr; ///< null if no file is known to be there
  std::uint64_t address = 0;         ///< the file's own
};

/// The host's code, as it was mapped between the last two looks.
class address_space {
public:
  /// The cache must outlive it.
  address_space(pid_t host, symbols::module_cache& modules) : host_(host), modules_(&modules) {}

  /// Opens the files of new code at once, while they are still there. Once the host has gone, the
  /// last look stands.
  void look_again();

  /// For where the kernel tells of each later change. Files are opened only when they are needed.
  void look_once();
  /// It replaces what was there.
  void add(mapped_range code);
  void clear() { later_.clear(); }
  void copy_from(const address_space& parent) { later_ = parent.later_; }

  /// Nothing where the two looks disagree, as when one plugin has replaced another.
  [[nodiscard]] code_place find(std::uint64_t address) const;

  /// Events that say what has no names, and why. Each is given once.
  std::string take_gaps();

private:
  struct mapping : mapped_range {
    std::shared_ptr<input_file> file{};
    mutable symbols::module* module = nullptr;
  };

  static const mapping* find_in(const std::vector<mapping>& sorted, std::uint64_t address);
  std::string read_maps();
  void take_maps(const std::string& text, bool opens_files);
  symbols::module& open(const mapping& code) const;

  pid_t host_;
  /// Kept open, since a host may later lose its first thread, or forbid us to open it.
  std::optional<input_file> maps_;
  std::string last_text_;
  std::vector<mapping> earlier_;
  std::vector<mapping> later_;
  symbols::module_cache* modules_;
  mutable std::set<std::string> gaps_;
  mutable bool has_told_of_maps_ = false;
};

} // namespace tscope::recorder
