#include <quoin/quoin.hpp>

#include <string>
#include <vector>

struct Bag {
    std::string owner = "ann";
    std::vector<int> coins;
};
QN_FIELDS(Bag, owner, coins);

int main() {
    quoin::world world;
    world.spawn(Bag{});
    world.system("award", [](Bag &bag) { bag.coins.push_back(42); });
    world.step(1);
    int found = 0;
    world.each("Bag.coins[0] == 42", [&](const Bag &bag) { found += bag.owner == "ann"; });
    return found == 1 ? 0 : 1;
}
