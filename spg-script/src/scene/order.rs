//! Finds the nodes that lead to what is wanted, and an order to run them in.

use std::collections::HashMap;

use spg_runtime::{Error, Result};

use super::limits::MAX_NODES;
use super::links::{Links, Origin, Source};
use super::mistake::{mistake, wrong};
use super::node::Node;

/// The most nodes of a cycle that a message names.
const MAX_NAMED: usize = 200;

/// Every node that `wanted` depends on, each after those whose outputs of the same frame it reads.
pub(super) fn nodes_for<'a>(wanted: impl Iterator<Item = &'a Source>, links: &Links) -> Result<Vec<Node>> {
    let (mut nodes, mut positions) = (Vec::<Node>::new(), HashMap::new());
    let mut remembered = Vec::new();
    let mut pending: Vec<Source> = wanted.cloned().collect();
    while let Some(Source { origin, frames_back }) = pending.pop() {
        let Origin::Output { node: path, port } = origin else { continue };
        if !positions.contains_key(&path) {
            if nodes.len() == MAX_NODES {
                return Err(mistake(format!("the graph is over the limit of {MAX_NODES} nodes"), "split it"));
            }
            let prim = links
                .scene
                .attributes
                .document
                .prim(&path)?
                .ok_or_else(|| wrong(format!("the scene has no prim {path}")))?;
            let node = Node::read(prim, links)?;
            pending.extend(node.sources().cloned());
            positions.insert(path.clone(), nodes.len());
            nodes.push(node);
        }
        nodes[positions[&path]].connect_output(&port)?;
        if frames_back > 0 {
            remembered.push(positions[&path]);
        }
    }
    let upstream = |node: &Node| -> Vec<usize> {
        let present = node.sources().filter(|source| source.frames_back == 0);
        present
            .filter_map(|source| match &source.origin {
                Origin::Output { node, .. } => Some(positions[node]),
                Origin::Input(_) => None,
            })
            .collect()
    };
    // A node whose past is read goes early, so that its present can give the shape of the zeros before its past.
    let starts = remembered.into_iter().rev().chain(0..nodes.len());
    let ranks = rank(nodes.iter().map(upstream).collect(), starts).map_err(|cycle| describe_cycle(&cycle, &nodes))?;
    let mut ranked: Vec<_> = ranks.into_iter().zip(nodes).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    Ok(ranked.into_iter().map(|(_, node)| node).collect())
}

/// Each node's place in a depth-first order, or a cycle. It keeps its own stack, since chains can be long.
fn rank(mut upstream: Vec<Vec<usize>>, starts: impl Iterator<Item = usize>) -> Result<Vec<Option<usize>>, Vec<usize>> {
    let mut ranks = vec![None; upstream.len()];
    let mut entered = vec![false; upstream.len()];
    let mut finished = 0;
    for start in starts {
        let mut path = if entered[start] { vec![] } else { vec![start] };
        while let Some(&node) = path.last() {
            entered[node] = true;
            match upstream[node].pop() {
                Some(next) if !entered[next] => path.push(next),
                Some(next) if ranks[next].is_none() => {
                    return Err(path.into_iter().skip_while(|it| *it != next).collect());
                }
                Some(_) => {}
                None => {
                    ranks[node] = Some(finished);
                    finished += 1;
                    path.pop();
                }
            }
        }
    }
    Ok(ranks)
}

fn describe_cycle(cycle: &[usize], nodes: &[Node]) -> Error {
    let mut names: Vec<&str> = cycle.iter().rev().take(MAX_NAMED).map(|&node| &*nodes[node].prim.path).collect();
    names.extend((cycle.len() > MAX_NAMED).then_some("..."));
    mistake(
        format!("the nodes form a cycle: {} -> {}", names.join(" -> "), names[0]),
        "for feedback, publish an output in a RenderVar, and read it from one whose sourceName ends in `:-1`",
    )
}
