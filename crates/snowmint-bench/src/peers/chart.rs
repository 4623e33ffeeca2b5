//! Draws the rates of the generators that no cap holds back.

use std::{error::Error, fs::File};

use plotters::{
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

use super::{Row, THREADS, generators::UNCAPPED, read};

const OURS: RGBColor = RGBColor(13, 128, 110);
const THEIRS: RGBColor = RGBColor(160, 168, 176);
const NAMES_WIDTH: i32 = 230;
const PANEL_WIDTH: i32 = 230;
const BAR_PITCH: i32 = 22;

pub fn draw(csv: &str, svg: &str) -> Result<(), Box<dyn Error>> {
    let mut rows = read(File::open(csv)?);
    rows.retain(|row| row.group == UNCAPPED);
    let mut ranked: Vec<_> = rows.iter().filter(|row| row.threads == 1).collect();
    ranked.sort_by(|a, b| b.ids_per_second.total_cmp(&a.ids_per_second));
    let fastest = rows.iter().map(|row| row.ids_per_second).fold(0.0, f64::max);

    let size = (NAMES_WIDTH + 3 * PANEL_WIDTH, (ranked.len() as i32 + 3) * BAR_PITCH);
    let page = SVGBackend::new(svg, (size.0 as u32, size.1 as u32)).into_drawing_area();
    page.fill(&WHITE)?;
    let write = |text: &str, side, at| {
        let style = TextStyle::from(("sans-serif", 16)).pos(Pos::new(side, VPos::Center));
        page.draw_text(text, &style, at)
    };
    let middle_of = |line: i32| line * BAR_PITCH + BAR_PITCH;
    write("Million IDs a second", HPos::Right, (NAMES_WIDTH - 8, middle_of(0)))?;
    for (line, Row { contender, .. }) in (1..).zip(&ranked) {
        write(&contender.replace('`', ""), HPos::Right, (NAMES_WIDTH - 8, middle_of(line)))?;
    }
    for (panel, threads) in (0..).zip(THREADS) {
        let left = NAMES_WIDTH + panel * PANEL_WIDTH;
        let title = format!("{threads} thread{}", if threads == 1 { "" } else { "s" });
        write(&title, HPos::Left, (left, middle_of(0)))?;
        for (line, Row { contender, .. }) in (1..).zip(&ranked) {
            let row = rows.iter().find(|row| (&row.contender, row.threads) == (contender, threads));
            let rate = row.ok_or(format!("{contender} has no row for {title}"))?.ids_per_second;
            let right = left + (rate / fastest * f64::from(PANEL_WIDTH - 50)).ceil() as i32;
            let color = if contender.starts_with("Snowmint") { OURS } else { THEIRS };
            let y = middle_of(line);
            page.draw(&Rectangle::new([(left, y - 8), (right, y + 8)], color.filled()))?;
            write(&format!("{:.0}", rate / 1e6), HPos::Left, (right + 4, y))?;
        }
    }
    Ok(page.present()?)
}
