//! Draws a comparison as SVG bars. The scale is logarithmic, so that a loss by some factor is as
//! long as a win by it.

use std::fmt::Write;

use crate::table::{Ratios, times};

const WIDTH: f64 = 760.0;
const ROW: f64 = 22.0;
const TOP: f64 = 58.0;
/// The bars' area. The cases' names stand to its left, and the figures to its right.
const LEFT: f64 = 170.0;
const RIGHT: f64 = 600.0;

// Blue and orange stay apart for colour-blind readers.
const WIN: &str = "#2166ac";
const LOSS: &str = "#d9600f";
const INK: &str = "#1f2328";
const FAINT: &str = "#656d76";
const GRID: &str = "#d8dee4";

pub fn svg(title: &str, ratios: &Ratios) -> String {
    let name_peers = ratios.comparison.peers.len() > 1;
    let rows = ratios.rows.iter();
    let mut bars: Vec<_> = rows
        .map(|row| (row.case, row.value, if name_peers { row.best_peer } else { "" }))
        .collect();
    bars.push(("geometric mean", ratios.geometric_mean(), ""));

    // The axis spans whole doublings, at least one on each side of a tie.
    let doublings = || bars.iter().map(|(_, ratio, _)| ratio.log2());
    let low = doublings().fold(-1.0, f64::min).floor();
    let high = doublings().fold(1.0, f64::max).ceil();
    let x = |ratio: f64| LEFT + (RIGHT - LEFT) * (ratio.log2() - low) / (high - low);
    let bottom = TOP + ROW * bars.len() as f64;
    let height = bottom + 28.0;

    let mut svg = Svg(format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{height}' \
         viewBox='0 0 {WIDTH} {height}' font-family='sans-serif' font-size='12'>\n"
    ));
    svg.rectangle((0.0, 0.0), (WIDTH, height), "#ffffff");
    svg.text((12.0, 24.0), INK, "font-size='15' font-weight='bold'", title);
    let subject = ratios.comparison.subject;
    let legend = format!("{}: to the right of 1x, {subject} is the better", ratios.label);
    svg.text((12.0, 43.0), FAINT, "", &legend);
    for doubling in low as i32..=high as i32 {
        let ratio = 2f64.powi(doubling);
        svg.rectangle(
            (x(ratio) - 0.5, TOP),
            (1.0, bottom - TOP),
            if doubling == 0 { INK } else { GRID },
        );
        svg.text((x(ratio), bottom + 16.0), FAINT, "text-anchor='middle'", &format!("{ratio}x"));
    }
    for (index, &(case, ratio, peer)) in bars.iter().enumerate() {
        let top = TOP + ROW * index as f64;
        let baseline = top + 15.0;
        let colour = if ratio < 1.0 { LOSS } else { WIN };
        let weight = if index + 1 == bars.len() { "font-weight='bold'" } else { "" };
        let flush_right = format!("text-anchor='end' {weight}");
        let length = (x(ratio) - x(1.0)).abs();
        svg.rectangle((x(ratio.min(1.0)), top + 4.0), (length, ROW - 8.0), colour);
        svg.text((LEFT - 10.0, baseline), INK, &flush_right, case);
        svg.text((RIGHT + 56.0, baseline), colour, &flush_right, &times(ratio));
        svg.text((RIGHT + 66.0, baseline), FAINT, "", peer);
    }
    svg.0 + "</svg>\n"
}

struct Svg(String);

impl Svg {
    fn rectangle(&mut self, (x, y): (f64, f64), (width, height): (f64, f64), fill: &str) {
        let size = format!("width='{width:.1}' height='{height}'");
        _ = writeln!(self.0, "<rect x='{x:.1}' y='{y}' {size} fill='{fill}'/>");
    }

    fn text(&mut self, (x, y): (f64, f64), fill: &str, attributes: &str, text: &str) {
        if !text.is_empty() {
            let text = text.replace('&', "&amp;").replace('<', "&lt;");
            _ = writeln!(
                self.0,
                "<text x='{x:.1}' y='{y}' fill='{fill}' {attributes}>{text}</text>"
            );
        }
    }
}
