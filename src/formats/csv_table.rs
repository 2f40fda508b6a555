//! Reads CSV files with named columns, whether a spreadsheet saved them or a person typed them.
//!
//! The columns may be in any order, and any text above the header is ignored. Empty rows and
//! comments are skipped. If the separator is not a comma, numbers may have a decimal comma.

use csv::StringRecord;

use super::text::parse_finite;

/// The separators that are tried, in order. The first with which a header is found is used.
const SEPARATORS: [u8; 4] = *b",;\t|";
/// Spreadsheets and word processors may write this character in place of `-`.
const UNICODE_MINUS: char = '\u{2212}';
const NO_BREAK_SPACE: char = '\u{a0}';

/// The names of the columns that are read from a table. Any other columns are ignored.
pub(super) struct ColumnNames {
    pub required: &'static [&'static str],
    pub optional: &'static [&'static str],
}

impl ColumnNames {
    /// Whether `names` includes every required column.
    fn is_header(&self, names: &[String]) -> bool {
        self.required
            .iter()
            .all(|required| names.iter().any(|name| name == required))
    }

    /// Fails if the header has a required or an optional column more than once.
    fn check_no_duplicates(&self, header: &[String]) -> Result<(), String> {
        for &column in self.required.iter().chain(self.optional) {
            if header.iter().filter(|&name| name == column).count() > 1 {
                return Err(format!("the header has two columns named {column}"));
            }
        }
        Ok(())
    }
}

/// Calls `parse_row` on each row of data below the header, and returns the results. The header is
/// the first row that names all the required columns. An error in a row gives its line number.
pub(super) fn parse_table<T>(
    text: &str,
    columns: &ColumnNames,
    mut parse_row: impl FnMut(&CsvRow) -> Result<T, String>,
) -> Result<Vec<T>, String> {
    for separator in SEPARATORS {
        let mut records = read_records(text, separator);
        let header = records
            .by_ref()
            .map(|record| normalized_names(&record))
            .find(|names| columns.is_header(names));
        let Some(header) = header else {
            continue;
        };
        columns.check_no_duplicates(&header)?;

        let mut line_counter = LineCounter::new(text);
        let mut results = Vec::new();
        for values in records.filter(is_data) {
            let row = CsvRow {
                line: line_counter.advance_to(&values),
                values,
                header: &header,
                allows_decimal_comma: separator != b',',
            };
            let result = row
                .check_no_extra_values()
                .and_then(|()| parse_row(&row))
                .map_err(|cause| format!("line {}: {cause}", row.line))?;
            results.push(result);
        }
        return Ok(results);
    }
    Err(format!(
        "no header row names the columns {}",
        columns.required.join(", ")
    ))
}

/// Splits the text into rows of trimmed values. The rows may differ in length.
fn read_records(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes())
        .into_records()
        .flatten()
}

/// A row's values, spelled as column names are: `"Start X"` and `start-x` both become `start_x`.
fn normalized_names(record: &StringRecord) -> Vec<String> {
    record
        .iter()
        .map(|name| {
            name.trim_matches('"')
                .to_lowercase()
                .replace([' ', '-', NO_BREAK_SPACE], "_")
        })
        .collect()
}

/// Whether a row is neither empty nor a comment. A comment's first word is a lone `#`, so that a
/// spreadsheet's error value, such as `#REF!`, is not skipped as a comment.
fn is_data(record: &StringRecord) -> bool {
    !record.as_slice().is_empty() && record[0].split(' ').next() != Some("#")
}

/// One row of data, whose values are looked up by the name of their column.
pub(super) struct CsvRow<'a> {
    values: StringRecord,
    header: &'a [String],
    /// The line of the file on which the row starts, counted from 1.
    pub line: usize,
    allows_decimal_comma: bool,
}

impl CsvRow<'_> {
    /// The value in a column. It is empty if the header or this row does not have the column.
    pub fn text(&self, column: &str) -> &str {
        self.header
            .iter()
            .position(|name| name == column)
            .and_then(|index| self.values.get(index))
            .unwrap_or("")
    }

    /// The value in a column, which must be a finite number.
    pub fn number(&self, column: &str) -> Result<f64, String> {
        self.parse_number(column, parse_finite)
    }

    /// The number in a column, as `parse` reads it. `None` if the column is missing or the value
    /// is empty.
    pub fn optional_number<T>(
        &self,
        column: &str,
        parse: fn(&str) -> Option<T>,
    ) -> Result<Option<T>, String> {
        if self.text(column).is_empty() {
            return Ok(None);
        }
        self.parse_number(column, parse).map(Some)
    }

    /// Calls `parse` on a value, rewritten with no quotes, an ASCII minus and a decimal point.
    fn parse_number<T>(&self, column: &str, parse: fn(&str) -> Option<T>) -> Result<T, String> {
        let text = self.text(column);
        let mut number = text.trim_matches('"').replace(UNICODE_MINUS, "-");
        if self.allows_decimal_comma {
            number = number.replace(',', ".");
        }
        parse(&number)
            .ok_or_else(|| format!("{column} must be a number such as 1.25, not {text:?}"))
    }

    /// Fails if there is a value beyond the header's last column. The usual cause is a decimal
    /// comma in a file whose separator is a comma too.
    fn check_no_extra_values(&self) -> Result<(), String> {
        let mut extra_values = self.values.iter().skip(self.header.len());
        if extra_values.any(|value| !value.is_empty()) {
            return Err("there are more values than columns; write decimals with a point".into());
        }
        Ok(())
    }
}

/// Finds the line number that a text editor shows for a row. The CSV reader's own line number is
/// too low after a CR line end or a blank line.
struct LineCounter<'a> {
    text: &'a [u8],
    /// The number of bytes that have been scanned.
    offset: usize,
    /// The line that the byte at `offset` is on, counted from 1.
    line: usize,
}

impl<'a> LineCounter<'a> {
    fn new(text: &'a str) -> Self {
        Self {
            text: text.as_bytes(),
            offset: 0,
            line: 1,
        }
    }

    /// Scans to the start of a row, and returns its line. Rows must be given in the file's order.
    fn advance_to(&mut self, record: &StringRecord) -> usize {
        // The reader's position is the end of the previous row, so more line ends may follow it.
        let previous_row_end = record
            .position()
            .map_or(0, |position| position.byte() as usize);
        while let [byte, rest @ ..] = &self.text[self.offset..]
            && (self.offset < previous_row_end || matches!(byte, b'\r' | b'\n'))
        {
            // A CRLF is counted once, at its LF.
            let is_lone_cr = *byte == b'\r' && !rest.starts_with(b"\n");
            if *byte == b'\n' || is_lone_cr {
                self.line += 1;
            }
            self.offset += 1;
        }
        self.line
    }
}
