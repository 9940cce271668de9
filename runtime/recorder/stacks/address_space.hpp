#pragma once

#include "recorder/stacks/mapped_files.hpp"
#include "symbols/module.hpp"

#include <set>

namespace tscope::recorder {

struct code_place {
  symbols::module* module = nullptr; ///< null if no file is known to be there
  std::uint64_t address = 0;         ///< the file's own, or else in memory
};

/// What the thread that finds names has read, and has failed to.
struct module_library {
  symbols::module_cache modules;
  /// Each follows "the log lacks".
  std::set<std::string> gaps;
};

/// A file that processes map. It is opened while it is still there, and read only when needed.
struct code_file {
  std::shared_ptr<input_file> file;
  symbols::module* module = nullptr;
};

struct mapping : mapped_range {
  std::shared_ptr<code_file> source{};
};

/// A process's code at one moment. Only the thread that finds names may call `find`.
class address_space {
public:
  /// The library must outlive it.
  address_space(std::vector<mapping> sorted, module_library& library)
      : mappings_(std::move(sorted)), library_(&library) {}

  [[nodiscard]] code_place find(std::uint64_t address) const;
  /// For an address in a module's data, which follows its code.
  [[nodiscard]] code_place find_data(std::uint64_t address) const;
  /// Only the first thread's stack is.
  [[nodiscard]] bool is_above_libraries(std::uint64_t address) const;
  /// Null where there is no code.
  [[nodiscard]] const mapping* mapping_at(std::uint64_t address) const;
  [[nodiscard]] symbols::module_cache& modules() const { return library_->modules; }

private:
  [[nodiscard]] symbols::module& open(const mapping& code) const;

  std::vector<mapping> mappings_;
  module_library* library_;
};

} // namespace tscope::recorder
