#include "AutoDiff/Tape/MinCut.h"

#include <gtest/gtest.h>

#include <random>

namespace cotan {
namespace {

TEST(MinCut, MatchesExhaustiveSearch) {
  constexpr unsigned nodes = 8;
  // NOLINTNEXTLINE(bugprone-random-generator-seed)
  std::mt19937 engine(1);
  for (int round = 0; round < 200; ++round) {
    MinCut graph;
    while (graph.addNode() + 1 < nodes) {
    }
    std::vector<std::tuple<unsigned, unsigned, int64_t>> edges;
    for (int i = 0; i < 20; ++i) {
      edges.push_back({engine() % nodes, engine() % nodes, engine() % 9});
      std::apply([&](auto... edge) { graph.addEdge(edge...); }, edges.back());
    }
    const auto capacity = [&](unsigned sourceSide) {
      int64_t total = 0;
      for (const auto &[from, to, weight] : edges)
        total += (sourceSide >> from & 1) && !(sourceSide >> to & 1) ? weight : 0;
      return total;
    };
    int64_t best = MinCut::infinite;
    for (unsigned side = 1; side < 1U << nodes; side += 4)
      best = std::min(best, capacity(side));
    graph.solve();
    unsigned found = 0;
    for (unsigned node = 0; node < nodes; ++node)
      found |= static_cast<unsigned>(graph.isOnSourceSide(node)) << node;
    EXPECT_EQ(found & 3, 1U);
    EXPECT_EQ(capacity(found), best);
  }
}

TEST(MinCut, HandlesLongChains) {
  MinCut graph;
  MinCut::Node last = MinCut::source;
  for (int i = 0; i < 500000; ++i) {
    const MinCut::Node next = graph.addNode();
    graph.addEdge(std::exchange(last, next), next, 2);
  }
  graph.addEdge(last, MinCut::sink, 1);
  graph.solve();
  EXPECT_TRUE(graph.isOnSourceSide(last));
}

} // namespace
} // namespace cotan
