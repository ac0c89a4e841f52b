//! The form for one setting. It is a plain POST that works by itself; in the browser it also checks each keystroke.

mod handler;
mod inputs;
mod preview;
mod rows;
mod sheet;
mod timing;

use health::edit::{Draft, Form, RowAction, Sheet};
use health::{Field, Problem};
use leptos::html;
use leptos::prelude::*;

use self::handler::HandlerFields;
use self::preview::Preview;
pub use self::preview::{DEFAULT_START, Surroundings};
#[cfg(feature = "ssr")]
pub(crate) use self::sheet::SheetEditor;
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
    /// The place of the form in a sheet, if it is part of one.
    place: Option<usize>,
}

impl State {
    /// Returns the name, or the id, that an input has in the page.
    fn name(self, input: &str) -> String {
        self.place.map(Sheet::prefix).unwrap_or_default() + input
    }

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

/// The form around the inputs of one setting, or of all. `context` is what the server needs to read them.
#[component]
fn DraftForm(
    class: &'static str,
    action: String,
    element: NodeRef<html::Form>,
    context: String,
    read_inputs: impl Fn() + Send + 'static,
    save: impl Fn(Option<&str>) + Copy + Send + 'static,
    children: Children,
) -> impl IntoView {
    view! {
        <form
            id="draft"
            class=class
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
            {children()}
        </form>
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
    let changes = Memo::new(move |_| form.read_value().changes(&draft.read()));
    let is_as_submitted = Memo::new(move |_| *changes.read() == submitted);
    let problems = Memo::new(move |_| {
        let mut problems = form.read_value().problems(&draft.read());
        problems.extend(refused.clone().filter(|_| is_as_submitted.get()));
        problems
    });
    let state = State { form, draft, problems, layout: RwSignal::new(0), place: None };
    let is_valid = Signal::derive(move || problems.read().is_empty());
    let focus = form.with_value(|form| Some((form.container.clone(), form.field)));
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
        crate::browser::draft::save(&(&*form.read_value(), &*draft.read_untracked()), address);
        #[cfg(not(feature = "hydrate"))]
        let _ = address;
    };
    #[cfg(feature = "hydrate")]
    Effect::new(move |_| {
        let Some(element) = element.get_untracked() else { return };
        // With the draft in the history, the browser need not remember what is typed, which may be a credential.
        _ = element.set_attribute("autocomplete", "off");
        if let Some((saved_form, saved_draft)) = crate::browser::draft::saved::<(Form, Draft)>() {
            crate::browser::draft::fill(&element, &saved_form, |name| saved_draft.input(name));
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
        <div class="editor" class:changed=move || !is_as_submitted.get()>
            <DraftForm class="setting" action element context read_inputs save>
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
            </DraftForm>
            {surroundings.map(|surroundings| view! { <Preview changes is_valid focus surroundings /> })}
        </div>
    }
}
