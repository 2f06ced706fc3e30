//! Prints the manifests of `export`. They are the one output that is not masked, since a masked one
//! would not run. One that holds a credential gets here only if the user has asked for it.

use super::{Document, Format, Stream, Ui, json, text};
use crate::manifest;
use crate::model::ExportItem;

impl Ui {
    pub fn show_manifests(&self, mut document: Document<ExportItem>) {
        self.tidy(&mut document);
        if !matches!(self.format, Format::Json | Format::JsonPath(_)) {
            return self.show_as_yaml(&document);
        }
        let mut value = json::masked(&document);
        let shown = value["items"].as_array_mut().into_iter().flatten();
        for (shown, item) in shown.zip(document.items) {
            shown["manifest"] = item.manifest.into();
        }
        if self.format == Format::Json {
            self.emit(&text::escape_in_document(&format!("{value:#}\n")));
        } else {
            self.emit_document(&value, false);
        }
    }

    fn show_as_yaml(&self, document: &Document<ExportItem>) {
        for item in &document.items {
            if !item.findings.is_empty() {
                self.note(&format!("{} in {}:", item.target, item.target.namespace));
                self.print(
                    Stream::Err,
                    &self.finding_lines(Stream::Err, &item.findings),
                );
            }
            if let Some(manifest) = &item.manifest {
                let yaml = manifest::to_yaml(manifest);
                self.emit(&format!("---\n{}", text::escape_in_document(&yaml)));
            }
        }
        self.show_skipped(&document.skipped);
    }
}
