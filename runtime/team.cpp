#include "team.h"

#include "tape.h"

#include <alloca.h>
#include <omp.h>

using namespace cotan::runtime;

int64_t cotan_team_size(int64_t iterations, int64_t limit) {
  if (iterations <= 1)
    return 1;
  return limit > 0 ? limit : omp_get_max_threads();
}

void cotan_team_run(cotan_team_body body, void *context, int64_t iterations, int64_t threads) {
  Team team{std::max<int64_t>(iterations, 0),
            static_cast<cotan_member **>(alloca(threads * sizeof(cotan_member *)))};
  const auto run = [&](int64_t thread, int64_t size) {
    cotan_member member{&team, thread, size};
    team.members[thread] = &member;
    body(context, thread, &member, member.blockStart(thread), member.blockStart(thread + 1));
  };
  if (threads == 1) {
    run(0, 1);
    return;
  }
  // Thread 0 needs a helper too: a mark on its own tape would reach into those of the others.
  Tape *const *helpers = helperTapes(currentTape(), threads);
#pragma omp parallel num_threads(threads)
  {
    const int thread = omp_get_thread_num();
    Tape *previous = switchTape(helpers[thread]);
    run(thread, omp_get_num_threads());
    switchTape(previous);
  }
}

int64_t cotan_team_threads(const cotan_member *member) { return member->threads; }

void cotan_team_barrier(const cotan_member *member) {
  if (member->threads > 1) {
#pragma omp barrier
  }
}
