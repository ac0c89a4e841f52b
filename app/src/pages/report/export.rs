//! The report as one file that needs no server, script or network.

use health::text::words;
use health::view::report::{Entry, Identity, Located, Report, Settings, advice, place};
use health::{ProbeKind, Seconds, Setting};
use leptos::prelude::*;

use super::ReportBody;
use super::findings::SeverityBadge;
use super::table::Table;
use crate::pages::erased::Erase;
use crate::pages::in_scope;
use crate::prose::Prose;
use crate::site::Site;

const STYLE: &str =
    concat!(include_str!("../../../../style/1-base.css"), include_str!("../../../../style/7-report.css"));
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
const HEADINGS: [&str; 6] = ["Container", "Startup", "Liveness", "Readiness", "Hooks", "Grace"];

pub fn render_export(report: &Report) -> String {
    in_scope(&Site::default(), || {
        let title = format!("Probe report · {} · {}", report.cluster.as_deref().unwrap_or("files"), report.time);
        let rows = report.workloads.iter().map(|entry| view! { <WorkloadRows entry /> }).collect_view();
        let workloads = (!report.workloads.is_empty()).then(|| {
            view! {
                <section class="inventory">
                    <h2>"Workloads"</h2>
                    <Table label="Workloads" headings=&HEADINGS>
                        {rows}
                    </Table>
                </section>
            }
        });
        let document = view! {
            <html lang="en">
                <head>
                    <meta charset="utf-8" />
                    <meta http-equiv="Content-Security-Policy" content=POLICY />
                    <meta name="viewport" content="width=device-width, initial-scale=1" />
                    <title>{title}</title>
                    <style>{STYLE}</style>
                </head>
                <body>
                    <main class="report filed">
                        <h1>"Probe report"</h1>
                        <ReportBody report query=None />
                        {workloads}
                    </main>
                </body>
            </html>
        };
        format!("<!DOCTYPE html>{}\n", document.to_html())
    })
}

#[component]
fn WorkloadRows<'a>(entry: &'a Entry) -> impl IntoView + use<> {
    let origin = place(entry.file.as_deref(), entry.line).or(entry.health.map(|health| health.slug().to_owned()));
    let grace = entry.termination_grace_period_seconds;
    let containers = entry.containers.iter().map(|settings| view! { <ContainerRow settings grace /> });
    view! {
        <tbody>
            <tr>
                <th scope="rowgroup" colspan="6">
                    {Identity::of(entry).full_title()}
                    " "
                    <span class="aside">{origin}</span>
                </th>
            </tr>
            {containers.collect_view()}
            {entry.all_findings().map(|located| view! { <FindingRow located /> }).collect_view()}
        </tbody>
    }
    .erased()
}

#[component]
fn ContainerRow<'a>(settings: &'a Settings, grace: Seconds) -> impl IntoView + use<> {
    let probes = ProbeKind::ALL.into_iter().zip(settings.probes());
    let probes = probes.map(|(kind, setting)| {
        let content = setting.map_or("–".erased(), |setting| view! { <ProbeSummary kind setting /> }.erased());
        view! { <td>{content}</td> }
    });
    let hooks = health::Field::HOOKS.into_iter().zip(settings.hooks()).filter_map(|(field, setting)| {
        let action = setting?.handler().to_string();
        Some(view! { <div>{field.key()} " " <code>{action}</code></div> })
    });
    let name = format!("{}{}", settings.name, if settings.sidecar { " (sidecar)" } else { "" });
    view! {
        <tr>
            <td>{name}</td>
            {probes.collect_view()}
            <td>{hooks.collect_view()}</td>
            <td>{words::seconds(grace)}<small>{settings.signal()}</small></td>
        </tr>
    }
    .erased()
}

#[component]
fn ProbeSummary<'a>(kind: ProbeKind, setting: &'a Setting) -> impl IntoView + use<> {
    let probe = setting.probe();
    let mut timings = format!(
        "after {}, every {}, timeout {}, fails at {}",
        probe.delay, probe.period, probe.timeout, probe.failures
    );
    timings.extend((!kind.kills()).then(|| format!(", passes at {}", probe.successes)));
    timings.extend(probe.grace.map(|grace| format!(", grace {grace}")));
    view! {
        <code>{probe.handler.to_string()}</code>
        <small>{timings}</small>
    }
}

#[component]
fn FindingRow<'a>(located: &'a Located) -> impl IntoView + use<> {
    let Located { finding, file, line, .. } = located;
    let at = place(file.as_deref(), *line).or(line.map(|line| format!("line {line}")));
    let place = [finding.container.clone(), at].into_iter().flatten();
    let heading = [finding.rule.clone()].into_iter().chain(place).collect::<Vec<_>>().join(", ");
    let steps = advice(finding).into_iter().map(|step| view! { <small>"Fix: " <code>{step}</code></small> });
    view! {
        <tr>
            <td>
                <SeverityBadge severity=finding.severity />
            </td>
            <td colspan="5">
                <b>{heading}</b>
                ": "
                <Prose text=&finding.message />
                {located.reach().map(|reach| view! { <small>{reach}</small> })}
                {steps.collect_view()}
            </td>
        </tr>
    }
    .erased()
}
