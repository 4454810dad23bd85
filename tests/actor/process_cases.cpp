// actor_process_cases CASE: what only a whole process can show.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <dotcompute/actor.hpp>
#include <string_view>

namespace {

struct Again {};
struct Count {};
struct Spinner {
  using Messages = dc::Messages<Again, Count>;
  int asked = 0;

  static void on(Again m, dc::Context<Spinner>& context) { context.tell(context.self(), m); }
  int on(Count /*m*/) { return ++asked; }
};

const dc::Device global_device = dc::Device::open();
dc::ActorSystem global_system(global_device);

int status_of_child(void (*work)(const dc::Actors<Spinner>&), const dc::Actors<Spinner>& spinners) {
  int status = -1;
  if (const pid_t child = fork(); child != 0) return waitpid(child, &status, 0), status;
  work(spinners);
  std::exit(0);
}

void expect_refusal(const dc::Actors<Spinner>& spinners) {
  try {
    spinners.tell(0, Count{});
  } catch (const dc::Error& error) {
    if (std::string_view(error.what()).find("forked") != std::string_view::npos) return;
  }
  std::_Exit(1);
}

}  // namespace

int main(int argc, char** argv) {
  const auto spinners = global_system.spawn<Spinner>(1000);
  spinners.tell_all(Again{});
  if (spinners.ask(1, Count{}).get() != 1) return 1;
  if (argc == 2 && std::string_view(argv[1]) == "fork") {
    if (status_of_child(expect_refusal, spinners) != 0 || status_of_child([](const auto&) {}, spinners) != 0) return 1;
    if (spinners.ask(1, Count{}).get() != 2) return 1;
  }
  spinners.ask(2, Count{}).then([](const auto&) { std::puts("answered or failed"); });
}
