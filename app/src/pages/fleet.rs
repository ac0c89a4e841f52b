//! Every workload, worst first.

mod counts;
mod filters;
mod row;
mod table;

use std::sync::Arc;

use health::view::fleet::{Listing, Query};
use leptos::prelude::*;

use self::counts::HealthCounts;
use self::filters::Filters;
use self::table::FleetTable;
use super::erased::Erase;
use super::report::ExportLinks;
use super::select::NamespaceSelect;
use super::{Frame, Page};
use crate::links;

#[derive(Clone, Debug, PartialEq)]
pub struct FleetPage {
    pub query: Query,
    pub listing: Listing,
    pub namespaces: Arc<[String]>,
}

impl Page for FleetPage {
    fn title(&self) -> String {
        "Workloads".to_owned()
    }

    fn content(&self, frame: &Frame) -> AnyView {
        view! {
            <h1 class="unseen">"Workloads"</h1>
            <div class="toolbar">
                <HealthCounts page=self />
                <Filters query=&self.query namespaces=&self.namespaces />
                <ExportLinks query=&self.query />
            </div>
            <FleetTable page=self shown=None frame />
        }
        .erased()
    }

    fn stream(&self) -> Option<String> {
        Some(links::fleet_stream())
    }

    fn regions(&self, frame: &Frame, shown: Option<&Self>) -> Vec<AnyView> {
        let mut regions = vec![
            view! { <HealthCounts page=self /> }.erased(),
            view! { <ExportLinks query=&self.query /> }.erased(),
            view! { <FleetTable page=self shown frame /> }.erased(),
        ];
        if shown.is_none_or(|shown| shown.namespaces != self.namespaces) {
            regions.push(
                view! { <NamespaceSelect chosen=self.query.namespace.as_ref() known=&self.namespaces /> }.erased(),
            );
        }
        regions
    }
}

impl FleetPage {
    fn link(&self, change: impl FnOnce(&mut Query)) -> String {
        let mut query = Query { offset: 0, ..self.query.clone() };
        change(&mut query);
        links::fleet(&query)
    }
}
