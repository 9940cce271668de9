// Values as bytes, for a file that only the same build of the tools on the same machine reads.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

namespace tscope::eventlog::index {

/// The index is not what was written, and has to be built again.
class damaged : public std::runtime_error {
public:
  damaged() : std::runtime_error("the index is damaged") {}
};

/// Copied byte for byte. Any other type has a member `fields(visit)` that lists its own.
template <class Value>
concept plain = std::is_trivially_copyable_v<Value>;

class packer {
public:
  template <class... Values> void operator()(const Values&... values) { (put(values), ...); }

  std::string bytes;

private:
  template <class Value> void put(const Value& value) {
    if constexpr (plain<Value>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (requires { value.data(); }) {
      put(value.size());
      if constexpr (plain<typename Value::value_type>)
        bytes.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof value[0]);
      else
        for (const auto& each : value) put(each);
    } else {
      const_cast<Value&>(value).fields(*this);
    }
  }
};

class unpacker {
public:
  explicit unpacker(std::string_view bytes) : rest_(bytes) {}

  template <class... Values> void operator()(Values&... values) { (take(values), ...); }

private:
  void copy_to(void* place, std::size_t size) {
    if (size > rest_.size()) throw damaged();
    if (size != 0) std::memcpy(place, rest_.data(), size);
    rest_.remove_prefix(size);
  }

  template <class Value> void take(Value& value) {
    if constexpr (plain<Value>) {
      copy_to(&value, sizeof value);
    } else if constexpr (requires { value.data(); }) {
      std::size_t count = 0;
      take(count);
      if (count > rest_.size()) throw damaged();
      value.resize(count);
      if constexpr (plain<typename Value::value_type>)
        copy_to(value.data(), count * sizeof value[0]);
      else
        for (auto& each : value) take(each);
    } else {
      value.fields(*this);
    }
  }

  std::string_view rest_;
};

template <class Value> std::string packed(const Value& value) {
  packer out;
  out(value);
  return std::move(out.bytes);
}

template <class Value> Value unpacked(std::string_view bytes) {
  Value value{};
  unpacker{bytes}(value);
  return value;
}

} // namespace tscope::eventlog::index
