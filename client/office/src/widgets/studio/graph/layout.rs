//! Where each node goes. Each connected group runs from left to right, from who uses to what is used, and
//! the groups are packed in rows. Nodes are on a grid, so none covers another.

use std::collections::{BTreeMap, VecDeque};

use glam::{Vec2, vec2};

pub const NODE: Vec2 = vec2(176.0, 30.0);
const CELL: Vec2 = vec2(236.0, 42.0);
/// Of the whole picture.
const ASPECT: f32 = 1.7;

/// The top left corner of each.
pub fn place(count: usize, edges: &[(usize, usize)]) -> Vec<Vec2> {
    let (mut onward, mut around) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    for &(from, to) in edges {
        onward[from].push(to);
        around[from].push(to);
        around[to].push(from);
    }
    let mut is_met = vec![None; count];
    let mut groups = Vec::from_iter(
        (0..count).map(|start| spread([start], &around, &mut is_met)).filter(|group| !group.is_empty()),
    );
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));

    let (mut cells, mut depths) = (vec![None; count], vec![None; count]);
    let mut sizes = Vec::new();
    for group in &groups {
        let unused = group.iter().copied().filter(|node| onward[*node].len() == around[*node].len());
        spread(unused, &onward, &mut depths);
        // What is left lies in a cycle, or behind one.
        group.iter().for_each(|node| drop(spread([*node], &onward, &mut depths)));
        sizes.push(arrange(group, &depths, &around, &mut cells));
    }
    let area: f32 = sizes.iter().map(|size| size.x * (size.y + 0.5)).sum();
    let width =
        (area * ASPECT * CELL.y / CELL.x).sqrt().max(sizes.first().map_or(0.0, |size| size.x)).max(4.0);
    let (mut places, mut corner, mut bottom) = (vec![Vec2::ZERO; count], Vec2::ZERO, 0.0_f32);
    for (group, size) in groups.iter().zip(sizes) {
        if corner.x + size.x > width && corner.x > 0.0 {
            corner = vec2(0.0, bottom);
        }
        group.iter().for_each(|node| places[*node] = (corner + cells[*node].unwrap_or_default()) * CELL);
        bottom = bottom.max(corner.y + size.y + if group.len() > 1 { 1.0 } else { 0.0 });
        corner.x += size.x;
    }
    places
}

/// Breadth first. Gives each node that has no depth yet its own, and returns those.
fn spread(
    starts: impl IntoIterator<Item = usize>,
    next: &[Vec<usize>],
    depths: &mut [Option<usize>],
) -> Vec<usize> {
    let (mut queue, mut met) = (VecDeque::from_iter(starts.into_iter().map(|start| (start, 0))), Vec::new());
    while let Some((node, depth)) = queue.pop_front() {
        if depths[node].is_none() {
            depths[node] = Some(depth);
            met.push(node);
            queue.extend(next[node].iter().map(|other| (*other, depth + 1)));
        }
    }
    met
}

/// Each node goes beside those of its neighbours that have a cell. A layer that is too tall takes several columns.
fn arrange(
    group: &[usize],
    depths: &[Option<usize>],
    around: &[Vec<usize>],
    cells: &mut [Option<Vec2>],
) -> Vec2 {
    let mut layers = BTreeMap::<_, Vec<usize>>::new();
    group.iter().for_each(|node| layers.entry(depths[*node]).or_default().push(*node));
    let tallest = layers.values().map(Vec::len).max().unwrap_or(1);
    let (rows, mut left) =
        (tallest.min(12.max((group.len() as f32 * CELL.x / CELL.y / ASPECT).sqrt() as usize)), 0);
    for mut layer in layers.into_values() {
        let height = |node: &usize| {
            let known = Vec::from_iter(around[*node].iter().filter_map(|other| cells[*other]));
            (known.iter().map(|cell| cell.y).sum::<f32>() * 100.0 / known.len().max(1) as f32) as i64
        };
        layer.sort_by_cached_key(height);
        let columns = layer.len().div_ceil(rows);
        let top = (rows - layer.len().div_ceil(columns)) as f32 / 2.0;
        for (place, node) in layer.into_iter().enumerate() {
            cells[node] = Some(vec2((left + place % columns) as f32, top + (place / columns) as f32));
        }
        left += columns;
    }
    vec2(left as f32, rows as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_node_covers_another_and_the_picture_has_the_shape_of_a_window() {
        for (count, stride) in [(500, 1), (500, 3), (500, 1000), (60, 2)] {
            let edges = Vec::from_iter(
                (0..count)
                    .step_by(stride)
                    .map(|from| (from, (from * from + 7) % count))
                    .filter(|(from, to)| from != to),
            );
            let places = place(count, &edges);
            for (number, one) in places.iter().enumerate() {
                assert!(places[..number].iter().all(|other| (*one - *other).abs().cmpge(NODE).any()));
            }
            let size = places.iter().fold(Vec2::ZERO, |size, place| size.max(*place + NODE));
            assert!((0.6..4.0).contains(&(size.x / size.y)), "{size} for {count} by {stride}");
        }
        let [user, used] =
            place(2, &[(1, 0)]).try_into().map(|[used, user]: [Vec2; 2]| [user, used]).unwrap();
        assert!(user.x < used.x && user.y == used.y);
    }
}
