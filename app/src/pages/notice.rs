//! A page that has only one thing to say, such as an error.

use leptos::prelude::*;

use super::erased::Erase;
use super::{Frame, Page};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NoticePage {
    pub title: String,
    pub message: String,
    /// The text and URL of the link that leads on from here.
    pub link: (String, String),
}

impl Page for NoticePage {
    fn title(&self) -> String {
        self.title.clone()
    }

    fn content(&self, _: &Frame) -> AnyView {
        let (text, url) = self.link.clone();
        view! {
            <div class="notice">
                <h1>{self.title()}</h1>
                <p>{self.message.clone()}</p>
                <p>
                    <a href=url>{text}</a>
                </p>
            </div>
        }
        .erased()
    }
}
