//! A setting as the cluster stores it.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::text::credentials;
use crate::{Handler, Probe, Seconds};

/// A setting is kept as shared JSON text, so that fields from a newer Kubernetes survive. It is parsed on first use.
#[derive(Clone)]
pub struct Setting(Arc<Stored>);

struct Stored {
    json: Box<str>,
    parsed: OnceLock<Box<Probe>>,
    /// Credentials are searched for only once. Each assessment needs them for every pod and event, and a command can be
    /// a megabyte long.
    credentials: OnceLock<Option<Box<Credentials>>>,
}

struct Credentials {
    masked: Setting,
    values: Vec<String>,
}

impl Setting {
    fn from_json(json: Box<str>) -> Self {
        Self(Arc::new(Stored { json, parsed: OnceLock::new(), credentials: OnceLock::new() }))
    }

    /// Creates a setting from JSON, or returns `None` for `null`.
    pub fn from_value(value: &Value) -> Option<Self> {
        (!value.is_null()).then(|| Self::from_json(value.to_string().into()))
    }

    pub fn json(&self) -> &str {
        &self.0.json
    }

    /// Returns whether another clone of this setting exists.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    pub fn value(&self) -> Value {
        serde_json::from_str(self.json()).unwrap_or_default()
    }

    /// Returns the value to use as the `from` or `to` of a change. An absent setting is `null`.
    pub fn value_of(setting: Option<&Setting>) -> Value {
        setting.map(Setting::value).unwrap_or_default()
    }

    pub fn probe(&self) -> &Probe {
        self.0.parsed.get_or_init(|| Box::new(Probe::read(&self.value()).0))
    }

    /// Returns the handler of a probe or hook. A hook is only a handler, so the parser for probes reads both.
    pub fn handler(&self) -> &Handler {
        &self.probe().handler
    }

    pub fn seconds(&self) -> Option<Seconds> {
        self.json().parse().ok().map(Seconds)
    }

    pub fn redacted(&self) -> Setting {
        self.credentials().map_or(self, |found| &found.masked).clone()
    }

    pub fn holds_credential(&self) -> bool {
        self.credentials().is_some_and(|found| found.masked != *self)
    }

    /// Returns the credentials that the handler sends, and so may print.
    pub fn secrets(&self) -> &[String] {
        self.credentials().map_or(&[], |found| &found.values)
    }

    fn credentials(&self) -> Option<&Credentials> {
        let find = || {
            let masked = Self::from_json(credentials::setting(&self.value()).to_string().into());
            let values = secrets_of(self.handler());
            (masked != *self || !values.is_empty()).then(|| Box::new(Credentials { masked, values }))
        };
        self.0.credentials.get_or_init(find).as_deref()
    }
}

#[cfg(feature = "openapi")]
impl utoipa::ToSchema for Setting {}

/// The schema lists its types, because "any value" would include `null`, which means that there is no setting.
#[cfg(feature = "openapi")]
impl utoipa::PartialSchema for Setting {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::schema::Schema> {
        use utoipa::openapi::schema::{ObjectBuilder, SchemaType, Type};
        let types = SchemaType::from_iter([Type::Object, Type::Integer, Type::String]);
        ObjectBuilder::new().schema_type(types).description(Some("A setting, as Kubernetes stores it.")).into()
    }
}

impl PartialEq for Setting {
    fn eq(&self, other: &Self) -> bool {
        self.json() == other.json()
    }
}

impl Eq for Setting {}

impl Hash for Setting {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.json().hash(state);
    }
}

impl fmt::Debug for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.redacted().json())
    }
}

impl Serialize for Setting {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Setting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::from_json(Box::<RawValue>::deserialize(deserializer)?.into()))
    }
}

fn secrets_of(handler: &Handler) -> Vec<String> {
    match handler {
        Handler::Exec { command } => credentials::found_in_command(command),
        Handler::Http(http) => {
            let is_secret = |(name, value): &&(String, String)| credentials::header_value(name, value) != *value;
            let secret_headers = http.headers.iter().filter(is_secret);
            let tokens = secret_headers.filter_map(|(_, value)| value.split_whitespace().last().map(str::to_owned));
            tokens.chain(credentials::found_in(&http.path)).collect()
        }
        _ => Vec::new(),
    }
}
