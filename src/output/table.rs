//! Tables in kubectl's style: upper-case headers, no borders, `<none>` for a blank.
//!
//! The last column is a remark of any length. At a terminal, unless `-o wide` is given, columns
//! with nothing in them are left out, and remarks that do not all fit go beneath their rows.

use comfy_table::presets::NOTHING;
use comfy_table::{ColumnConstraint, Width};
use console::{Style, measure_text_width, truncate_str};

use super::{Stream, Ui, text};

const GAP: u16 = 3;
const TIGHT_GAP: u16 = 2;
const REMARK_HEAD: &str = "  └ ";
const REMARK_LINES: usize = 2;
/// comfy-table holds several copies of each cell that it lays out. Given a fleet of 10,000 whole,
/// it would add more memory than `check` has to spare, so it measures and pads this many at a time.
const ROWS_AT_ONCE: usize = 100;

/// One row. A cell that is `None` or empty shows as `<none>`.
#[derive(Default)]
pub struct Row {
    pub cells: Vec<Option<String>>,
    /// The colour of the cell under this header.
    pub tint: Option<(&'static str, Style)>,
    /// Whether the remark is too ordinary to get a line of its own when it does not fit the row.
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

    fn shown(&self, columns: &[usize]) -> Vec<String> {
        let cell = |&column: &usize| self.cell(column).unwrap_or_else(|| "<none>".to_owned());
        columns.iter().map(cell).collect()
    }
}

/// A table that is filled row by row, and laid out at the end.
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

    /// The table as it is printed.
    pub fn lines(self) -> Vec<String> {
        let mut columns: Vec<_> = (0..self.headers.len()).collect();
        let Some(width) = self.ui.table_width() else {
            return self.grid(&columns, GAP);
        };
        let fits = |lines: &[String]| lines.iter().all(|line| measure_text_width(line) <= width);
        columns.retain(|&column| {
            column == 0 || self.rows.iter().any(|row| row.cell(column).is_some())
        });
        let whole = self.grid(&columns, GAP);
        if fits(&whole) {
            return whole;
        }

        let remark_column = self.headers.len().saturating_sub(1);
        columns.retain(|&column| column != remark_column);
        let mut grid = self.grid(&columns, GAP);
        if !fits(&grid) {
            grid = self.grid(&columns, TIGHT_GAP);
        }
        let header_lines = usize::from(self.ui.shows_headers());
        let mut grid = grid.into_iter();
        let mut lines: Vec<_> = grid.by_ref().take(header_lines).collect();
        for (line, row) in grid.zip(&self.rows) {
            lines.push(line);
            if !row.routine
                && let Some(remark) = row.cell(remark_column)
            {
                lines.extend(beneath(&remark, width));
            }
        }
        lines
    }

    /// The header and one line for each row, with only these columns.
    fn grid(&self, columns: &[usize], gap: u16) -> Vec<String> {
        let headers: Vec<_> = columns
            .iter()
            .filter_map(|&column| self.headers.get(column).copied())
            .collect();
        let mut widths = vec![0; columns.len()];
        for batch in self.batches(&headers, columns) {
            for (width, needed) in widths.iter_mut().zip(batch.column_max_content_widths()) {
                *width = needed.saturating_add(gap).max(*width);
            }
        }
        let mut lines = Vec::new();
        for mut batch in self.batches(&headers, columns) {
            for (column, &width) in batch.column_iter_mut().zip(&widths) {
                column
                    .set_padding((0, gap))
                    .set_constraint(ColumnConstraint::LowerBoundary(Width::Fixed(width)));
            }
            lines.extend(batch.lines().map(|line| line.trim_end().to_owned()));
        }
        if Stream::Out.has_colour() {
            // From the end, since the first line may be the header.
            for (line, row) in lines.iter_mut().rev().zip(self.rows.iter().rev()) {
                let Some((header, style)) = &row.tint else {
                    continue;
                };
                let before = headers
                    .iter()
                    .zip(&widths)
                    .take_while(|(other, _)| *other != header);
                let offset = before.map(|(_, &width)| usize::from(width)).sum();
                *line = tint_word(line, offset, style.clone());
            }
        }
        lines
    }

    /// The header, if it is shown, and then the rows, a few at a time.
    fn batches(
        &self,
        headers: &[&str],
        columns: &[usize],
    ) -> impl Iterator<Item = comfy_table::Table> {
        let head = self
            .ui
            .shows_headers()
            .then(|| borderless([headers.to_vec()]));
        let body = self.rows.chunks(ROWS_AT_ONCE);
        head.into_iter()
            .chain(body.map(move |rows| borderless(rows.iter().map(|row| row.shown(columns)))))
    }
}

fn borderless(rows: impl IntoIterator<Item = impl Into<comfy_table::Row>>) -> comfy_table::Table {
    let mut table = comfy_table::Table::new();
    table.load_style(NOTHING);
    table.add_rows(rows);
    table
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

/// A remark as the lines below its row.
fn beneath(remark: &str, width: usize) -> Vec<String> {
    let hang = measure_text_width(REMARK_HEAD);
    let mut lines = text::wrap(remark, width.saturating_sub(hang + 1));
    if lines.len() > REMARK_LINES {
        lines.truncate(REMARK_LINES);
        if let Some(last) = lines.last_mut() {
            last.push('…');
        }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::Format;

    #[test]
    fn a_wide_cell_in_a_late_batch_widens_every_row() {
        let ui = Ui::new(Format::Wide, false, Vec::new());
        let mut table = Table::new(&ui, ["NAME", "PHASE"]);
        for name in std::iter::repeat_n("a", ROWS_AT_ONCE).chain(["注文注文"]) {
            table.row(Row {
                cells: vec![Some(name.to_owned()), None],
                ..Row::default()
            });
        }
        let lines = table.lines();
        assert_eq!(lines[..2], ["NAME       PHASE", "a          <none>"]);
        assert_eq!(lines[ROWS_AT_ONCE + 1..], ["注文注文   <none>"]);
    }
}
