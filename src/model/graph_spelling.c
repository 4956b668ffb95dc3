/* Finds a node whose edges were split by a slip in its name. */
#include "model/graph.h"

static bool is_dead_end(const sd_graph *graph, uint32_t node) {
    return graph->out.first[node] == graph->out.first[node + 1];
}

/* The node that is named as this one is, less the spaces at its ends; or SD_NO_ID. One that leads
 * to this one is meant to differ, as in a graph of a text's prefixes. */
static sd_status find_trimmed(sd_run *run, const sd_graph *graph, uint32_t node, uint32_t *twin) {
    sd_label label = graph->nodes.list.items[node], rest = sd_label_trim(label);
    *twin = rest.number < label.number ? sd_labels_find(&graph->nodes, rest) : SD_NO_ID;
    if (*twin == SD_NO_ID) return SD_OK;
    uint32_t first = graph->out.first[*twin], end = graph->out.first[*twin + 1];
    for (uint32_t i = first; i < end; i++)
        if (graph->out.arcs[i].to == node) *twin = SD_NO_ID;
    return sd_tick(run, end - first);
}

/* The integer that a node's text spells, if one of the two leads nowhere; or SD_NO_ID. */
static uint32_t find_unquoted(const sd_graph *graph, uint32_t node, sd_label label) {
    sd_label number;
    if (!sd_label_spells_integer(label.text, &number)) return SD_NO_ID;
    uint32_t twin = sd_labels_find(&graph->nodes, number);
    return twin != SD_NO_ID && (is_dead_end(graph, node) || is_dead_end(graph, twin)) ? twin
                                                                                      : SD_NO_ID;
}

sd_status sd_graph_check_spelling(sd_run *run, const sd_graph *graph, const sd_path *at) {
    const sd_label *labels = graph->nodes.list.items;
    for (uint32_t node = 0; sd_labels_may_have_text(&graph->nodes) && node < sd_graph_size(graph);
         node++) {
        SD_TRY(sd_tick(run, 1));
        if (!labels[node].text) continue;
        uint32_t twin;
        SD_TRY(find_trimmed(run, graph, node, &twin));
        if (twin == SD_NO_ID) twin = find_unquoted(graph, node, labels[node]);
        if (twin != SD_NO_ID)
            return sd_invalid(run, at,
                              "%s and %s are different nodes: if they are one, spell it one way; "
                              "if not, rename either",
                              sd_label_show(labels[node]).text, sd_label_show(labels[twin]).text);
    }
    return SD_OK;
}
