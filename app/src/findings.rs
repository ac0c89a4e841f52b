//! How a rule's finding reads, on the workload page and in the editor.

use health::rules::{Finding, Severity};
use leptos::prelude::*;

pub fn severity_class(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "state bad",
        Severity::Warning => "state risk",
        Severity::Note => "state calm",
    }
}

/// `more` follows the message, and `action` ends the line.
pub fn finding(finding: &Finding, more: AnyView, action: AnyView) -> AnyView {
    view! {
        <li>
            <span class=severity_class(finding.severity)>{finding.severity.name()}</span>
            <div>{finding.message.clone()} " " <code class="rule">{finding.rule.clone()}</code> {more}</div>
            {action}
        </li>
    }
    .into_any()
}
