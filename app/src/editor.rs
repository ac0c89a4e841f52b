//! The form for one setting. It is a plain POST that works by itself; in the browser it also checks each keystroke.

mod handler;
mod inputs;
mod preview;
mod rows;
mod timing;

use health::edit::{Draft, Form, RowAction};
use health::{Field, Problem};
use leptos::html;
use leptos::prelude::*;

use self::handler::HandlerFields;
use self::preview::Preview;
pub use self::preview::{DEFAULT_START, Surroundings};
use self::timing::TimingFields;

/// The highest value of the "what if" slider, in seconds.
pub(crate) const MAX_START: i64 = 600;

/// What the parts of the form share. Inputs hold their own text, and `draft` follows them.
#[derive(Clone, Copy)]
struct State {
    form: StoredValue<Form>,
    draft: RwSignal<Draft>,
    problems: Memo<Vec<Problem>>,
    /// This counter rises when a row is added or removed, so that the lists are rendered again.
    layout: RwSignal<u32>,
}

impl State {
    fn field(self) -> Field {
        self.form.with_value(|form| form.field)
    }

    fn initial(self, name: &str) -> String {
        self.draft.with_untracked(|draft| draft.get(name).to_owned())
    }

    fn problem(self, input: &str) -> Option<String> {
        self.problems.with(|problems| {
            problems.iter().find(|problem| problem.path == input).map(|problem| problem.message.clone())
        })
    }

    /// Returns the reason why this kind of workload does not support an input or a handler.
    fn unsupported_reason(self, input: &str) -> Option<String> {
        self.form.with_value(|form| form.barred(input).map(str::to_owned))
    }

    fn act(self, action: RowAction) {
        self.draft.update(|draft| draft.act(action));
        self.layout.update(|layout| *layout += 1);
    }
}

/// `refused` is what the cluster said of the draft as it was submitted. `address` opens the same form with a GET.
#[island]
pub(crate) fn Editor(
    form: Form,
    draft: Draft,
    refused: Option<Problem>,
    surroundings: Option<Surroundings>,
    action: String,
    address: String,
    cancel: String,
) -> impl IntoView {
    let context = serde_json::to_string(&form).unwrap_or_default();
    let submitted = form.changes(&draft);
    let form = StoredValue::new(form);
    let draft = RwSignal::new(draft);
    let problems = Memo::new(move |_| {
        let form = form.read_value();
        let draft = draft.read();
        let mut problems = form.problems(&draft);
        problems.extend(refused.clone().filter(|_| form.changes(&draft) == submitted));
        problems
    });
    let state = State { form, draft, problems, layout: RwSignal::new(0) };
    let element = NodeRef::<html::Form>::new();
    let read_inputs = move || {
        #[cfg(feature = "hydrate")]
        if let Some(element) = element.get_untracked() {
            let pairs = crate::browser::form_pairs(&element);
            draft.set(Draft::from_pairs(pairs.iter().map(|(name, text)| (name.as_str(), text.as_str()))));
        }
    };
    let save = move |address: Option<&str>| {
        #[cfg(feature = "hydrate")]
        crate::browser::draft::save(&form.read_value(), &draft.read_untracked(), address);
        #[cfg(not(feature = "hydrate"))]
        let _ = address;
    };
    #[cfg(feature = "hydrate")]
    Effect::new(move |_| {
        let Some(element) = element.get_untracked() else { return };
        // With the draft in the history, the browser need not remember what is typed, which may be a credential.
        _ = element.set_attribute("autocomplete", "off");
        if let Some((saved_form, saved_draft)) = crate::browser::draft::saved() {
            crate::browser::draft::fill(&element, &saved_form, &saved_draft);
            form.set_value(saved_form);
            draft.set(saved_draft);
            state.layout.update(|layout| *layout += 1);
            return;
        }
        // The user may have typed before the wasm arrived.
        read_inputs();
        let is_result_of_post = !location().search().unwrap_or_default().contains("field=");
        if is_result_of_post {
            save(Some(&address));
        }
    });
    #[cfg(not(feature = "hydrate"))]
    let _ = address;

    view! {
        <div class="editor">
            <form
                id="draft"
                method="post"
                action=action
                node_ref=element
                on:input=move |_| read_inputs()
                on:change=move |_| save(None)
                on:submit=move |_| save(None)
            >
                // Enter presses a form's first button, which must not be one that removes a row.
                <button name="action" value="review" hidden></button>
                <input type="hidden" name="context" value=context />
                {state.field().has_handler().then(|| view! { <HandlerFields state /> })}
                <TimingFields state />
                <div class="actions">
                    <button class="primary" name="action" value="review">
                        "Review change"
                    </button>
                    {state
                        .field()
                        .probe()
                        .map(|_| {
                            view! {
                                <button name="action" value="try">
                                    "Try on a pod"
                                </button>
                            }
                        })}
                    <a href=cancel>"Cancel"</a>
                </div>
            </form>
            {surroundings.map(|surroundings| view! { <Preview state surroundings /> })}
        </div>
    }
}
