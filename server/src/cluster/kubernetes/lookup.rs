//! Reads objects that are not watched.

use kube::Client;

use super::pager::Pager;
use super::request::{Call, api_path, segment};
use crate::cluster::{ClusterError, Lookup, Pick};

const PAGE_SIZE: u32 = 100;
const MEBIBYTE_LIMIT: usize = 256;

pub(crate) async fn find(client: &Client, lookup: &Lookup) -> Result<Vec<String>, ClusterError> {
    let path = api_path(lookup.api_version, lookup.plural, lookup.namespace.as_deref());
    let (parameter, selector) = match &lookup.pick {
        Pick::Name(name) if lookup.can_get() => {
            let reply = Call::get(format!("{path}/{}", segment(name))).send(client).await?;
            return Ok(vec![String::from_utf8_lossy(&reply.body).into_owned()]);
        }
        Pick::Name(name) | Pick::Listed(name) => ("fieldSelector", format!("metadata.name={name}")),
        Pick::Labels(selector) => ("labelSelector", selector.clone()),
    };
    let mut pager = Pager::new(Call::get(path).query(parameter, selector), PAGE_SIZE);
    let mut found = Vec::new();
    while pager.token().is_some() {
        pager.page(client, |item| found.push(item.to_owned())).await?;
        if found.iter().map(String::len).sum::<usize>() > MEBIBYTE_LIMIT << 20 {
            return Err(ClusterError::refused(413, format!("the {} are over {MEBIBYTE_LIMIT} MiB", lookup.plural)));
        }
    }
    Ok(found)
}
