//! Drawing the graph.

use std::collections::HashSet;

use bullpen_dbus::library::{DefinitionKind, Graph, Node};
use glam::{Vec2, vec2};
use gtk::prelude::*;
use gtk::{cairo, pango};

use super::layout::NODE;
use bullpen_dbus::library::Link;

/// Below this a name could not be read.
const LEGIBLE_ZOOM: f32 = 0.5;
/// From afar, so many of the best connected keep a name.
const LANDMARKS: usize = 14;
pub const COLORS: [(DefinitionKind, u32); 4] = [
    (DefinitionKind::Agent, 0x3584e4),
    (DefinitionKind::Command, 0x2ea36b),
    (DefinitionKind::Skill, 0x9560d9),
    (DefinitionKind::Workflow, 0xd9713c),
];

#[derive(Default)]
pub struct Picture {
    pub graph: Graph,
    pub places: Vec<Vec2>,
    /// Where the picture's origin is on screen.
    pub origin: Vec2,
    pub zoom: f32,
    pub hovered: Option<usize>,
}

impl Picture {
    pub fn node_at(&self, point: Vec2) -> Option<usize> {
        let point = (point - self.origin) / self.zoom;
        self.places.iter().position(|place| point.cmpge(*place).all() && point.cmple(*place + NODE).all())
    }

    pub fn paint(
        &self,
        area: &gtk::DrawingArea,
        cairo: &cairo::Context,
        size: Vec2,
    ) -> Result<(), cairo::Error> {
        let ink = area.style_context().color();
        let set_ink = |alpha: f64| {
            cairo.set_source_rgba(ink.red().into(), ink.green().into(), ink.blue().into(), alpha)
        };
        let (corner, node_size) =
            (|node: usize| self.origin + self.places[node] * self.zoom, NODE * self.zoom);
        let touches = |from, to| self.hovered.is_some_and(|node| node == from || node == to);
        let near = self
            .graph
            .edges
            .iter()
            .filter(|edge| touches(edge.from, edge.to))
            .flat_map(|edge| [edge.from, edge.to]);
        let near = HashSet::<usize>::from_iter(near.chain(self.hovered));

        let crowding = (40.0 / self.graph.edges.len().max(40) as f64).sqrt();
        for edge in &self.graph.edges {
            let (from, to) = (
                corner(edge.from) + node_size * vec2(1.0, 0.5),
                corner(edge.to) + node_size * vec2(0.0, 0.5),
            );
            if from.max(to).min_element() < -100.0 || from.min(to).cmpgt(size + 100.0).any() {
                continue;
            }
            let ([x, y], [to_x, to_y], zoom) =
                (from.as_dvec2().to_array(), to.as_dvec2().to_array(), f64::from(self.zoom));
            let (bend, is_lit) =
                (((to_x - x).abs() / 2.0).clamp(20.0 * zoom, 120.0 * zoom), touches(edge.from, edge.to));
            set_ink(if is_lit {
                0.9
            } else if self.hovered.is_some() {
                0.06
            } else {
                0.5 * crowding
            });
            cairo.set_line_width(if is_lit { 1.8 } else { 1.1 });
            cairo.set_dash(if edge.how == Link::Mention { &[4.0, 3.0] } else { &[] }, 0.0);
            cairo.move_to(x, y);
            // One that leads back would run behind both of its ends.
            let lift = if to_x < x && (to_y - y).abs() < 20.0 * zoom { 90.0 * zoom } else { 0.0 };
            cairo.curve_to(x + bend, y - lift, to_x - bend, to_y - lift, to_x - 6.0 * zoom, to_y);
            cairo.stroke()?;
            [(0.0, 0.0), (-8.0, -4.0), (-8.0, 4.0)]
                .iter()
                .for_each(|(dx, dy)| cairo.line_to(to_x + dx * zoom, to_y + dy * zoom));
            cairo.fill()?;
        }

        let is_seen =
            |node: &usize| (corner(*node) + node_size).min_element() > 0.0 && corner(*node).cmplt(size).all();
        let (seen, is_legible) =
            (Vec::from_iter((0..self.places.len()).filter(is_seen)), self.zoom >= LEGIBLE_ZOOM);
        for node in &seen {
            let alpha = if self.hovered.is_none() || near.contains(node) { 1.0 } else { 0.25 };
            pill(area, cairo, &self.graph.nodes[*node], corner(*node), self.zoom, alpha, is_legible)?;
        }
        // These keep a size that can be read, as far as there is room.
        let (mut taken, large) = (Vec::<Vec2>::new(), NODE * 0.75);
        for node in self.landmarks(&seen, &near).into_iter().filter(|_| !is_legible) {
            let place = corner(node) + (node_size - large) / 2.0;
            if taken.iter().all(|other| (*other - place).abs().cmpgt(large).any()) {
                pill(area, cairo, &self.graph.nodes[node], *taken.push_mut(place), 0.75, 1.0, true)?;
            }
        }
        Ok(())
    }

    fn landmarks(&self, seen: &[usize], near: &HashSet<usize>) -> Vec<usize> {
        let (mut degrees, mut nodes) = (vec![0; self.places.len()], seen.to_vec());
        self.graph.edges.iter().flat_map(|edge| [edge.from, edge.to]).for_each(|node| degrees[node] += 1);
        nodes.retain(|node| near.is_empty() || near.contains(node));
        nodes.sort_by_key(|node| (Some(*node) != self.hovered, -degrees[*node]));
        nodes.truncate(LANDMARKS.max(near.len()));
        nodes
    }
}

fn pill(
    area: &gtk::DrawingArea,
    cairo: &cairo::Context,
    node: &Node,
    corner: Vec2,
    zoom: f32,
    alpha: f64,
    is_named: bool,
) -> Result<(), cairo::Error> {
    use std::f64::consts::FRAC_PI_2;
    let color = COLORS
        .iter()
        .find(|(kind, _)| node.loads && *kind == node.kind)
        .map_or(0x8c8c8c, |(_, color)| *color);
    let ([_, red, green, blue], [width, height]) =
        (color.to_be_bytes().map(|part| f64::from(part) / 255.0), NODE.as_dvec2().to_array());
    cairo.save()?;
    cairo.translate(corner.x.into(), corner.y.into());
    cairo.scale(zoom.into(), zoom.into());
    cairo.set_source_rgba(red, green, blue, alpha);
    cairo.arc(height / 2.0, height / 2.0, height / 2.0, FRAC_PI_2, -FRAC_PI_2);
    cairo.arc(width - height / 2.0, height / 2.0, height / 2.0, -FRAC_PI_2, FRAC_PI_2);
    cairo.fill()?;
    if is_named {
        let text = area.create_pango_layout(Some(&format!(
            "{}{}",
            if node.kind == DefinitionKind::Command { "/" } else { "" },
            node.name
        )));
        text.set_width((NODE.x as i32 - 20) * pango::SCALE);
        text.set_ellipsize(pango::EllipsizeMode::Middle);
        text.set_alignment(pango::Alignment::Center);
        cairo.set_source_rgb(1.0, 1.0, 1.0);
        cairo.move_to(10.0, (height - f64::from(text.pixel_size().1)) / 2.0);
        pangocairo::functions::show_layout(cairo, &text);
        cairo.new_path();
    }
    cairo.restore()
}
