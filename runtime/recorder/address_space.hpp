#pragma once

#include "symbols/module.hpp"

namespace tscope::recorder {

struct code_place {
  symbols::module* module = nullptr; ///< null if no file is known to be there
  std::uint64_t address = 0;         ///< the file's own
};

/// The host's code, as it was mapped between the last two looks.
class address_space {
public:
  struct mapping {
    std::uint64_t start;
    std::uint64_t end;
    std::uint64_t offset;
    std::string path;
    mutable symbols::module* module = nullptr;
  };

  /// The cache must outlive it.
  address_space(pid_t host, symbols::module_cache& modules)
      : maps_path_("/proc/" + std::to_string(host) + "/maps"), modules_(&modules) {}

  /// Once the host has gone, the last look stands.
  void look_again();

  /// In place of more looks, where the kernel tells of each change. It replaces what was there.
  void add(mapping code);
  void clear() { later_.clear(); }
  void copy_from(const address_space& parent) { later_ = parent.later_; }

  /// Nothing where the two looks disagree, as when one plugin has replaced another.
  [[nodiscard]] code_place find(std::uint64_t address) const;

private:
  static const mapping* find_in(const std::vector<mapping>& sorted, std::uint64_t address);
  symbols::module& open(const mapping& code) const;

  std::string maps_path_;
  std::string last_text_;
  std::vector<mapping> earlier_;
  std::vector<mapping> later_;
  symbols::module_cache* modules_;
};

} // namespace tscope::recorder
