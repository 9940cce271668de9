// The header of a log that is being written.
#pragma once

#include "format/encoder.hpp"
#include "model/dialect.hpp"

#include <map>
#include <optional>

namespace tscope::eventlog {

class type_table {
public:
  type_table() = default;

  /// One input's types under their own ids, and all that a mender adds to it.
  static type_table for_mending(const dialect& input);

  /// Adds the types of one of several inputs, and gives the new id for each of its ids.
  /// Throws std::runtime_error if two inputs have grown one event in different ways.
  std::map<std::uint16_t, std::uint16_t> unite(const header& input);

  /// After the last `unite`.
  void add_types_of_merging();

  [[nodiscard]] const std::map<std::uint16_t, declared_type>& by_id() const { return by_id_; }
  [[nodiscard]] std::string header_bytes() const;

private:
  /// With the sizes that the input really wrote.
  explicit type_table(const header& input);

  /// Declares the events that the stages of rewriting make up, where it lacks them.
  void add_made_up_types();
  void add_if_missing(const event_type& type);
  /// Declares what makes readers take stop statuses by today's numbering.
  void use_todays_stops();
  std::uint16_t unite_known(const declared_type& type);
  std::uint16_t unite_unknown(const declared_type& type);
  [[nodiscard]] std::uint16_t free_id() const;
  void add(std::uint16_t id, declared_type type);

  std::map<std::uint16_t, declared_type> by_id_;
};

} // namespace tscope::eventlog
