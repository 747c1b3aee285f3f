//! Control-flow graphs: laid out for the page by the crate `layout-rs`, or written for Graphviz.

use keel_backend::trace::{Line, Step, Trace};
use layout::core::base::Orientation;
use layout::core::format::{ClipHandle, RenderBackend};
use layout::core::geometry::Point;
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

/// The time of a layout grows with the square of its edges. A page for one function can afford more.
const MOST_EDGES: usize = 40;
const MOST_EDGES_IF_ALONE: usize = 250;

const BOX: (f64, f64) = (56.0, 26.0);

fn blocks<'a>(trace: &'a Trace, step: &'a Step) -> impl Iterator<Item = Vec<&'a Line>> {
    let line = |&index: &u32| &trace.lines[index as usize];
    step.lines
        .chunk_by(move |_, next| line(next).block.is_none())
        .map(move |it| it.iter().map(line).collect())
}

/// For each block, in order, the places of its successors in that order.
type Shape = Vec<Vec<usize>>;

/// Most passes keep the shape of the graph, and small functions share theirs.
#[derive(Default)]
pub struct Drawings {
    most_edges: usize,
    numbers: FxHashMap<Shape, usize>,
    drawings: Vec<Value>,
}

impl Drawings {
    pub fn new(is_for_one_function: bool) -> Drawings {
        let most_edges = if is_for_one_function { MOST_EDGES_IF_ALONE } else { MOST_EDGES };
        Drawings { most_edges, ..Drawings::default() }
    }

    /// `None` for a graph that is too large.
    pub fn number(&mut self, trace: &Trace, step: &Step) -> Option<usize> {
        let lines = || step.lines.iter().map(|&index| &trace.lines[index as usize]);
        if lines().flat_map(|line| &line.successors).nth(self.most_edges).is_some() {
            return None;
        }
        let places: FxHashMap<u32, usize> =
            lines().filter_map(|line| line.block).zip(0..).collect();
        let successors = |block: Vec<&Line>| {
            let mut targets: Vec<_> =
                block.iter().flat_map(|line| &line.successors).map(|it| places[it]).collect();
            targets.dedup();
            targets
        };
        let shape = blocks(trace, step).map(successors).collect();
        Some(*self.numbers.entry(shape).or_insert_with_key(|shape| {
            self.drawings.push(draw(shape));
            self.drawings.len() - 1
        }))
    }

    pub fn into_values(self) -> Vec<Value> {
        self.drawings
    }
}

fn draw(shape: &Shape) -> Value {
    let mut graph = VisualGraph::new(Orientation::TopToBottom);
    let mut add = |_| {
        let (look, size) = (StyleAttr::simple(), Point::new(BOX.0, BOX.1));
        graph.add_node(Element::create(
            ShapeKind::new_box(""),
            look,
            Orientation::LeftToRight,
            size,
        ))
    };
    let nodes: Vec<_> = shape.iter().map(&mut add).collect();
    for (source, targets) in shape.iter().enumerate() {
        targets
            .iter()
            .for_each(|&target| graph.add_edge(Arrow::simple(""), nodes[source], nodes[target]));
    }
    let mut canvas = Canvas::default();
    graph.do_it(false, false, false, &mut canvas);
    json!({ "boxes": canvas.boxes, "arrows": canvas.arrows })
}

/// Takes only the geometry; the page gives it labels and colours.
#[derive(Default)]
struct Canvas {
    /// Left, top, width and height, in the order of the blocks.
    boxes: Vec<[i32; 4]>,
    /// The points of a spline, and whether its head is at its start.
    arrows: Vec<(Vec<i32>, bool)>,
}

impl RenderBackend for Canvas {
    fn draw_rect(
        &mut self,
        corner: Point,
        size: Point,
        _: &StyleAttr,
        _: Option<String>,
        _: Option<ClipHandle>,
    ) {
        self.boxes.push([corner.x, corner.y, size.x, size.y].map(|it| it as i32));
    }

    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        _: bool,
        heads: (bool, bool),
        _: &StyleAttr,
        _: Option<String>,
        _: &str,
    ) {
        let points = path.iter().flat_map(|(a, b)| [a.x, a.y, b.x, b.y]);
        self.arrows.push((points.map(|it| it as i32).collect(), heads.0));
    }

    fn draw_line(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_circle(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_text(&mut self, _: Point, _: &str, _: &StyleAttr) {}

    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}

/// A function's last step, in Graphviz's language.
pub fn dot(name: &str, trace: &Trace) -> String {
    // In a label, Graphviz also reads HTML's entities.
    let quoted = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    let name = quoted(name);
    let mut text = format!(
        "digraph \"{name}\" {{\n    label=\"{name}\"; labelloc=t;\n    node [shape=box, fontname=monospace];\n"
    );
    for block in trace.steps.last().into_iter().flat_map(|step| blocks(trace, step)) {
        let number = block[0].block.unwrap_or_default();
        let label: String = block.iter().map(|line| quoted(&line.text) + "\\l").collect();
        text += &format!("    b{number} [label=\"{label}\"];\n");
        for target in block.iter().flat_map(|line| &line.successors) {
            text += &format!("    b{number} -> b{target};\n");
        }
    }
    text + "}\n"
}
