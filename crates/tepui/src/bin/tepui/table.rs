//! Tables for people to read.

/// Aligns the first `left` columns to the left, and the rest, which are numbers, to the right.
pub fn aligned(rows: &[Vec<String>], left: usize) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let pad = |(column, (cell, &width)): (usize, (&String, &usize))| {
        if column < left { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
    };
    let line = |row: &Vec<String>| row.iter().zip(&widths).enumerate().map(pad).collect::<Vec<_>>().join("  ");
    rows.iter().map(|row| format!("{}\n", line(row).trim_end())).collect()
}

/// The same in Markdown. The first row is the heading.
pub fn markdown(rows: &[Vec<String>], left: usize) -> String {
    let line = |row: &Vec<String>| row.iter().map(|cell| format!("| {} ", escaped(cell))).collect::<String>();
    let mut lines: Vec<_> = rows.iter().map(line).collect();
    lines.insert(1, (0..rows[0].len()).map(|column| if column < left { "|---" } else { "|--:" }).collect());
    lines.into_iter().map(|line| line + "|\n").collect()
}

/// A file's name may have any of Markdown's marks.
fn escaped(cell: &str) -> String {
    r"\|*_`[<&~".chars().fold(cell.into(), |text: String, mark| text.replace(mark, &format!("\\{mark}")))
}

/// One row, of values of any types.
macro_rules! cells {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(crate) use cells;
