//! Writes a report in each of its formats.

mod csv;
mod sarif;
mod text;

use std::io::{self, Write};

use clap::ValueEnum;
use health::view::report::Report;

pub(crate) use self::text::inert;

#[derive(Clone, Copy, Debug, Eq, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// A row for each container
    Csv,
    /// One self-contained page
    Html,
}

impl Format {
    /// Writes the report. The text format has colour codes, which `out` must strip unless it is a terminal.
    pub fn write(self, report: &Report, out: &mut impl Write) -> io::Result<()> {
        match self {
            Format::Text => text::write(report, out),
            Format::Json => write_json(report, out),
            Format::Sarif => write_json(&sarif::log(report), out),
            Format::Csv => csv::write(report, out),
            Format::Html => out.write_all(app::pages::render_export(report).as_bytes()),
        }
    }
}

fn write_json(value: &impl serde::Serialize, out: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}
