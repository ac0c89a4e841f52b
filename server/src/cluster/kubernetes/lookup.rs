//! Reads objects that are not watched.

use kube::Client;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::request::{Call, segment};
use crate::cluster::{ClusterError, Lookup, Pick};

const PAGE_SIZE: u32 = 100;

#[derive(Deserialize)]
struct Page {
    metadata: Continuation,
    items: Option<Vec<Box<RawValue>>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Continuation {
    r#continue: String,
}

pub async fn find(client: &Client, lookup: &Lookup) -> Result<Vec<String>, ClusterError> {
    let scope = lookup.namespace.as_ref().map(|it| format!("/namespaces/{}", segment(it))).unwrap_or_default();
    let path = format!("/apis/{}{scope}/{}", lookup.api_version, lookup.plural);
    let (parameter, selector) = match &lookup.pick {
        Pick::Name(name) if lookup.namespace.is_some() => {
            let reply = Call::get(format!("{path}/{}", segment(name))).send(client).await?;
            return Ok(vec![String::from_utf8_lossy(&reply.body).into_owned()]);
        }
        Pick::Name(name) => ("fieldSelector", format!("metadata.name={name}")),
        Pick::Labels(selector) => ("labelSelector", selector.clone()),
    };
    let (mut found, mut next) = (Vec::new(), String::new());
    loop {
        let call =
            Call::get(path.clone()).query(parameter, &selector).query("limit", PAGE_SIZE).query("continue", next);
        let page: Page = call.send(client).await?.json()?;
        found.extend(page.items.iter().flatten().map(|item| item.get().to_owned()));
        next = page.metadata.r#continue;
        if next.is_empty() {
            return Ok(found);
        }
    }
}
