// Times ChristopheSteininger/c4. Reads one position a line (columns from 1), and prints its score
// and the milliseconds taken. The table is cleared between positions, outside the timing.
#include <chrono>
#include <iostream>
#include <string>

#include "solver/position.h"
#include "solver/solver.h"

int main() {
    Solver solver;
    for (std::string columns; std::getline(std::cin, columns);) {
        Position position;
        for (char column : columns) position.move(column - '1');
        solver.clear_state();
        auto started = std::chrono::steady_clock::now();
        int score = solver.solve_strong(position);
        std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - started;
        std::cout << score << ' ' << took.count() << ' '
                  << solver.get_merged_stats().get_num_nodes() << std::endl;
    }
}
