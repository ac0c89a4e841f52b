//! What the stream of a page of one moment sends, besides the banners.

use leptos::prelude::*;

use super::erased::Erase;
use super::shell::Main;
use super::{Frame, NoticePage, Page};
use crate::links;

/// Takes the place of a page's content when the user has lost a right with which the page was made.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Withdrawal {
    pub has_happened: bool,
}

impl Page for Withdrawal {
    fn title(&self) -> String {
        "Your permissions have changed".to_owned()
    }

    fn content(&self, frame: &Frame) -> AnyView {
        let message = "This page showed something that you may no longer see. Reload it to see the rest.".to_owned();
        NoticePage { title: self.title(), message, link: ("See all workloads".to_owned(), links::home()) }
            .content(frame)
    }

    fn regions(&self, frame: &Frame, _: Option<&Self>) -> Vec<AnyView> {
        let content = self.has_happened.then(|| self.content(frame));
        content.map(|content| view! { <Main>{content}</Main> }.erased()).into_iter().collect()
    }
}
