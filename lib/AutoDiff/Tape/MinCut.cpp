#include "AutoDiff/Tape/MinCut.h"

#include <algorithm>

namespace cotan {

MinCut::Node MinCut::addNode() {
  outgoing.emplace_back();
  return outgoing.size() - 1;
}

void MinCut::addEdge(Node from, Node to, int64_t capacity) {
  outgoing[from].push_back(edges.size());
  edges.push_back({to, capacity});
  outgoing[to].push_back(edges.size());
  edges.push_back({from, 0});
}

bool MinCut::findLevels() {
  levels.assign(outgoing.size(), -1);
  levels[source] = 0;
  std::vector<Node> queue{source};
  for (size_t i = 0; i < queue.size(); ++i)
    for (const unsigned index : outgoing[queue[i]])
      if (const Edge &edge = edges[index]; edge.capacity > 0 && levels[edge.to] < 0) {
        levels[edge.to] = levels[queue[i]] + 1;
        queue.push_back(edge.to);
      }
  return levels[sink] >= 0;
}

/// Depth first, without recursion: paths are as long as the program's longest chain of ops.
void MinCut::saturate() {
  std::vector<size_t> tried(outgoing.size());
  std::vector<unsigned> path;
  for (;;) {
    const Node node = path.empty() ? source : edges[path.back()].to;
    if (node == sink) {
      int64_t flow = infinite;
      for (const unsigned index : path)
        flow = std::min(flow, edges[index].capacity);
      for (const unsigned index : path) {
        edges[index].capacity -= flow;
        edges[index ^ 1].capacity += flow;
      }
      path.clear();
    } else if (tried[node] < outgoing[node].size()) {
      const unsigned index = outgoing[node][tried[node]];
      if (edges[index].capacity > 0 && levels[edges[index].to] == levels[node] + 1)
        path.push_back(index);
      else
        ++tried[node];
    } else if (path.empty()) {
      return;
    } else {
      levels[node] = -1;
      path.pop_back();
    }
  }
}

void MinCut::solve() {
  while (findLevels())
    saturate();
}

} // namespace cotan
