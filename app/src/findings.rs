//! Shows a rule's finding, on the workload page and in the editor.

use health::rules::{Finding, Severity};
use leptos::prelude::*;

use crate::prose::Prose;

fn severity_class(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "state bad",
        Severity::Warning => "state risk",
        Severity::Note => "state calm",
    }
}

/// A button or a link at the end of a finding's line.
#[slot]
pub(crate) struct FindingAction {
    children: Children,
}

/// The children follow the finding's message.
#[component]
pub(crate) fn FindingItem<'a>(
    finding: &'a Finding,
    #[prop(optional)] finding_action: Option<FindingAction>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView + use<> {
    view! {
        <li>
            <span class=severity_class(finding.severity)>{finding.severity.name()}</span>
            <div>
                <Prose text=&finding.message />
                " "
                <code class="rule">{finding.rule.clone()}</code>
                {children.map(|children| children())}
            </div>
            {finding_action.map(|action| (action.children)())}
        </li>
    }
}
