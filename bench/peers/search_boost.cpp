// Boost.Graph on a compressed sparse row graph: A* where there are coordinates, else Dijkstra.
// Its task and its output are those of search_task.h. Given any argument, it builds the graph anew
// for each query, as solverd must for an inline model.
#include "search_task.h"

#include <boost/graph/astar_search.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>
#include <cmath>

using Graph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, double,
                                                 boost::no_property, unsigned, unsigned>;

struct Found {};

template <class Visitor> struct StopAt : Visitor {
    unsigned goal;
    void examine_vertex(unsigned node, const Graph &) const {
        if (node == goal) throw Found{};
    }
};

struct Estimate : boost::astar_heuristic<Graph, double> {
    const Task *task;
    unsigned goal;
    bool is_octile;
    double operator()(unsigned node) const {
        double dx = std::abs(task->x[node] - task->x[goal]),
               dy = std::abs(task->y[node] - task->y[goal]);
        if (is_octile) return std::max(dx, dy) + (M_SQRT2 - 1) * std::min(dx, dy);
        return std::sqrt(dx * dx + dy * dy);
    }
};

int main(int argument_count, char **) {
    Task task = read_task();
    std::vector<std::pair<unsigned, unsigned>> arcs;
    for (size_t i = 0; i < task.tail.size(); i++) arcs.emplace_back(task.tail[i], task.head[i]);
    auto build = [&] {
        return Graph(boost::edges_are_unsorted_multi_pass, arcs.begin(), arcs.end(),
                     task.cost.begin(), task.nodes);
    };
    const Graph kept = build();
    std::vector<unsigned> parent(task.nodes), path;
    std::vector<double> distance(task.nodes), rank(task.nodes);
    std::vector<boost::default_color_type> colour(task.nodes);
    time_queries(task, [&](unsigned start, unsigned goal) {
        const Graph fresh = argument_count > 1 ? build() : Graph(),
                    &graph = argument_count > 1 ? fresh : kept;
        auto weights = boost::weight_map(get(boost::edge_bundle, graph));
        auto parents = weights.predecessor_map(parent.data());
        auto maps = parents.distance_map(distance.data());
        try {
            if (task.x.empty())
                boost::dijkstra_shortest_paths_no_color_map(
                    graph, start, maps.visitor(StopAt<boost::default_dijkstra_visitor>{{}, goal}));
            else
                boost::astar_search(graph, start,
                                    Estimate{{}, &task, goal, task.metric == "octile"},
                                    maps.rank_map(rank.data())
                                        .color_map(colour.data())
                                        .visitor(StopAt<boost::default_astar_visitor>{{}, goal}));
        } catch (Found) {
            path.clear();
            for (unsigned node = goal; node != start; node = parent[node]) path.push_back(node);
            return distance[goal];
        }
        return -1.0;
    });
}
