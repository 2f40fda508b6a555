//! CSV files with named columns, as spreadsheets save them and people type them.

use super::query::finite;

/// Calls `parse` on each row below the header, which is the first to name all the `required` columns.
pub(super) fn parse_table<T>(
    text: &str,
    (required, optional): (&[&str], &[&str]),
    mut parse: impl FnMut(&Row) -> Result<T, String>,
) -> Result<Vec<T>, String> {
    let is_header = |names: &Vec<String>| {
        required
            .iter()
            .all(|wanted| names.iter().any(|name| name == wanted))
    };
    // The header also tells the separator.
    for separator in *b",;\t|" {
        let mut format = csv::ReaderBuilder::new();
        format
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .trim(csv::Trim::All);
        let mut rows = format.from_reader(text.as_bytes()).into_records().flatten();
        let Some(header) = rows.by_ref().map(|row| column_names(&row)).find(is_header) else {
            continue;
        };
        if let Some(twice) = required
            .iter()
            .chain(optional)
            .find(|&name| header.iter().filter(|n| n == name).count() > 1)
        {
            return Err(format!("the header has two columns named {twice}"));
        }
        // A spreadsheet's "#REF!" is no comment.
        let is_data = |row: &csv::StringRecord| {
            !row.as_slice().is_empty() && row[0].split(' ').next() != Some("#")
        };
        let mut lines = Lines {
            text: text.as_bytes(),
            offset: 0,
            line: 1,
        };
        let parse = |values: csv::StringRecord| {
            let line = lines.of(&values);
            if values
                .iter()
                .skip(header.len())
                .any(|extra| !extra.is_empty())
            {
                Err("there are more values than columns; write decimals with a point".into())
            } else {
                parse(&Row {
                    values,
                    header: &header,
                    line,
                    decimal_comma: separator != b',',
                })
            }
            .map_err(|cause| format!("line {line}: {cause}"))
        };
        return rows.filter(is_data).map(parse).collect();
    }
    Err(format!(
        "no header row names the columns {}",
        required.join(", ")
    ))
}

pub(super) struct Row<'a> {
    values: csv::StringRecord,
    header: &'a [String],
    pub line: usize,
    decimal_comma: bool,
}

impl Row<'_> {
    pub fn text(&self, name: &str) -> &str {
        self.header
            .iter()
            .position(|n| n == name)
            .and_then(|column| self.values.get(column))
            .unwrap_or("")
    }

    pub fn number(&self, name: &str) -> Result<f64, String> {
        self.parsed(name, finite)
    }

    /// Nothing if the column is missing or the value is empty.
    pub fn optional<T>(
        &self,
        name: &str,
        parse: fn(&str) -> Option<T>,
    ) -> Result<Option<T>, String> {
        (!self.text(name).is_empty())
            .then(|| self.parsed(name, parse))
            .transpose()
    }

    fn parsed<T>(&self, name: &str, parse: fn(&str) -> Option<T>) -> Result<T, String> {
        let number = self.text(name).trim_matches('"').replace('\u{2212}', "-");
        parse(&if self.decimal_comma {
            number.replace(',', ".")
        } else {
            number
        })
        .ok_or_else(|| {
            format!(
                "{name} must be a number such as 1.25, not {:?}",
                self.text(name)
            )
        })
    }
}

/// Numbers rows as an editor does. The CSV reader's own count lags after a CR or a blank line.
struct Lines<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl Lines<'_> {
    /// Rows must come in order.
    fn of(&mut self, row: &csv::StringRecord) -> usize {
        let after_last_row = row
            .position()
            .map_or(0, |position| position.byte() as usize);
        while let [byte, rest @ ..] = &self.text[self.offset..]
            && (self.offset < after_last_row || matches!(byte, b'\r' | b'\n'))
        {
            self.line += usize::from(*byte == b'\n' || *byte == b'\r' && !rest.starts_with(b"\n"));
            self.offset += 1;
        }
        self.line
    }
}

fn column_names(row: &csv::StringRecord) -> Vec<String> {
    row.iter()
        .map(|name| {
            name.trim_matches('"')
                .to_lowercase()
                .replace([' ', '-', '\u{a0}'], "_")
        })
        .collect()
}
