// Each of these is a compile error that says what to write instead.
#include <dotcompute/actor.hpp>
#include <string>

struct Listed {};
struct Unlisted {};
struct Other {};
struct Huge {
  char bytes[4097];
};

struct Plain {
  using Messages = dc::Messages<Listed, Other>;
  int on(Listed) { return 1; }
  void on(Other) {}
  void on(Unlisted) {}
};

struct Chatty {
  using Messages = dc::Messages<Listed>;
  void on(Listed, dc::Context<Chatty>& context) {
    context.tell(dc::Address<Plain>(), 7);  // expected-error@*:* 2 {{does not list this message}}
    context.ask(dc::Address<Plain>(), Listed{});  // expected-error@*:* {{add its type to the asker's}}
    context.publish("a..b", Listed{});  // expected-error {{is not a constant expression}}
  }
};

struct Lossy {
  using Messages = dc::Messages<double>;
  void on(int) {}
};

struct Fat {
  using Messages = dc::Messages<Listed>;
  char bytes[65537];
  void on(Listed) {}
};

void use(dc::ActorSystem& system, const dc::Actors<Plain>& plain) {
  plain.tell(0, Unlisted{});
  system.publish("a", Huge{});  // expected-error@*:* {{can have 4 KiB at most}}
  system.publish("a", std::string());  // expected-error@*:* {{must be plain data}}
  system.spawn<Lossy>(1);  // expected-error@*:* {{has_handler<Lossy, double>}}
  system.spawn<Fat>(1);  // expected-error@*:* {{can have 64 KiB at most}}
}
