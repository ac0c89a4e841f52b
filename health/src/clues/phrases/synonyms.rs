//! The choices that many phrases share.

pub(super) const SYNONYMS: [(&str, &str); 12] = [
    ("$cannot", "(cannot|can't|can not|could not|couldn't|unable to|failed to|fail to|not able to)"),
    (
        "$absent",
        "(not set|unset|not defined|undefined|not provided|not specified|not configured|not present|missing|empty|
        required|mandatory|not found)",
    ),
    (
        "$bad",
        "(invalid|bad|illegal|unknown|unrecognized|unrecognised|unsupported|unexpected|malformed|incorrect|wrong)",
    ),
    (
        "$setting",
        "(config|configs|configuration|setting|settings|option|options|flag|flags|property|properties|directive|
        variable|variables|env var|env vars|env)",
    ),
    (
        "$credential",
        "(password|credentials|credential|token|api key|apikey|access key|access token|client secret|username|login)",
    ),
    ("$certificate", "(certificate|certificates|cert)"),
    (
        "$code",
        "(module|modules|package|library|class|main class|gem|assembly|driver|extension|plugin|executable|binary|
        command)",
    ),
    ("$acquire", "(acquire|obtain|get|take|grab|establish)"),
    (
        "$signal",
        "(sigterm|sigint|sigquit|sigwinch|sigusr1|term|quit|interrupt|terminated|termination|terminate|shutdown|stop|
        exit)",
    ),
    ("$got", "(received|receive|receiving|caught|got|handling|trapped|captured)"),
    ("$format", "(yaml|yml|toml|ini|hcl|conf|cfg|properties|config|configuration|settings)"),
    ("$program", "(application|app|server|service|process|worker|container|command|program|context|daemon|child)"),
];
