//! A review describes what an edit would do, or what it did.

use serde::Serialize;
use serde_json::Value;

use crate::edit::{Acknowledgement, Effect, Risk};
use crate::gitops::Management;
use crate::model::workload::Manager;
use crate::view::Source;
use crate::view::receipt::Unfinished;
use crate::{Assessment, Change, Changes, Diagnosis, Field, rules};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Review {
    /// Whether the edit was written. It is false for a dry run, and for an edit that changes nothing.
    pub applied: bool,
    /// The JSON patch (RFC 6902). It is empty if nothing changes.
    pub patch: Vec<Value>,
    #[serde(flatten)]
    pub text: ReviewText,
    pub warnings: Vec<String>,
    pub effect: Effect,
    /// The body of the edit that reverses this one.
    pub undo: Changes,
    /// The object that is patched.
    pub source: Source,
    /// The owner of the `source` object, which may undo the edit. Such an edit is refused unless it is acknowledged.
    pub controlled_by: Option<Source>,
    pub managed_by: Option<Manager>,
    /// A prediction of whether the workload's manager will revert the edit.
    pub management: Option<Management>,
    /// The findings that the workload has after the edit, and did not have before.
    pub findings: Vec<rules::Finding>,
    /// The reason why the next deploy would fail, and how to avoid that. Such an edit is refused unless it is
    /// acknowledged.
    pub blocks_deploy: Option<String>,
    /// This is set if the edit was applied, but the write that keeps the next deploy working failed.
    pub unfinished: Option<Unfinished>,
    /// A copy of `text` with the credentials hidden.
    #[serde(skip)]
    pub masked: ReviewText,
    /// Identifies this review and its pod template, so that Apply can detect a second click or a changed template.
    #[serde(skip)]
    pub token: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ReviewText {
    /// A unified diff of each setting as YAML, with the defaults that the cluster fills in.
    pub diff: String,
    /// The kubectl commands that do what Apply does, for a POSIX shell. This is empty for a change that has been
    /// applied.
    pub command: String,
    /// The same patch, as the `patches` of a kustomization.yaml.
    pub kustomize: String,
    /// The part of the manifest that changes, as YAML.
    pub snippet: String,
    /// The `probescope write` command that makes the change in a repository. Its paths are placeholders in capitals.
    pub write: String,
    /// Whether the workload's manager is known to apply Kustomize, so that the patch fits better than the snippet.
    #[serde(skip)]
    pub prefers_kustomize: bool,
}

impl Review {
    /// Returns the risks of the edit that are not among `accepted`. An edit that changes nothing has none.
    pub fn risks(&self, accepted: &[Acknowledgement]) -> Vec<Risk> {
        let risk = |acknowledgement: Acknowledgement| {
            let reason = match acknowledgement {
                Acknowledgement::Outage => self.effect.outage.then(|| self.effect.summary.clone())?,
                Acknowledgement::Controlled => {
                    let Source { kind, name, .. } = self.controlled_by.as_ref()?;
                    format!("The {kind} {name} may undo this change, and each of the two changes can replace pods.")
                }
                Acknowledgement::BlocksDeploy => self.blocks_deploy.clone()?,
            };
            (!accepted.contains(&acknowledgement) && !self.patch.is_empty()).then_some(Risk { acknowledgement, reason })
        };
        Acknowledgement::ALL.into_iter().filter_map(risk).collect()
    }

    /// Returns the changes as the cluster stores them.
    pub fn changes(&self) -> Vec<Change> {
        self.undo.changes.iter().map(Change::reversed).collect()
    }
}

/// A suggested fix or an applied edit, exported for use in a repository.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Proposal {
    pub summary: String,
    /// Whether these values have been applied to the cluster. If not, no dry run has checked them.
    pub applied: bool,
    #[serde(flatten)]
    pub text: ReviewText,
    pub management: Option<Management>,
    /// The reason why the next deploy would fail if `command` were run, and how to avoid that.
    #[serde(rename = "blocksDeploy")]
    pub blocks_deploy: Option<String>,
    #[serde(skip)]
    pub masked: ReviewText,
}

/// Identifies the fix of a diagnosis or of a finding in a URL. A field that is `None` matches any value.
#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    Cure { cause: String, container: Option<String>, symptom: Option<String> },
    Fix { rule: String, container: Option<String>, field: Option<String> },
}

impl Remedy {
    pub fn cure(diagnosis: &Diagnosis) -> Remedy {
        Remedy::Cure {
            cause: diagnosis.cause.slug().to_owned(),
            container: diagnosis.container.clone(),
            symptom: diagnosis.symptom.clone(),
        }
    }

    pub fn fix(finding: &rules::Finding) -> Remedy {
        let rule = finding.rule.clone();
        let container = finding.container.clone();
        Remedy::Fix { rule, container, field: Some(finding.field.key().to_owned()) }
    }

    pub fn parse<'a>(parameter: impl Fn(&str) -> Option<&'a str>) -> Option<Remedy> {
        let [cause, rule, container, field, symptom] =
            ["cause", "rule", "container", "field", "symptom"].map(|name| parameter(name).map(str::to_owned));
        match (cause, rule) {
            (Some(cause), None) => Some(Remedy::Cure { cause, container, symptom }),
            (None, Some(rule)) => Some(Remedy::Fix { rule, container, field }),
            _ => None,
        }
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let pairs = match self {
            Remedy::Cure { cause, container, symptom } => {
                [("cause", Some(cause)), ("container", container.as_ref()), ("symptom", symptom.as_ref())]
            }
            Remedy::Fix { rule, container, field } => {
                [("rule", Some(rule)), ("container", container.as_ref()), ("field", field.as_ref())]
            }
        };
        pairs.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }

    /// Returns the description of the fix and its changes. The changes are not redacted.
    pub fn find(&self, assessment: &Assessment) -> Option<(String, Vec<Change>)> {
        let fits = |wanted: &Option<String>, own: &Option<String>| wanted.is_none() || wanted == own;
        match self {
            Remedy::Cure { cause, container, symptom } => (assessment.diagnoses.iter())
                .filter(|diagnosis| diagnosis.cause.slug() == cause && fits(container, &diagnosis.container))
                .filter(|diagnosis| fits(symptom, &diagnosis.symptom))
                .find_map(|diagnosis| diagnosis.fix.clone().map(|cure| (cure.summary, cure.changes))),
            Remedy::Fix { rule, container, field } => (assessment.findings.findings.iter())
                .filter(|finding| finding.rule == *rule && fits(container, &finding.container))
                .filter(|finding| field.as_deref().is_none_or(|key| Field::parse(key) == Some(finding.field)))
                .find_map(|finding| Some((finding.message.clone(), finding.fix.clone()?.changes))),
        }
    }
}
