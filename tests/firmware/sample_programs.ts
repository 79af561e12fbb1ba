const HELPERS = `
extern volatile int port;
static inline __attribute__((always_inline)) int clamp(int value, int limit) {
  if (value > limit) return limit;
  port = value;
  return value;
}
static inline __attribute__((always_inline)) int scale(int value) {
  port += clamp(value * 3, port);
  return clamp(port, 90) + 1;
}
`;

/** Every third function is never called, so `--gc-sections` discards it. */
function cModule(name: string) {
  const indexes = Array.from({ length: 9 }, (_, index) => index);
  const functions = indexes.map((n) => `
    int ${name}_${n}(int count) {
      int sum = ${n};
      for (int i = 0; i < count; i++) {
        sum += ${n % 2 ? "scale" : "filter"}(port + i);
        if (sum & ${n + 2})
          port = clamp(sum, ${n * 11});
      }
      ${"port ^= sum;\n".repeat(n)}
      return sum;
    }`);
  const calls = indexes.filter((n) => n % 3 !== 0).map((n) => `port = ${name}_${n}(port);`);
  return `#include "helpers.h"
    static __attribute__((noinline)) int filter(int value) { return value * port + '${name[0]}'; }
    ${functions.join("\n")}
    void ${name}(void) {
      ${calls.join("\n")}
    }`;
}

const START = `
volatile int port;
void pump(void);
void valve(void);
void start(void) {
  for (;;) {
    pump();
    valve();
  }
}
`;

export const C_PROGRAM = {
  "helpers.h": HELPERS,
  "start.c": START,
  "pump.c": cModule("pump"),
  "valve.c": cModule("valve"),
};

const RING = `#include "helpers.h"
namespace plant {
template <typename T, int N> class Ring {
 public:
  Ring() : next(0) { port = N; }
  ~Ring() { port = next; }
  __attribute__((noinline)) Ring &operator<<(const T &value) {
    items[next] = scale(value);
    next = (next + 1) & (N - 1);
    return *this;
  }
  __attribute__((noinline)) int sum(int (*weigh)(int)) const {
    int total = 0;
    for (int i = 0; i < next; i++) total += weigh(items[i]);
    return total;
  }
 private:
  T items[N];
  int next;
};
}
`;

function cppModule(name: string, type: string) {
  return `#include "ring.h"
    namespace plant::${name}s {
    static int weigh(int value) { return clamp(value, ${name.length}); }
    int unused(int value) { return scale(value) * scale(port); }
    struct Controller {
      int run(unsigned steps, const char *label);
    };
    int Controller::run(unsigned steps, const char *label) {
      Ring<int, 8> shared;
      Ring<${type}, 4> own;
      auto feed = [&](int value) __attribute__((noinline)) {
        shared << value;
        own << *label++;
      };
      while (steps--) feed(scale(port));
      return shared.sum(weigh) + own.sum(weigh);
    }
    }
    extern "C" void ${name}() { port = plant::${name}s::Controller().run(port, "${name}"); }`;
}

export const CPP_PROGRAM = {
  "helpers.h": HELPERS,
  "ring.h": RING,
  "start.c": START,
  "pump.cpp": cppModule("pump", "short"),
  "valve.cpp": cppModule("valve", "unsigned char"),
};
