// Finds and opens devices.
#include "mirrors.h"

#include <cotan/kernel/device.hpp>

#include <algorithm>
#include <cstring>
#include <deque>

namespace cotan::gpu {
namespace {

/// In the order in which they are preferred.
const Driver *const drivers[] = {&cuda, &vulkan, &opengl};

/// It is never destroyed, since arrays may outlive any other static.
struct Registry {
  std::recursive_mutex lock;
  std::deque<Queue> queues;
  std::vector<std::string> listed;
};

Registry &registry() {
  static auto *const only = new Registry;
  return *only;
}

std::vector<Offer> offersIfAny(const Driver &driver) {
  try {
    return driver.offers();
  } catch (const device_error &) {
    return {};
  }
}

int64_t open(const Driver &driver, size_t index, const Offer &offer) {
  std::deque<Queue> &queues = registry().queues;
  const std::string name = driver.name + (":" + std::to_string(index));
  const auto known = std::ranges::find(queues, name, &Queue::name);
  if (known != queues.end())
    return known - queues.begin() + 1;
  queues.emplace_back(name, offer.description + (offer.rank == 0 ? ", in software" : ""),
                      driver.open(index));
  return std::ssize(queues);
}

/// 0 if it cannot be opened.
int64_t tryOpen(const Driver &driver, size_t index, const Offer &offer) {
  try {
    return open(driver, index, offer);
  } catch (const device_error &) {
    return 0;
  }
}

size_t bestOf(const std::vector<Offer> &offers) {
  return std::ranges::max_element(offers, {}, &Offer::rank) - offers.begin();
}

int64_t openBest() {
  for (const Driver *driver : drivers) {
    const std::vector<Offer> offers = offersIfAny(*driver);
    const size_t best = bestOf(offers);
    if (!offers.empty() && offers[best].rank > 0)
      if (const int64_t device = tryOpen(*driver, best, offers[best]))
        return device;
  }
  return 0;
}

int64_t openNamed(const std::string &name) {
  if (name == "cpu")
    return 0;
  const std::string kind = name.substr(0, name.find(':'));
  const auto *driver =
      std::ranges::find_if(drivers, [&](const Driver *each) { return kind == each->name; });
  if (driver == std::end(drivers))
    fail("there is no device called '" + name + "'", "choose among cpu, vulkan, opengl and cuda");
  const std::vector<Offer> offers = (*driver)->offers();
  for (size_t index = 0; index < offers.size(); ++index)
    if (name == kind ? index == bestOf(offers) : name == kind + ":" + std::to_string(index))
      return open(**driver, index, offers[index]);
  fail("there is no device '" + name + "': its driver has " + std::to_string(offers.size()),
       "`cotan devices` lists those that there are");
}

} // namespace

Queue &queueOf(int64_t device) {
  const std::lock_guard guard(registry().lock);
  return registry().queues[device - 1];
}

} // namespace cotan::gpu

using namespace cotan::gpu;

int64_t cotan_device_open(const char *name) {
  const std::lock_guard guard(registry().lock);
  if (const char *chosen = std::getenv("COTAN_DEVICE"); !name && chosen && *chosen)
    name = chosen;
  if (name)
    return openNamed(name);
  static const int64_t best = openBest();
  return best;
}

const char *cotan_device_name(int64_t device) {
  return device == 0 ? "cpu" : queueOf(device).name.c_str();
}

const char *cotan_device_description(int64_t device) {
  return device == 0 ? "threads and vectors" : queueOf(device).description.c_str();
}

const char *cotan_device_listed(int64_t index) {
  const std::lock_guard guard(registry().lock);
  std::vector<std::string> &listed = registry().listed;
  if (listed.empty()) {
    listed.emplace_back("cpu");
    for (const Driver *driver : drivers) {
      const std::vector<Offer> offers = offersIfAny(*driver);
      for (size_t i = 0; i < offers.size(); ++i)
        if (const int64_t device = tryOpen(*driver, i, offers[i]))
          listed.push_back(queueOf(device).name);
    }
  }
  return index < std::ssize(listed) ? listed[index].c_str() : nullptr;
}

void cotan_device_synchronize(int64_t device) { queueOf(device).synchronize(); }

void cotan_kernel_misuse(const char *format, int64_t first, int64_t second) {
  char text[512];
  std::snprintf(text, sizeof(text), format, first, second);
  throw cotan::device_error(std::string("cotan: ") + text);
}
