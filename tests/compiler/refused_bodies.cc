// C++ that a kernel cannot run. Clang's -verify checks each message and its line.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <dotcompute/dotcompute.hpp>
#include <functional>
#include <iostream>
#include <string>
#include <vector>
#include <xmmintrin.h>

int counter = 0;
extern const int elsewhere[4];
int external(int);

int factorial(int n) { return n <= 1 ? 1 : n * factorial(n - 1); }  // expected-error {{calls 'factorial(int)', which recurses; write it as a loop}}

int innermost(int x) { return external(x); }  // expected-error {{calls 'external(int)', whose body is not in this file}}
int middle(int x) { return innermost(x) + 1; }  // expected-note {{in 'innermost', which is called from here}}

struct Shape {
  virtual int area() const = 0;
};
struct Square : Shape {
  int area() const override { return 4; }
};
struct Circle : Shape {
  int area() const override { return 3; }
};

struct Node {
  const int* next;
};

void launches(const dc::Device& d, const dc::Buffer<int>& x, const dc::Buffer<Node>& nodes, const char* reason) {
  d.for_each(1, [=](int i) { x[i] = factorial(x[i]); });
  d.for_each(1, [=](int i) { x[i] = middle(i); });  // expected-note {{in 'middle', which is called from here}}
  d.for_each(1, [=](int i) { x[i] = counter; });    // expected-error {{uses the global variable 'counter', which is not a compile-time constant}}
  d.for_each(1, [=](int i) { x[i] = elsewhere[i]; });  // expected-error {{uses the global variable 'elsewhere'}}
  d.for_each(1, [=](int i) {
    static int calls = 0;
    x[i] = ++calls;  // expected-error {{which is not a compile-time constant}}
  });
  d.for_each(1, [=](int i) { x[i] = *new int(i); });  // expected-error {{allocates memory; use std::array}}
  d.for_each(1, [=](int i) {
    std::vector<int> values(x[i]);  // expected-error {{allocates memory}}
    x[i] = values[0];
  });
  d.launch(dc::Grid{.groups = {1}, .group_size = {64}}, [](dc::Item item) {
    item.barrier_arrive<1, 32>();
    item.barrier_sync<1, 64>();  // expected-error {{uses named barrier 1 for 32 items and for 64}}
  });
  d.for_each(1, [=](int i) { std::printf("%d\n", i); });  // expected-error {{use dc::print}}
  d.for_each(1, [=](int i) { std::cout << i; });          // expected-error {{use dc::print}}
  d.for_each(1, [=](int i) { x[i] = std::rand(); });      // expected-error {{calls 'rand'}}
  d.for_each(1, [=](int i) { std::sort(x.begin(), x.end()); });  // expected-error {{calls std::sort, which recurses; use std::partial_sort}}
  d.for_each(1, [=](int i) {
    const Square square;
    const Circle circle;
    const Shape& shape = x[i] > 0 ? static_cast<const Shape&>(square) : circle;
    x[i] = shape.area();  // expected-error {{makes a virtual call}}
  });
  d.for_each(1, [=](int i) { x[i] = static_cast<int>(x[i] * 1.5L); });  // expected-error {{computes with 'long double'}}
  d.for_each(1, [=](int i) { asm volatile("nop"); });                   // expected-error {{has inline assembly}}
  d.for_each(1, [=](int i) { x[i] = _mm_movemask_ps(_mm_set1_ps(x[i])); });  // expected-error {{for Eigen, define EIGEN_DONT_VECTORIZE}}
  d.for_each(1, [=](int i) {
    int values[x[i]];  // expected-error {{has an array whose length is not a constant}}
    values[i] = 1;
    x[i] = values[x[0]];
  });
  d.for_each(1, [=](int i) {
    try {
      if (x[i] > 0) throw 1;
    } catch (int) {  // expected-error {{catches an exception}}
      x[i] = 0;
    }
  });
  d.for_each(1, [=](int i) { x[i] = *nodes[i].next; });  // expected-error {{follows a pointer that it read from memory}}
  d.for_each(1, [=](int i) { x[i] = x.to_vector()[0]; });  // expected-error {{only the host can}}
  d.for_each(1, [=](int i) { x[i] = static_cast<int>(static_cast<float>(__int128_t{x[i]} << x[0])); });  // expected-error {{more than 64 bits}}
}
