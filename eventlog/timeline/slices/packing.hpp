// Values as bytes, through cereal, for a file that only the same build on the same machine reads.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>

#include <sstream>

namespace tscope::eventlog::timeline {

/// The index is not what was written, and has to be built again.
class damaged : public std::runtime_error {
public:
  damaged() : std::runtime_error("the index is damaged") {}
};

/// Copied byte for byte. Any other type lists its fields in a member `serialize`.
template <class Value>
concept plain = std::is_class_v<Value> && std::is_trivially_copyable_v<Value> &&
                std::is_default_constructible_v<Value>;

template <class Value> std::string packed(const Value& value) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(value);
  return std::move(bytes).str();
}

template <class Value> void unpack(std::string bytes, Value& value) try {
  std::istringstream stream(std::move(bytes));
  cereal::BinaryInputArchive{stream}(value);
} catch (const cereal::Exception&) {
  throw damaged();
}

} // namespace tscope::eventlog::timeline

namespace cereal {

template <class Archive, tscope::eventlog::timeline::plain Value>
void serialize(Archive& archive, Value& value) {
  archive(binary_data(&value, sizeof value));
}

} // namespace cereal
