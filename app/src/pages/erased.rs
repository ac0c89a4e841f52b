//! Erases the type of a view that only the server renders.
//!
//! `into_any` keeps the code that streams, builds and updates each view. The server runs none of it, but it is a
//! quarter of the program, and it is mapped into memory with the code that does run.

use leptos::attr::Attribute;
use leptos::attr::any_attribute::AnyAttribute;
use leptos::children::ToChildren;
use leptos::prelude::*;
use leptos::tachys::hydration::Cursor;
use leptos::tachys::view::{Position, PositionState};

pub(super) trait Erase {
    fn erased(self) -> AnyView;
}

/// The children of a component. Leptos's own type for them calls `into_any`.
pub struct ErasedChildren(Box<dyn FnOnce() -> AnyView + Send>);

type Write = dyn FnOnce(&mut String, &mut Position, bool, bool, Vec<AnyAttribute>) + Send;

/// A view that can only be written as HTML. In every other respect, it is the empty view.
struct Html {
    length: usize,
    write: Box<Write>,
}

impl<T: RenderHtml> Erase for T {
    fn erased(self) -> AnyView {
        let view = self.into_owned();
        let length = view.html_len();
        let write: Box<Write> = Box::new(move |html, position, escape, mark_branches, attributes| {
            view.to_html_with_buf(html, position, escape, mark_branches, attributes);
        });
        Html { length, write }.into_any()
    }
}

impl ErasedChildren {
    pub(super) fn view(self) -> AnyView {
        self.0()
    }
}

impl<F: FnOnce() -> V + Send + 'static, V: RenderHtml> ToChildren<F> for ErasedChildren {
    fn to_children(children: F) -> Self {
        Self(Box::new(move || children().erased()))
    }
}

impl RenderHtml for Html {
    type AsyncOutput = Self;
    type Owned = Self;

    const MIN_LENGTH: usize = 0;

    fn html_len(&self) -> usize {
        self.length
    }

    fn to_html_with_buf(
        self,
        html: &mut String,
        position: &mut Position,
        escape: bool,
        mark_branches: bool,
        attributes: Vec<AnyAttribute>,
    ) {
        (self.write)(html, position, escape, mark_branches, attributes);
    }

    fn dry_resolve(&mut self) {}

    async fn resolve(self) -> Self {
        self
    }

    fn hydrate<const FROM_SERVER: bool>(self, cursor: &Cursor, position: &PositionState) -> Self::State {
        RenderHtml::hydrate::<FROM_SERVER>((), cursor, position)
    }

    fn into_owned(self) -> Self {
        self
    }
}

impl Render for Html {
    type State = <() as Render>::State;

    fn build(self) -> Self::State {
        Render::build(())
    }

    fn rebuild(self, _: &mut Self::State) {}
}

/// The `AnyView` around it keeps added attributes, and passes them on when it is written.
impl AddAnyAttr for Html {
    type Output<A: Attribute> = Self;

    fn add_any_attr<A: Attribute>(self, _: A) -> Self {
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_writes_the_same_html_as_into_any() {
        let inner = || {
            view! {
                "a < b"
                <b title="\"">"c"</b>
                "d"
            }
        };
        let erased = view! { <p>"before" {inner().erased()} "after"</p> }.to_html();
        assert_eq!(erased, view! { <p>"before" {inner().into_any()} "after"</p> }.to_html());
        assert!(erased.contains("a &lt; b"), "{erased}");
    }
}
