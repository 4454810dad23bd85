// Readings are made by a kernel, averaged for each channel, checked against a limit, and streamed to the host.
#include <cstdio>
#include <dotcompute/actor.hpp>

struct Reading {
  float value;
};
struct Mean {
  int channel;
  float value;
};

struct Alarm {
  using Messages = dc::Messages<Mean>;
  using Shared = dc::Address<dc::Inbox<Mean>>;

  static void on(Mean m, dc::Context<Alarm>& context) {
    if (m.value > 50) context.tell(context.shared(), m);
  }
};

struct Averager {
  using Messages = dc::Messages<Reading>;
  using Shared = dc::Address<Alarm>;
  float sum = 0;
  int count = 0;

  void on(Reading m, dc::Context<Averager>& context) {
    sum += m.value;
    if (++count < 4) return;
    context.tell(context.shared(), Mean{static_cast<int>(context.id()), sum / 4});
    *this = {};
  }
};

int main() {
  const dc::Device device = dc::Device::open();
  dc::ActorSystem system(device);
  const dc::Inbox<Mean> alarms(system);
  const auto alarm = system.spawn<Alarm>(1, {.name = "alarm"}, alarms.address());
  const auto averagers = system.spawn<Averager>(1000, {.name = "averagers"}, alarm.address(0));

  const dc::Buffer<int> channels(8000);
  const dc::Buffer<Reading> readings(8000);
  device.for_each(readings.size(), [=](int i) {
    channels[i] = i % 1000;
    readings[i] = {i % 1000 == 123 ? static_cast<float>(100 + (i / 1000)) : 20.0F};  // NOLINT(*-integer-division)
  });
  averagers.tell_many(channels, readings);
  system.drain();
  for (const Mean mean : alarms.take_all()) std::printf("channel %d averages %g\n", mean.channel, mean.value);
}
