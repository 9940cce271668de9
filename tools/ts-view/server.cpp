#include "ts-view/server.hpp"

#include "common/options.hpp"
#include "text/typed_values.hpp"
#include "timeline/slices/packing.hpp"
#include "ts-view/queries.hpp"
#include "viewer/page.hpp"
#include "viewer/run_facts.hpp"

#include <httplib.h>

#include <fmt/format.h>
#include <random>

namespace tscope::tools {
namespace {

using httplib::Request;
using httplib::Response;

/// The parameters of a request. Each member throws std::invalid_argument.
class question {
public:
  question(const Request& request, const indexed_log& log) : request_(&request), log_(&log) {}

  [[nodiscard]] std::string text(const char* name) const { return request_->get_param_value(name); }

  [[nodiscard]] std::uint64_t number(const char* name, std::uint64_t most) const {
    const std::optional<std::uint64_t> given = eventlog::parse_number(text(name));
    if (!given || *given > most)
      throw std::invalid_argument(fmt::format("{} must be a number up to {}", name, most));
    return *given;
  }

  /// A log that has been replaced may end sooner than the page thinks.
  [[nodiscard]] std::uint64_t time(const char* name) const {
    return std::min(log_->window().from + number(name, eventlog::longest_run_ns),
                    log_->window().to + 1);
  }

  [[nodiscard]] eventlog::time_window window() const {
    const eventlog::time_window asked{time("from"), time("to")};
    if (asked.from >= asked.to) throw std::invalid_argument("the window is empty");
    return asked;
  }

  [[nodiscard]] std::uint16_t engine() const {
    return checked(number("engine", eventlog::no_engine));
  }

  /// Such as "0;1;2-5,8".
  [[nodiscard]] std::vector<viewer::lane> lanes() const {
    constexpr std::size_t most_lanes = 256;
    std::vector<viewer::lane> all;
    std::size_t engines = 0;
    std::istringstream list(text("lanes"));
    for (std::string ranges; std::getline(list, ranges, ';');) {
      viewer::lane& lane = all.emplace_back();
      for (const auto& [first, last] : parse_ranges(ranges))
        for (std::uint64_t each = first;
             each <= last && ++engines <= 2 * std::size_t{eventlog::no_engine}; ++each)
          lane.push_back(checked(each));
      if (all.size() > most_lanes || lane.empty())
        throw std::invalid_argument("there are too many lanes");
    }
    return all;
  }

private:
  [[nodiscard]] std::uint16_t checked(std::uint64_t engine) const {
    if (engine >= log_->facts().engines())
      throw std::invalid_argument("the log has no such engine");
    return static_cast<std::uint16_t>(engine);
  }

  const Request* request_;
  const indexed_log* log_;
};

std::string random_token() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

/// Any other name could be a web site's that resolves to us. The port may be a tunnel's.
bool is_for_loopback(const Request& request) {
  static const std::regex names(R"((127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?)");
  const std::string host = request.get_header_value("Host");
  return host.size() < 32 && std::regex_match(host, names);
}

void refuse(Response& response, int status, const std::string& why) {
  response.status = status;
  response.set_content(why, "text/plain; charset=utf-8");
}

} // namespace

class server::parts {
public:
  parts(served what, std::uint16_t wanted_port)
      : served_(std::move(what)), prefix_("/" + random_token() + "/") {
    // The library's own choice would share a port that is in use.
    http_.set_socket_options([](socket_t socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    http_.set_tcp_nodelay(true).set_keep_alive_timeout(1).set_keep_alive_max_count(1000);
    http_.set_default_headers({{"Cache-Control", "no-store"},
                               {"Referrer-Policy", "no-referrer"},
                               {"X-Content-Type-Options", "nosniff"}});
    http_.set_pre_routing_handler([this](const Request& request, Response& response) {
      respond(request, response);
      return httplib::Server::HandlerResponse::Handled;
    });
    const char* const host = "127.0.0.1";
    int port = wanted_port;
    if (port == 0 ? (port = http_.bind_to_any_port(host)) < 0 : !http_.bind_to_port(host, port))
      throw std::runtime_error(
          errno == EADDRINUSE
              ? fmt::format("port {} is in use; choose another, or leave out --port", wanted_port)
              : fmt::format("cannot listen on port {}: {}", wanted_port, std::strerror(errno)));
    address = fmt::format("http://{}:{}{}", host, port, prefix_);
    listener_ = std::thread([this] { http_.listen_after_bind(); });
    // Until then, it could not be stopped.
    while (!http_.is_running()) std::this_thread::yield();
  }

  parts(const parts&) = delete;
  parts& operator=(const parts&) = delete;

  ~parts() {
    measuring_.abandon_all();
    searching_.abandon_all();
    http_.stop();
    listener_.join();
  }

  std::string address;

private:
  void respond(const Request& request, Response& response) try {
    // Over loopback, compressing would take longer than sending.
    const_cast<Request&>(request).headers.erase("Accept-Encoding");
    if (!is_for_loopback(request))
      refuse(response, 403, "this server answers only to 127.0.0.1 and localhost");
    else if (request.method != "GET" || !request.path.starts_with(prefix_))
      refuse(response, 404, "not found");
    else
      route(request.path.substr(prefix_.size()), request, response);
  } catch (const std::invalid_argument& error) {
    refuse(response, 400, error.what());
  } catch (const abandoned&) {
    refuse(response, 409, "a later request has replaced this one");
  } catch (const std::exception& error) {
    refuse(response, 500, error.what());
  }

  void route(const std::string& path, const Request& request, Response& response) {
    const std::size_t slash = path.find('/');
    if (followed_log* log = served_.log_in(slash != std::string::npos ? path.substr(0, slash) : ""))
      serve(*log, path.substr(slash + 1), request, response);
    else if (path.empty())
      response.set_content(served_.front_page, "text/html; charset=utf-8");
    else
      refuse(response, 404, "not found");
  }

  void serve(followed_log& log, const std::string& name, const Request& request,
             Response& response) try {
    const followed_log::state now = log.now();
    if (name.empty())
      response.set_content(viewer::page_with(""), "text/html; charset=utf-8");
    else if (name == "status")
      response.set_content(status_of(now, log.share_indexed()), "application/json");
    else if (now.log == nullptr)
      refuse(response, 503, "the log is being indexed");
    else if (const auto found = answer(name, question(request, *now.log), *now.log, log.path()))
      response.set_content(*found, "application/json");
    else
      refuse(response, 404, "not found");
  } catch (const eventlog::timeline::damaged& error) {
    log.note_damaged_index();
    refuse(response, 503, error.what() + std::string(", and is being built again"));
  }

  static std::string status_of(const followed_log::state& now, double share_indexed) {
    return fmt::format(R"({{"edition":{},"share":{:.3f},"is_live":{}}})", now.edition,
                       share_indexed, now.is_live);
  }

  std::optional<std::string> answer(const std::string& name, const question& asked,
                                    const indexed_log& log, const std::string& path) {
    constexpr std::uint64_t most_columns = 4096;
    if (name == "facts") {
      // The index may be for another name of the same log.
      std::string facts = viewer::as_json([&](eventlog::json_writer& json) {
        json.object([&] { viewer::write_name_of_log(json, path); });
      });
      facts.back() = ',';
      if (!served_.changes.empty()) facts += "\"changes\":" + served_.changes + ",";
      return facts.append(log.of_viewer().facts, 1);
    }
    if (name == "picture")
      return picture_of(log, {asked.window(),
                              std::max<std::size_t>(asked.number("columns", most_columns), 1),
                              asked.lanes()});
    if (name == "bar")
      return bar_at(log, asked.engine(), asked.number("depth", 0xffff), asked.time("time"));
    if (name == "events") return events_near(log, asked.engine(), asked.time("time"));
    if (name == "budget") return budget_of(log, asked.window());
    if (name == "source") return source_of(log.of_viewer(), asked.text("file"));
    if (name == "measures")
      return measuring_.run(asked.text("tab"), [&](progress& so_far) {
        return measures_of(log, asked.window(), so_far);
      });
    if (name != "find") return std::nullopt;
    const search_request wanted{asked.text("text"), asked.time("time"),
                                asked.number("order", ~std::uint64_t{0}),
                                asked.number("back", 1) != 0};
    return searching_.run(asked.text("tab"),
                          [&](progress& so_far) { return next_match(log, wanted, so_far); });
  }

  [[nodiscard]] std::optional<std::string> source_of(const viewer_part& log,
                                                     const std::string& file) const {
    if (!std::ranges::binary_search(log.files, file)) return std::nullopt;
    return viewer::as_json(
        [&](eventlog::json_writer& json) { served_.sources.write(json, file, log.run_began); });
  }

  served served_;
  std::string prefix_;
  latest_only measuring_;
  latest_only searching_;
  httplib::Server http_;
  std::thread listener_;
};

server::server(served what, std::uint16_t port)
    : parts_(std::make_unique<parts>(std::move(what), port)) {}

server::~server() = default;

const std::string& server::address() const {
  return parts_->address;
}

} // namespace tscope::tools
