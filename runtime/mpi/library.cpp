#include "mpi/library.hpp"

#include "format/hash.hpp"
#include "mpi/hooks.hpp"

#include <utility>

namespace tscope::mpi {

constinit interface library{};

namespace {

constinit std::optional<word> first_session;
constinit bool has_world = false;

template <class... Arguments> bool ask(const char* name, Arguments... arguments) {
  const void* const function = tscope_mpi_hooks_2.definition_after(&library, name);
  return function != nullptr &&
         reinterpret_cast<int (*)(Arguments...)>(const_cast<void*>(function))(arguments...) == 0;
}

word address_of(const char* variable) {
  return reinterpret_cast<word>(tscope_mpi_hooks_2.first_definition(variable));
}

class group {
public:
  template <class... Arguments> explicit group(const char* maker, Arguments... arguments) {
    if (!ask(maker, arguments..., &handle_)) handle_ = 0;
  }
  group(const group&) = delete;
  group& operator=(const group&) = delete;
  ~group() {
    if (handle_ != 0) ask("PMPI_Group_free", &handle_);
  }

  static group of_job() {
    if (has_world) return group("PMPI_Comm_group", library.world);
    return first_session ? group("PMPI_Group_from_session_pset", *first_session, "mpi://WORLD")
                         : group("");
  }

  [[nodiscard]] int number(const char* question) const {
    int answer = 0;
    if (handle_ != 0) ask(question, handle_, &answer);
    return answer;
  }

  /// By some of its members. Open MPI takes a step for every rank of the job to translate one.
  [[nodiscard]] std::uint64_t identity() const {
    constexpr int most = 16;
    const int size = number("PMPI_Group_size");
    const int count = std::min(size, most);
    std::array<int, most> own{};
    std::array<int, most> in_job{};
    for (int index = 1; index < count; ++index)
      own[static_cast<unsigned>(index)] =
          static_cast<int>(std::int64_t{size - 1} * index / (count - 1));
    if (const group job = of_job(); count != 0 && job.handle_ != 0)
      ask("PMPI_Group_translate_ranks", handle_, count, own.data(), job.handle_, in_job.data());
    auto sum = static_cast<std::uint64_t>(size);
    for (const int each : in_job) sum = mixed(sum, static_cast<unsigned>(each));
    return sum;
  }

private:
  word handle_ = 0;
};

} // namespace

void recognise_library(const void* function) {
  if (library.handle_size != 0) return;
  if (tscope_mpi_hooks_2.file_with(function).starts_with("libmpi_abi"))
    library = {.handle_size = 8,
               .status_size = 32,
               .any_source = -1,
               .any_tag = -2,
               .no_rank = -3,
               .world = 0x101,
               .no_communicator = 0x100,
               .thread_multiple = 4096};
  else if (const word world = address_of("ompi_mpi_comm_world"))
    library = {.handle_size = 8,
               .status_size = 24,
               .any_source = -1,
               .any_tag = -1,
               .no_rank = -2,
               .world = world,
               .no_communicator = address_of("ompi_mpi_comm_null")};
  else if (address_of("MPIR_Dup_fn") != 0) // MPICH, and all that share its interface
    library = {.handle_size = 4,
               .status_size = 20,
               .source_at = 2,
               .no_status = 1,
               .any_source = -2,
               .any_tag = -1,
               .no_rank = -1,
               .world = 0x44000000,
               .no_communicator = 0x04000000};
}

std::optional<int> note_start(std::optional<word> session) {
  const bool is_first = !has_world && !first_session;
  has_world = has_world || !session;
  if (!first_session) first_session = session;
  int level = 0;
  library.has_calls_at_once =
      first_session || !ask("PMPI_Query_thread", &level) || level >= library.thread_multiple;
  static constinit bool has_told_rank = false;
  if (!is_first || library.handle_size == 0 || std::exchange(has_told_rank, true))
    return std::nullopt;
  return group::of_job().number("PMPI_Group_rank");
}

void note_end_of_session(word session) {
  if (first_session == session) first_session.reset();
}

membership membership_in(word communicator) {
  const group own("PMPI_Comm_group", communicator);
  membership found{own.identity(), 0, own.number("PMPI_Group_rank"),
                   static_cast<std::uint32_t>(own.number("PMPI_Group_size"))};
  found.remote_group = found.group;
  if (int is_inter = 0; ask("PMPI_Comm_test_inter", communicator, &is_inter) && is_inter != 0) {
    const group remote("PMPI_Comm_remote_group", communicator);
    found.remote_group = remote.identity();
    found.size += static_cast<std::uint32_t>(remote.number("PMPI_Group_size"));
  }
  return found;
}

bool was_cancelled(word status) {
  int is_so = 0;
  return ask("PMPI_Test_cancelled", status, &is_so) && is_so != 0;
}

} // namespace tscope::mpi
