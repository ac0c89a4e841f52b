//! The form for one setting or for all. It is a plain POST that works by itself; in the browser it also checks each keystroke.

mod handler;
mod inputs;
mod preview;
mod rows;
mod section;
mod timing;

use health::edit::{Draft, Form, RowAction, Sheet};
use health::{Field, Problem, Seconds};
use leptos::html;
use leptos::prelude::*;

use self::preview::Preview;
pub use self::preview::{DEFAULT_START, PreviewInput};
use self::section::{SettingSection, TryButton};

/// The highest value of the "what if" slider, in seconds.
pub(crate) const MAX_START: Seconds = Seconds(600);

/// What the parts of one setting's form share. Inputs hold their own text, and `draft` follows them.
#[derive(Clone, Copy)]
struct State {
    form: StoredValue<Form>,
    draft: RwSignal<Draft>,
    problems: Memo<Vec<Problem>>,
    /// This counter rises when a row is added or removed, so that the lists are rendered again.
    layout: RwSignal<u32>,
    /// The place of the form in its sheet.
    place: usize,
    /// Whether the sheet is for one setting.
    is_single: bool,
}

impl State {
    /// Returns the name, or the id, that an input has in the page.
    fn name(self, input: &str) -> String {
        Sheet::name(self.place, input)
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

/// `refused` is what the cluster said of an input as it was submitted, with the place of its form. `acted_on` is the
/// place of a form that must be unfolded. `address` opens the same sheet with a GET, if the page is the result of a POST.
#[island]
pub(crate) fn Editor(
    sheet: Sheet,
    drafts: Vec<Draft>,
    refused: Option<(usize, Problem)>,
    acted_on: Option<usize>,
    preview_input: Option<PreviewInput>,
    action: String,
    address: Option<String>,
    cancel: String,
) -> impl IntoView {
    let context = serde_json::to_string(&sheet).unwrap_or_default();
    let submitted = sheet.changes(&drafts);
    let focus = sheet.single().map(|form| (form.container.clone(), form.field));
    let is_single = sheet.is_single;
    let forms = sheet.forms.clone();
    let sheet = RwSignal::new(sheet);
    let signals = StoredValue::new(drafts.into_iter().map(RwSignal::new).collect::<Vec<_>>());
    let drafts = Memo::new(move |_| signals.read_value().iter().map(RwSignal::get).collect::<Vec<_>>());
    let changes = Memo::new(move |_| sheet.read().changes(&drafts.read()));
    let is_as_submitted = Memo::new(move |_| *changes.read() == submitted);
    let problems = Memo::new(move |_| {
        let mut problems = sheet.read().problems(&drafts.read());
        if let Some((place, problem)) = refused.clone().filter(|_| is_as_submitted.get()) {
            problems.get_mut(place).into_iter().for_each(|own| own.push(problem.clone()));
        }
        problems
    });
    let layout = RwSignal::new(0);
    let element = NodeRef::<html::Form>::new();
    #[cfg(feature = "hydrate")]
    let on_input = {
        let kept = crate::browser::draft::KeptDraft { element, sheet, signals, layout };
        kept.start(address, is_as_submitted);
        move || kept.read_and_save()
    };
    #[cfg(not(feature = "hydrate"))]
    let (on_input, _) = (|| (), address);

    let section = |(place, (form, draft))| {
        let problems = Memo::new(move |_| problems.read().get(place).cloned().unwrap_or_default());
        let state = State { form: StoredValue::new(form), draft, problems, layout, place, is_single };
        view! { <SettingSection state changes is_unfolded=acted_on == Some(place) /> }
    };
    let sections = forms.into_iter().zip(signals.get_value()).enumerate().map(section).collect_view();
    let is_valid = Signal::derive(move || problems.read().iter().all(Vec::is_empty));
    let try_button = focus.as_ref().and_then(|(_, field)| field.probe()).map(|_| view! { <TryButton place=0 /> });
    view! {
        <div class="editor" class:changed=move || !is_as_submitted.get()>
            <form
                id="draft"
                class=if is_single { "setting" } else { "sheet" }
                method="post"
                action=action
                node_ref=element
                on:input=move |_| on_input()
                on:change=move |_| on_input()
                on:submit=move |_| on_input()
            >
                // Enter presses a form's first button, which must not be one that removes a row.
                <button name="action" value="review" hidden></button>
                <input type="hidden" name="context" value=context />
                {sections}
                <div class="actions">
                    <button class="primary" name="action" value="review">
                        {if is_single { "Review change" } else { "Review changes" }}
                    </button>
                    {try_button}
                    <a href=cancel>"Cancel"</a>
                </div>
            </form>
            {preview_input.map(|preview_input| view! { <Preview changes is_valid focus preview_input /> })}
        </div>
    }
}
