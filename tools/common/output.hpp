#pragma once

#include <cstdint>
#include <span>
#include <string>

#include <unistd.h>

namespace tscope::tools {

/// Standard output, or a file that appears whole or not at all.
class output {
public:
  enum class content : std::uint8_t { answer, log };

  /// An empty path or "-" is standard output. Throws `usage_error` if the file is one of `inputs`,
  /// or if an answer would replace a log.
  output(const std::string& path, std::span<const std::string> inputs,
         content is = content::answer);
  output(const output&) = delete;
  output& operator=(const output&) = delete;
  ~output();

  /// Throws std::system_error.
  void write(std::string_view bytes);

  /// Puts the file in its place.
  void commit();

  /// Whether nothing shows until `commit`.
  [[nodiscard]] bool can_be_discarded() const { return replaces_; }
  [[nodiscard]] bool is_terminal() const;

private:
  void write_out(std::string_view bytes);
  [[noreturn]] void fail() const;

  std::string path_;
  int descriptor_ = STDOUT_FILENO;
  bool replaces_ = false;
  std::string pending_;
};

} // namespace tscope::tools
