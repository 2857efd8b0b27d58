//! Traversals of a directed graph that is given as adjacency lists. None of them recurses.

/// Marks all that `edges` lead to from `roots`. `mark` returns whether a node is newly marked.
pub fn mark_reachable(
    mut roots: Vec<usize>,
    edges: &[Vec<usize>],
    mut mark: impl FnMut(usize) -> bool,
) {
    while let Some(node) = roots.pop() {
        if mark(node) {
            roots.extend(&edges[node]);
        }
    }
}

pub fn reverse_edges(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut reversed = vec![Vec::new(); edges.len()];
    for (source, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|&target| reversed[target].push(source));
    }
    reversed
}

/// Every node, each after those that it leads to, except along a cycle.
pub fn compute_postorder(edges: &[Vec<usize>]) -> Vec<usize> {
    let (mut order, mut stack) = (Vec::new(), Vec::new());
    let mut is_visited = vec![false; edges.len()];
    for root in 0..edges.len() {
        let mut next = Some(root);
        loop {
            if let Some(node) = next.filter(|&node| !is_visited[node]) {
                is_visited[node] = true;
                stack.push((node, edges[node].iter().copied()));
            }
            let Some((node, targets)) = stack.last_mut() else { break };
            next = targets.next();
            if next.is_none() {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order
}

/// For each node, whether it is on a cycle. This is Kosaraju's algorithm.
pub fn find_cyclic_nodes(edges: &[Vec<usize>]) -> Vec<bool> {
    let reversed = reverse_edges(edges);
    let mut components = vec![None; edges.len()];
    for root in compute_postorder(edges).into_iter().rev() {
        mark_reachable(vec![root], &reversed, |node| {
            let is_new = components[node].is_none();
            components[node].get_or_insert(root);
            is_new
        });
    }
    let has_inner_edge =
        |node: usize| edges[node].iter().any(|&target| components[target] == components[node]);
    (0..edges.len()).map(has_inner_edge).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_that_only_leads_to_a_cycle_is_not_cyclic() {
        let edges = [vec![1], vec![2], vec![1, 3], vec![4], vec![4], vec![]];
        assert_eq!(find_cyclic_nodes(&edges), [false, true, true, false, true, false]);
    }
}
