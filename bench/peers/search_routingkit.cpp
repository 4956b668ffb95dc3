// RoutingKit's contraction hierarchy, with the path unpacked.
// Its task and its output are those of search_task.h.
#include "search_task.h"

#include <routingkit/contraction_hierarchy.h>

int main() {
    Task task = read_task();
    std::vector<unsigned> weight(task.cost.begin(), task.cost.end()), path;
    auto hierarchy =
        RoutingKit::ContractionHierarchy::build(task.nodes, task.tail, task.head, weight);
    RoutingKit::ContractionHierarchyQuery query(hierarchy);
    time_queries(task, [&](unsigned start, unsigned goal) {
        query.reset().add_source(start).add_target(goal).run();
        path = query.get_node_path();
        return query.get_distance() == RoutingKit::inf_weight ? -1.0 : query.get_distance();
    });
}
