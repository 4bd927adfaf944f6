//! A graph as text, as Graphviz and as Mermaid.

use std::fmt::{self, Write};

use super::Graph;
use super::entries::{NodeEntry, Origin, Work};

/// A box of the drawing.
struct Vertex {
    id: String,
    label: String,
    /// Whether it is an input or output of the graph, not a node.
    is_terminal: bool,
}

struct Edge {
    from: String,
    to: String,
    label: String,
    /// Whether it reaches into a later frame.
    is_delayed: bool,
}

impl Graph {
    /// The graph in Graphviz's DOT language.
    pub fn to_graphviz(&self) -> String {
        let quote =
            |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
        let mut dot = String::from("digraph spg {\n    rankdir=LR;\n");
        for Vertex { id, label, is_terminal } in self.vertices() {
            let shape = if is_terminal { "ellipse" } else { "box" };
            let _ = writeln!(dot, "    {id} [label={}, shape={shape}];", quote(&label));
        }
        for Edge { from, to, label, is_delayed } in self.edges() {
            let style = if is_delayed { ", style=dashed" } else { "" };
            let _ = writeln!(dot, "    {from} -> {to} [label={}{style}];", quote(&label));
        }
        dot + "}\n"
    }

    /// The graph as a Mermaid flowchart.
    pub fn to_mermaid(&self) -> String {
        let escape = |c: char| match c.is_alphanumeric() || " _-./,()".contains(c) {
            true => c.to_string(),
            false => format!("#{};", u32::from(c)),
        };
        let quote = |text: &str| format!("\"{}\"", text.chars().map(escape).collect::<String>());
        let mut chart = String::from("flowchart LR\n");
        for Vertex { id, label, is_terminal } in self.vertices() {
            let (open, close) = if is_terminal { ("([", "])") } else { ("[", "]") };
            let _ = writeln!(chart, "    {id}{open}{}{close}", quote(&label));
        }
        for Edge { from, to, label, is_delayed } in self.edges() {
            let arrow = if is_delayed { "-.->" } else { "-->" };
            let label = if label.is_empty() { label } else { format!("|{}|", quote(&label)) };
            let _ = writeln!(chart, "    {from} {arrow}{label} {to}");
        }
        chart
    }

    fn vertices(&self) -> Vec<Vertex> {
        let terminal = |id: String, label: &str| Vertex { id, label: label.to_owned(), is_terminal: true };
        let ports = || self.ports.iter().enumerate();
        let inputs = ports().filter(|(_, port)| matches!(port.origin, Origin::Input));
        let outputs = ports().filter(|(_, port)| port.wanted);
        let nodes = self.nodes.iter().enumerate();
        (inputs.map(|(index, port)| terminal(format!("in{index}"), &port.name)))
            .chain(nodes.map(|(index, node)| Vertex {
                id: format!("n{index}"),
                label: label(node),
                is_terminal: false,
            }))
            .chain(outputs.map(|(index, port)| terminal(format!("out{index}"), &port.name)))
            .collect()
    }

    fn edges(&self) -> Vec<Edge> {
        let mut edges = Vec::new();
        let mut connect = |port: usize, to: String, label: &str, is_delayed: bool| {
            let from = match self.ports[port].origin {
                Origin::Input => format!("in{port}"),
                Origin::Node(node) => format!("n{node}"),
                Origin::Value => return,
            };
            edges.push(Edge { from, to, label: label.to_owned(), is_delayed });
        };
        for (index, node) in self.nodes.iter().enumerate() {
            match &node.work {
                Work::History(history) => {
                    history.of.into_iter().for_each(|of| connect(of, format!("n{index}"), "", true))
                }
                work => {
                    for input in &node.inputs {
                        let label = if matches!(work, Work::Node(_)) { &input.name } else { "" };
                        input.ports.iter().for_each(|&port| connect(port, format!("n{index}"), label, false));
                    }
                }
            }
        }
        for (index, _) in self.ports.iter().enumerate().filter(|(_, port)| port.wanted) {
            connect(index, format!("out{index}"), "", false);
        }
        edges
    }

    /// What feeds a port, as the listing names it.
    fn source(&self, port: usize) -> Option<String> {
        let name = &self.ports[port].name;
        match self.ports[port].origin {
            Origin::Input => Some(name.clone()),
            Origin::Node(node) if self.nodes[node].outputs.len() == 1 => Some(self.nodes[node].name.clone()),
            Origin::Node(node) => Some(format!("{}.{name}", self.nodes[node].name)),
            Origin::Value => None,
        }
    }
}

fn label(node: &NodeEntry) -> String {
    match (&node.work, node.api) {
        (Work::HandOver(hand_over), _) => format!("{} ({})", node.name, hand_over.describe()),
        (_, Some(api)) => format!("{} ({})", node.name, api),
        (_, None) => node.name.clone(),
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.recorder.devices().try_for_each(|device| writeln!(f, "device: {}", device.info()))?;
        for node in &self.nodes {
            let sources: Vec<String> = node.follows().filter_map(|port| self.source(port)).collect();
            let arrow = if sources.is_empty() { "" } else { " <- " };
            writeln!(f, "{}{arrow}{}", label(node), sources.join(", "))?;
        }
        self.recorder.fusion_notes().try_for_each(|line| writeln!(f, "{line}"))
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
