//! Tables in kubectl's style: upper-case headers, no borders, `<none>` for a blank.
//!
//! The last column is a remark of any length. At a terminal, unless `-o wide` is given, columns with nothing in them are
//! left out, and remarks that do not all fit go beneath their rows.

use comfy_table::presets::NOTHING;
use comfy_table::{ColumnConstraint, Width};
use console::{Style, measure_text_width, truncate_str};

use super::{Stream, Ui, text};

const GAP: u16 = 3;
const TIGHT_GAP: u16 = 2;
const REMARK_HEAD: &str = "  └ ";
const REMARK_LINES: usize = 2;
/// Laying a table out makes several copies of each cell, which for a fleet is much memory.
const ROWS_AT_ONCE: usize = 100;

#[derive(Default)]
pub struct Row {
    pub cells: Vec<Option<String>>,
    /// The colour of the cell under this header.
    pub tint: Option<(&'static str, Style)>,
    /// Its remark is not worth a line of its own.
    pub routine: bool,
}

impl Row {
    fn cell(&self, column: usize) -> Option<String> {
        self.cells
            .get(column)?
            .as_deref()
            .filter(|text| !text.is_empty())
            .map(Ui::plain)
    }
}

pub struct Table<'u> {
    ui: &'u Ui,
    headers: Vec<&'static str>,
    rows: Vec<Row>,
}

impl<'u> Table<'u> {
    pub fn new(ui: &'u Ui, headers: impl IntoIterator<Item = &'static str>) -> Self {
        Self {
            ui,
            headers: headers.into_iter().collect(),
            rows: Vec::new(),
        }
    }

    pub fn row(&mut self, row: Row) {
        self.rows.push(row);
    }

    pub fn lines(self) -> Vec<String> {
        let mut columns: Vec<_> = (0..self.headers.len()).collect();
        let Some(width) = self.ui.table_width() else {
            return self.grid(&columns, GAP);
        };
        let fits = |lines: &Vec<String>| lines.iter().all(|line| measure_text_width(line) <= width);
        let remark = self.headers.len().saturating_sub(1);
        columns.retain(|&column| {
            column == 0 || self.rows.iter().any(|row| row.cell(column).is_some())
        });
        if let Some(whole) = Some(self.grid(&columns, GAP)).filter(fits) {
            return whole;
        }
        columns.retain(|&column| column != remark);
        let grid = Some(self.grid(&columns, GAP))
            .filter(fits)
            .unwrap_or_else(|| self.grid(&columns, TIGHT_GAP));
        let mut grid = grid.into_iter();
        let mut lines: Vec<_> = grid.by_ref().take(self.ui.shows_headers().into()).collect();
        for (line, row) in grid.zip(&self.rows) {
            lines.push(line);
            lines.extend(
                row.cell(remark)
                    .filter(|_| !row.routine)
                    .iter()
                    .flat_map(|text| beneath(text, width)),
            );
        }
        lines
    }

    fn grid(&self, columns: &[usize], gap: u16) -> Vec<String> {
        let headers: Vec<_> = columns
            .iter()
            .filter_map(|&column| self.headers.get(column).copied())
            .collect();
        let cells = |row: &Row| -> Vec<String> {
            columns
                .iter()
                .map(|&column| row.cell(column).unwrap_or_else(|| "<none>".to_owned()))
                .collect()
        };
        let head = self
            .ui
            .shows_headers()
            .then(|| headers.iter().map(|&header| header.to_owned()).collect());
        let all_cells = || head.clone().into_iter().chain(self.rows.iter().map(cells));
        let mut widths = vec![0; columns.len()];
        for row in all_cells() {
            widths
                .iter_mut()
                .zip(&row)
                .for_each(|(width, cell)| *width = measure_text_width(cell).max(*width));
        }
        let mut lines = laid_out(all_cells(), &widths, gap);
        if Stream::Out.has_colour() {
            for (line, row) in lines.iter_mut().rev().zip(self.rows.iter().rev()) {
                let Some((header, style)) = &row.tint else {
                    continue;
                };
                let before = headers
                    .iter()
                    .zip(&widths)
                    .take_while(|(other, _)| *other != header);
                let offset = before.map(|(_, width)| width + usize::from(gap)).sum();
                *line = tint_word(line, offset, style.clone());
            }
        }
        lines
    }
}

fn laid_out(rows: impl Iterator<Item = Vec<String>>, widths: &[usize], gap: u16) -> Vec<String> {
    let (mut rows, mut lines) = (rows.peekable(), Vec::new());
    while rows.peek().is_some() {
        let mut table = comfy_table::Table::new();
        table.load_style(NOTHING);
        table.add_rows(rows.by_ref().take(ROWS_AT_ONCE));
        for (column, &width) in table.column_iter_mut().zip(widths) {
            let padded = u16::try_from(width).unwrap_or(u16::MAX).saturating_add(gap);
            column
                .set_padding((0, gap))
                .set_constraint(ColumnConstraint::LowerBoundary(Width::Fixed(padded)));
        }
        lines.extend(table.lines().map(|line| line.trim_end().to_owned()));
    }
    lines
}

/// Colours the word that starts at this column.
fn tint_word(line: &str, column: usize, style: Style) -> String {
    let before = truncate_str(line, column, "");
    let Some(rest) = line.strip_prefix(&*before) else {
        return line.to_owned();
    };
    let (word, after) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
    format!("{before}{}{after}", Stream::Out.paint(word, style))
}

fn beneath(remark: &str, width: usize) -> Vec<String> {
    let hang = measure_text_width(REMARK_HEAD);
    let mut lines = text::wrap(remark, width.saturating_sub(hang + 1));
    if lines.len() > REMARK_LINES {
        lines.truncate(REMARK_LINES);
        lines.last_mut().into_iter().for_each(|last| last.push('…'));
    }
    let head = |index| {
        Stream::Out.paint(
            if index == 0 { REMARK_HEAD } else { "    " },
            Style::new().dim(),
        )
    };
    lines
        .iter()
        .enumerate()
        .map(|(index, line)| format!("{}{line}", head(index)))
        .collect()
}
