/* The complete methods of bench/textbook.py, each written by hand for one kind of problem:
 *
 *     baseline-textbook METHOD < GRAPH
 *
 * Prints the answer, the nodes and the time, as JSON. */
#include "graph.h"

enum { MOST_SMALL = 64, MOST_LONG = 1 << 14, MOST_VALUES = 256, MOST_STATES = 1 << 20 };
#define BIT(n) (UINT64_C(1) << (n))
#define EACH(value, set)                                                                           \
    for (uint64_t value##_rest = (set), value;                                                     \
         value##_rest && (value = (uint64_t)__builtin_ctzll(value##_rest), 1);                     \
         value##_rest &= value##_rest - 1)

static uint64_t nodes;

/* The ends of an edge differ, and not by its number: queens, or with 0 a colouring. */
static uint64_t allowed_by(uint64_t value, int number) {
    return ~(BIT(value) | BIT(value) << number | BIT(value) >> number);
}

static uint64_t plain_search(int variable) {
    static int chosen[MOST_SMALL];
    if (variable == count) return 1;
    uint64_t solutions = 0, legal = BIT(values) - 1;
    EACH_ARC(arc, variable)
        if ((unsigned)arcs[arc].to < (unsigned)variable)
            legal &= allowed_by((uint64_t)chosen[arcs[arc].to], arcs[arc].number);
    EACH(value, legal) {
        chosen[variable] = (int)value;
        nodes++;
        solutions += plain_search(variable + 1);
    }
    return solutions;
}

static bool forward_check(uint64_t *domains, uint64_t open, int variable, uint64_t value) {
    EACH_ARC(arc, variable)
        if (open >> arcs[arc].to & 1 &&
            !(domains[arcs[arc].to] &= allowed_by(value, arcs[arc].number)))
            return false;
    return true;
}

static bool maintain_arcs(uint64_t *domains, uint64_t open, int variable, uint64_t value) {
    domains[variable] = BIT(value);
    for (uint64_t waiting = BIT(variable); waiting;) {
        int changed = __builtin_ctzll(waiting);
        waiting &= waiting - 1;
        EACH_ARC(arc, changed) {
            uint64_t supported = 0, *domain = &domains[arcs[arc].to];
            if (!(open >> arcs[arc].to & 1)) continue;
            EACH(own, domains[changed])
                if (!(*domain & ~(supported |= allowed_by(own, arcs[arc].number)))) break;
            if (*domain & ~supported) waiting |= BIT(arcs[arc].to);
            if (!(*domain &= supported)) return false;
        }
    }
    return true;
}

/* Lists a variable's values, those first that take the fewest from its neighbours if `by_harm`. */
static int list_values(const uint64_t *domains, uint64_t open, int variable, bool by_harm,
                       int *list) {
    int length = 0;
    EACH(value, domains[variable]) {
        int key = (int)value, place = length++;
        if (by_harm)
            EACH_ARC(arc, variable)
                if (open >> arcs[arc].to & 1)
                    key += MOST_SMALL * __builtin_popcountll(domains[arcs[arc].to] &
                                                             ~allowed_by(value, arcs[arc].number));
        for (; by_harm && place > 0 && list[place - 1] > key; place--)
            list[place] = list[place - 1];
        list[place] = key;
    }
    return length;
}

static bool sorts_values;

/* The variable with the fewest values first. */
static uint64_t filtered_search(const uint64_t *domains, uint64_t open, bool keeps_arcs) {
    if (!open) return 1;
    int variable = 0, fewest = MOST_SMALL, list[MOST_SMALL];
    EACH(other, open) {
        int size = __builtin_popcountll(domains[other]);
        if (size < fewest) fewest = size, variable = (int)other;
    }
    uint64_t solutions = 0, next[MOST_SMALL];
    open &= ~BIT(variable);
    int length = list_values(domains, open, variable, sorts_values && fewest > 1, list);
    for (int i = 0; i < length; i++) {
        memcpy(next, domains, (size_t)count * sizeof *next);
        nodes++;
        if ((keeps_arcs ? maintain_arcs : forward_check)(next, open, variable,
                                                         (uint64_t)list[i] % MOST_SMALL))
            solutions += filtered_search(next, open, keeps_arcs);
    }
    return solutions;
}

static uint64_t search(bool keeps_arcs) {
    uint64_t domains[MOST_SMALL];
    for (int v = 0; v < count; v++) domains[v] = BIT(values) - 1;
    return filtered_search(domains, BIT(count) - 1, keeps_arcs);
}

static uint64_t no_filter(void) { return plain_search(0); }
static uint64_t forward_checking(void) { return search(false); }
static uint64_t ac3(void) { return search(true); }

static uint64_t least_constraining(void) {
    sorts_values = true;
    return search(false);
}

/* The ways to colour the tree below a variable, for each of its values. */
static void count_below(const uint64_t *domains, uint64_t *open, int variable, uint64_t *ways) {
    *open &= ~BIT(variable);
    for (int value = 0; value < values; value++) ways[value] = domains[variable] >> value & 1;
    EACH_ARC(arc, variable) {
        uint64_t below[MOST_SMALL];
        if (!(*open >> arcs[arc].to & 1)) continue;
        count_below(domains, open, arcs[arc].to, below);
        EACH(value, domains[variable]) {
            uint64_t sum = 0;
            EACH(other, domains[arcs[arc].to] & allowed_by(value, arcs[arc].number))
                sum += below[other];
            ways[value] *= sum;
        }
    }
}

static uint64_t condition(const uint64_t *domains, uint64_t open, uint64_t cut) {
    uint64_t total = !cut, next[MOST_SMALL];
    while (!cut && open) {
        uint64_t sum = 0;
        count_below(domains, &open, __builtin_ctzll(open), next);
        for (int value = 0; value < values; value++) sum += next[value];
        total *= sum;
    }
    if (!cut) return total;
    int variable = __builtin_ctzll(cut);
    EACH(value, domains[variable]) {
        memcpy(next, domains, (size_t)count * sizeof *next);
        if (forward_check(next, open & ~BIT(variable), variable, value))
            total += condition(next, open & ~BIT(variable), cut & (cut - 1));
    }
    return total;
}

/* The size of the cutset, and its members, follow the edges. */
static uint64_t cutset(void) {
    uint64_t domains[MOST_SMALL], cut = 0;
    for (int members = read_number(); members > 0; members--) cut |= BIT(read_number());
    for (int v = 0; v < count; v++) domains[v] = BIT(values) - 1;
    return condition(domains, BIT(count) - 1, cut);
}

/* AC-3, where each edge's second end is at least its number above the first. The values left. */
static uint64_t arc_consistency(void) {
    static bool is_gone[MOST_LONG][MOST_VALUES], is_waiting[2 * MOST];
    static int queue[2 * MOST];
    uint64_t left = (uint64_t)count * (uint64_t)values;
    int head = 0, waiting = 2 * edges;
    for (int arc = 0; arc < waiting; arc++) queue[arc] = arc, is_waiting[arc] = true;
    for (; waiting > 0; waiting--, head = (head + 1) % (2 * MOST)) {
        int arc = queue[head], target = arcs[arc].to, source = arcs[arc ^ 1].to;
        int sign = arc % 2 ? -1 : 1;
        uint64_t before = left;
        is_waiting[arc] = false;
        for (int x = 0, y; x < values; x++) {
            if (is_gone[target][x]) continue;
            for (y = 0; y < values && (is_gone[source][y] || sign * (x - y) < arcs[arc].number);)
                y++;
            if (y == values) is_gone[target][x] = true, left--;
        }
        if (left < before)
            EACH_ARC(next, target) {
                if (is_waiting[next] || next == (arc ^ 1)) continue;
                is_waiting[next] = true;
                queue[(head + waiting++) % (2 * MOST)] = next;
            }
    }
    return left;
}

/* Composes the relations, as matrices of bits, until none changes. The values left. */
static uint64_t path_consistency(void) {
    static uint64_t rows[MOST_SMALL][MOST_SMALL][MOST_SMALL];
    uint64_t left = 0, all = BIT(values) - 1;
    for (int a = 0; a < count; a++)
        EACH(x, all) {
            for (int b = 0; b < count; b++) rows[a][b][x] = a == b ? BIT(x) : all;
            EACH_ARC(arc, a) rows[a][arcs[arc].to][x] &= allowed_by(x, arcs[arc].number);
        }
    for (uint64_t changed = 1; changed;) {
        changed = 0;
        for (int via = 0; via < count; via++)
            for (int a = 0; a < count; a++)
                for (int b = 0; b < count; b++)
                    for (int x = 0; x < values; x++) {
                        uint64_t lacking = rows[a][b][x];
                        EACH(y, rows[a][via][x])
                            if (!(lacking &= ~rows[via][b][y])) break;
                        rows[a][b][x] &= ~lacking;
                        changed |= lacking;
                    }
    }
    for (int a = 0; a < count; a++)
        EACH(x, all) left += rows[a][a][x] != 0;
    return left;
}

/* A labelling costs each value's distance from what its variable would like, and each edge's number
 * times the distance between its ends. */
static int64_t own_cost(int variable, int value) { return 3 * abs(value - variable * 7 % values); }

static int64_t least_of(const int64_t *costs, int length) {
    int64_t least = costs[0];
    for (int i = 1; i < length; i++) least = costs[i] < least ? costs[i] : least;
    return least;
}

/* Edge e joins variable e + 1 to its parent. */
static uint64_t tree(void) {
    static int64_t costs[MOST_LONG][MOST_SMALL];
    for (int v = count; v-- > 0;) {
        for (int x = 0; x < values; x++) costs[v][x] += own_cost(v, x);
        for (int y = 0; v > 0 && y < values; y++) {
            int64_t least = INT64_MAX;
            for (int x = 0; x < values; x++) {
                int64_t cost = costs[v][x] + arcs[2 * v - 2].number * abs(x - y);
                least = cost < least ? cost : least;
            }
            costs[arcs[2 * v - 1].to][y] += least;
        }
    }
    return (uint64_t)least_of(costs[0], values);
}

/* For a grid, by rows: a state is the last row's worth of values, the latest lowest. */
static uint64_t tree_decomposition(void) {
    static int64_t tables[2][MOST_STATES];
    int width = read_number(), inner = 1;
    for (int i = 1; i < width; i++) inner *= values;
    for (int v = 0; v < count; v++) {
        int64_t *before = tables[v % 2], *after = tables[1 - v % 2], beside = 0, above = 0;
        EACH_ARC(arc, v) {
            if (arcs[arc].to == v - 1) beside = arcs[arc].number;
            if (arcs[arc].to == v - width) above = arcs[arc].number;
        }
        for (int x = 0; x < values; x++)
            for (int kept = 0, own = (int)own_cost(v, x); kept < inner; kept++) {
                int64_t least = INT64_MAX;
                for (int y = 0; y < values; y++) {
                    int64_t cost = before[y * inner + kept] + above * abs(x - y);
                    least = cost < least ? cost : least;
                }
                after[kept * values + x] = least + own + beside * abs(x - kept % values);
            }
    }
    return (uint64_t)least_of(tables[count % 2], inner * values);
}

static const struct {
    const char *name;
    uint64_t (*solve)(void);
} methods[] = {
    {"none", no_filter},
    {"forward_checking", forward_checking},
    {"ac3", ac3},
    {"lcv", least_constraining},
    {"cutset", cutset},
    {"arcs", arc_consistency},
    {"paths", path_consistency},
    {"tree", tree},
    {"tree_decomposition", tree_decomposition},
};

int main(int argument_count, char **arguments) {
    for (size_t i = 0; argument_count == 2 && i < sizeof methods / sizeof *methods; i++) {
        if (strcmp(arguments[1], methods[i].name) != 0) continue;
        read_graph();
        double started = now_ms();
        unsigned long long answer = methods[i].solve();
        printf("{\"answer\": %llu, \"nodes\": %llu, \"ms\": %g}\n", answer,
               (unsigned long long)nodes, now_ms() - started);
        return 0;
    }
    fputs("usage: baseline-textbook METHOD < GRAPH\n", stderr);
    return 2;
}
