// Each of these is a compile error that says what to write instead.
#include <dotcompute/query.hpp>
#include <string>

struct Point {
  int x, y;
};

void use(const dc::Device& device, const dc::Buffer<Point>& points) {
  const auto numbers = dc::iota(device, 5);
  (void)numbers.where([](int, int) { return true; });  // expected-error@*:* {{one parameter for each column}}
  (void)numbers.select(dc::column<1>);  // expected-error@*:* {{a column that the query does not have}}
  (void)numbers.select([](long n) { return std::to_string(n); }).to_vector();  // expected-error@*:* {{not std::string}}
  (void)dc::from(device, points).sum();  // expected-error@*:* {{select one first}}
  (void)dc::from(device, points).distinct().count();  // expected-error@*:* {{as a std::tuple}}
  (void)numbers.semi_join(numbers, dc::column<0>, [](long n) { return n * 0.5; }).count();  // expected-error@*:* {{convert one of them}}
}
