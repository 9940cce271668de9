#include "trace/shared/names.hpp"

#include "format/encoder.hpp"
#include "format/hash.hpp"
#include "support/host_guard.hpp"
#include "support/pages.hpp"
#include "support/warn.hpp"
#include "text/file_name.hpp"
#include "text/utf8.hpp"

#include <climits>
#include <mutex>

namespace tscope::trace {

constinit name_table names;

static_assert(name_table::longest_definition >=
              eventlog::size_of<"string", "site"> + 4 * (name_table::max_text_size + 1));

/// Lives in fresh pages, whose zeros are its initial values.
struct name_table::storage {
  struct entry {
    /// Stands for the text. A million names have one chance in 30 million of a collision.
    std::uint64_t hash;
    std::uint32_t next_in_bucket;
  };

  std::array<std::uint32_t, 1U << 16U> buckets;
  std::array<entry, max_names + 1> entries;
  std::array<char, shared_definitions::capacity> definitions;

  std::atomic_ref<std::uint32_t> bucket_of(std::uint64_t hash) {
    return std::atomic_ref(buckets[hash % buckets.size()]);
  }
};

namespace {

std::uint64_t hash_of(const site_text& site) {
  std::uint64_t hash = site.line;
  for (const std::string_view part : {site.label, site.function, site.file})
    hash = tscope::hash_of(hash ^ std::hash<std::string_view>{}(part)) + 1;
  return hash;
}

} // namespace

char* encode_definition(char* at, std::uint32_t id, const site_text& site) {
  const auto mended = [](std::string_view text) {
    return eventlog::mended_text(text, name_table::max_text_size);
  };
  // This is on the stack of whichever thread first comes to the site.
  fixed_text<NAME_MAX + 16> place;
  if (site.label.empty()) place << file_name_of(site.file).substr(0, NAME_MAX) << ':' << site.line;
  at =
      eventlog::encode<"string">(at, 0, mended(site.label.empty() ? place.view() : site.label), id);
  return eventlog::encode<"site">(at, 0, id, site.line, mended(site.label), mended(site.function),
                                  mended(site.file));
}

std::uint32_t name_table::intern(const site_text& site) {
  const std::uint64_t hash = hash_of(site);
  if (const std::uint32_t id = find(hash); id != 0 || full_) return id;
  const host_guard guard;
  const signal_block no_handler_wants_the_lock;
  const std::lock_guard lock(adding_);
  const std::uint32_t id = find(hash);
  return id != 0 ? id : add(site, hash);
}

std::uint32_t name_table::find(std::uint64_t hash) const {
  storage* table = storage_;
  if (table == nullptr) return 0;
  std::uint32_t id = table->bucket_of(hash);
  while (id != 0 && table->entries[id].hash != hash) id = table->entries[id].next_in_bucket;
  return id;
}

std::uint32_t name_table::add(const site_text& site, std::uint64_t hash) {
  if (storage_ == nullptr) storage_ = reinterpret_cast<storage*>(map_pages(sizeof(storage)));
  storage* table = storage_;
  if (table == nullptr || count_ == max_names ||
      definitions_size_ + longest_definition > table->definitions.size()) {
    if (!full_.exchange(true))
      warn(table == nullptr ? "out of memory" : "too many different names",
           "; new sites and scopes go unnamed");
    return 0;
  }
  const std::uint32_t id = ++count_;
  char* const start = table->definitions.data();
  definitions_size_ =
      static_cast<std::size_t>(encode_definition(start + definitions_size_, id, site) - start);
  update_copy();
  table->entries[id] = {hash, table->bucket_of(hash)};
  table->bucket_of(hash) = id;
  return id;
}

void name_table::share_with(shared_definitions& copy) {
  const std::lock_guard lock(adding_);
  copy_ = &copy;
  update_copy();
}

void name_table::update_copy() {
  if (copy_ == nullptr || definitions().empty()) return;
  const std::string_view fresh = definitions().substr(copy_->size);
  std::ranges::copy(fresh, copy_->bytes.data() + copy_->size);
  copy_->size += fresh.size();
}

std::string_view name_table::definitions() const {
  const std::size_t size = definitions_size_;
  return size == 0 ? std::string_view()
                   : std::string_view(storage_.load()->definitions.data(), size);
}

} // namespace tscope::trace
