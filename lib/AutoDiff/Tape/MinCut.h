#pragma once

#include <cstdint>
#include <vector>

namespace cotan {

/// A flow network, cut by Dinic's algorithm.
class MinCut {
public:
  using Node = unsigned;
  static constexpr Node source = 0, sink = 1;
  static constexpr int64_t infinite = int64_t{1} << 60;

  Node addNode();
  void addEdge(Node from, Node to, int64_t capacity);
  /// Some cut must have a finite capacity.
  void solve();
  /// Of the cheapest cuts, in the one with the smallest side of the source.
  bool isOnSourceSide(Node node) const { return levels[node] >= 0; }

private:
  struct Edge {
    Node to;
    int64_t capacity;
  };

  bool findLevels();
  void saturate();

  /// Edge e ^ 1 is the reverse of edge e.
  std::vector<Edge> edges;
  std::vector<std::vector<unsigned>> outgoing{2};
  std::vector<int> levels;
};

} // namespace cotan
