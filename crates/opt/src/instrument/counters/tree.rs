//! Chooses the arcs that get no counter: a spanning tree of the greatest frequency, by Kruskal's method.

use keel_ir::analysis::Frequencies;

use super::graph::{Arc, ENTRY, EXIT, Graph, Site};

pub fn choose(graph: &mut Graph, frequencies: &Frequencies) {
    let of_site = |&site: &Site| match site {
        Site::Start => frequencies.block(keel_ir::Block::ENTRY),
        Site::Edge(block, index) => frequencies.edge(block, index),
        Site::End(block) => frequencies.block(block),
    };
    let frequency = |arc: &Arc| arc.sites.iter().map(of_site).sum::<f32>();
    let mut arcs: Vec<_> = graph.arcs.iter_mut().map(|arc| (frequency(arc), arc)).collect();
    // Fake arcs cannot be counted. They close no cycle, since no node has two.
    arcs.sort_by(|(these, a), (those, b)| {
        b.is_fake().cmp(&a.is_fake()).then(those.total_cmp(these))
    });
    let mut leaders: Vec<usize> = (0..graph.node_count).collect();
    leaders[EXIT] = ENTRY;
    for (_, arc) in arcs {
        let (from, to) = (leader(&mut leaders, arc.from), leader(&mut leaders, arc.to));
        arc.is_on_tree = from != to;
        leaders[from] = to;
    }
}

/// The node at the end of the links from this one, which get shorter on the way.
pub fn leader(links: &mut [usize], mut node: usize) -> usize {
    while links[node] != node {
        links[node] = links[links[node]];
        node = links[node];
    }
    node
}
