use super::{Hit, Needs, Rule, RuleInput, Severity};
use crate::text::words;
use crate::{Handler, redact};

pub(crate) const RULE: Rule = Rule {
    name: "secret-in-header",
    severity: Severity::Warning,
    summary: "An HTTP header of a probe or hook seems to hold a credential.",
    explanation: "\
A header cannot come from a Secret. Anyone who can read the workload or its pods can read the value. Serve the health
path without a login, or use an exec probe that reads the credential from the environment. The rule ignores
placeholders, and cookies that hold no token.",
    fix: None,
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  readinessProbe:
    httpGet:
      path: /healthz
      port: 8080
      httpHeaders: [{name: Authorization, value: Bearer example-token}]
",
    good: "
containers:
- name: app
  readinessProbe:
    httpGet: {path: /healthz, port: 8080}
",
    check,
};

/// A value that is shorter than this is a switch, such as `true` or `none`.
const MIN_SECRET_LENGTH: usize = 6;
const MIN_COOKIE_TOKEN_LENGTH: usize = 16;
/// A header whose name has one of these endings describes a credential, but does not hold one.
const HARMLESS_ENDINGS: [&str; 6] = ["-type", "-mode", "-method", "-name", "-affinity", "-bypass"];
const NAME_LIMIT: usize = 60;

fn check(subject: &RuleInput) -> Vec<Hit> {
    let hits = subject.handlers().filter_map(|(container, field, handler)| {
        let Handler::Http(http) = handler else { return None };
        let (name, _) = http.headers.iter().find(|(name, value)| is_credential(name, value))?;
        let message = format!(
            "The `{}` header of the {} looks like a credential. Anyone who can read the pod can read it.",
            words::shorten(&redact::text(name), NAME_LIMIT),
            field.label()
        );
        Some(Hit::new(container, field, message))
    });
    hits.collect()
}

/// Returns whether a header holds a credential. This is stricter than redaction, where hiding too much does no harm.
pub fn is_credential(name: &str, value: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let secret = value.split_whitespace().last().unwrap_or_default();
    let is_placeholder = ["$(", "${", "{{"].iter().any(|opening| value.contains(opening));
    let is_token =
        |run: &str| run.len() >= MIN_COOKIE_TOKEN_LENGTH && run.contains(|character: char| character.is_ascii_digit());
    if name == "cookie" {
        return value.split(|character: char| !character.is_ascii_alphanumeric()).any(is_token);
    }
    secret.len() >= MIN_SECRET_LENGTH
        && !is_placeholder
        && !HARMLESS_ENDINGS.iter().any(|ending| name.ends_with(ending))
        && redact::header_value(&name, value) != value
}
