//! Text that may hold a secret leaves its type in a few known files only.

use crate::source::rust_files;

/// A new entry needs a review. The file must hand on nothing of the text, unless it is redacted or wrapped again.
const MAY_EXPOSE: [&str; 5] = [
    // It follows a redirect. The path that it leads to is wrapped again for the reply.
    "health/src/probe_check/request.rs",
    // These two redact.
    "health/src/probe_check/redactor.rs",
    "health/src/redact.rs",
    // It defines the type.
    "health/src/text/unredacted.rs",
    // It tells the API server's errors from the pod's answers, and wraps either again.
    "server/src/cluster/kubernetes/probe_check/proxy.rs",
];

#[test]
fn only_redaction_and_two_parsers_read_unredacted_text() {
    let mut exposing = Vec::new();
    for folder in ["app/src", "health/src", "server/src"] {
        let files = rust_files(folder).into_iter().filter(|(_, text)| text.contains("expose_secrets"));
        exposing.extend(files.map(|(path, _)| format!("{folder}/{}", path.display())));
    }
    let mut allowed = MAY_EXPOSE;
    allowed.sort_unstable();
    assert_eq!(exposing, allowed);
}
