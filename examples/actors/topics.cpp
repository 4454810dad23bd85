// Sensors publish on topics of their own. A thermostat follows one room, and the host follows every alarm.
#include <cstdio>
#include <dotcompute/actor.hpp>

struct Heat {
  int celsius;
};

struct Sensor {
  using Messages = dc::Messages<Heat>;

  static void on(Heat m, dc::Context<Sensor>& context) {
    const dc::Topic room = dc::Topic("house") / context.id();
    context.publish(room / "heat", m);
    if (m.celsius > 60) context.publish(room / "heat.alarm", m);
  }
};

struct Thermostat {
  using Messages = dc::Messages<Heat>;
  int latest = 0;

  void on(Heat m) { latest = m.celsius; }
};

int main() {
  dc::ActorSystem system(dc::Device::open());
  const auto sensors = system.spawn<Sensor>(20, {.name = "sensors"});
  const auto thermostat = system.spawn<Thermostat>(1, {.name = "thermostat"});
  const dc::Inbox<Heat> alarms(system);
  thermostat.subscribe<Heat>(0, "house.12.*");
  alarms.subscribe("#.alarm");

  sensors.tell(12, Heat{21});
  sensors.tell(3, Heat{80});
  system.drain();
  system.publish("garage.alarm", Heat{95});

  std::printf("room 12 is at %d\n", thermostat.state(0).latest);
  for (const Heat alarm : alarms.take_all()) std::printf("alarm at %d\n", alarm.celsius);
}
