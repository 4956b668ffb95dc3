// Times OpenSpiel's MCTS on the empty Connect Four board: runs the number of simulations given as
// the argument, one random playout each, and prints how many it made a second.
#include <chrono>
#include <iostream>
#include <memory>
#include <string>

#include "open_spiel/algorithms/mcts.h"
#include "open_spiel/spiel.h"

int main(int, char **arguments) {
    using namespace open_spiel::algorithms;
    auto game = open_spiel::LoadGame("connect_four");
    auto playout = std::make_shared<RandomRolloutEvaluator>(1, 0);
    MCTSBot bot(*game, playout, /*uct_c=*/2, std::stoi(arguments[1]), /*max_memory_mb=*/2048,
                /*solve=*/true, /*seed=*/0, /*verbose=*/false);
    auto started = std::chrono::steady_clock::now();
    auto root = bot.MCTSearch(*game->NewInitialState());
    std::chrono::duration<double> took = std::chrono::steady_clock::now() - started;
    std::cout << root->explore_count / took.count() << '\n';
}
