// The task that bench/search.py gives a C++ peer on standard input, as numbers and words:
//   nodes arcs queries passes metric;  each arc: tail head cost;
//   unless the metric is "none", each node: x y;  each query: start goal.
#pragma once
#include <chrono>
#include <cstdio>
#include <iostream>
#include <string>
#include <vector>

struct Task {
    unsigned nodes, passes;
    std::string metric;
    std::vector<unsigned> tail, head, start, goal;
    std::vector<double> cost, x, y;
};

inline Task read_task() {
    Task task;
    size_t arcs, queries;
    std::ios::sync_with_stdio(false);
    std::cin >> task.nodes >> arcs >> queries >> task.passes >> task.metric;
    task.tail.resize(arcs), task.head.resize(arcs), task.cost.resize(arcs);
    for (size_t i = 0; i < arcs; i++) std::cin >> task.tail[i] >> task.head[i] >> task.cost[i];
    if (task.metric != "none") task.x.resize(task.nodes), task.y.resize(task.nodes);
    for (size_t i = 0; i < task.x.size(); i++) std::cin >> task.x[i] >> task.y[i];
    task.start.resize(queries), task.goal.resize(queries);
    for (size_t i = 0; i < queries; i++) std::cin >> task.start[i] >> task.goal[i];
    return task;
}

// Prints the mean milliseconds a query of the best pass, then each cost; -1 is no route.
template <class Solve> void time_queries(const Task &task, Solve solve) {
    std::vector<double> costs(task.start.size());
    double best = 1e300;
    for (unsigned pass = 0; pass < task.passes; pass++) {
        auto began = std::chrono::steady_clock::now();
        for (size_t i = 0; i < costs.size(); i++) costs[i] = solve(task.start[i], task.goal[i]);
        std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - began;
        best = std::min(best, took.count() / costs.size());
    }
    std::printf("%g\n", best);
    for (double cost : costs) std::printf("%.17g\n", cost);
}
