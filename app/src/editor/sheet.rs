//! The form for all the settings of a workload. Each setting has the inputs of its own form, in a section that folds.

use health::edit::{Draft, Sheet, WANTED_INPUT};
use health::{Change, Field};
use leptos::html;
use leptos::prelude::*;

use super::handler::HandlerFields;
use super::preview::Preview;
use super::timing::TimingFields;
use super::{DraftForm, State, Surroundings};

/// `action` also opens the form with a GET. `acted_on` is the place of a form that must be unfolded.
#[island]
pub(crate) fn SheetEditor(
    sheet: Sheet,
    drafts: Vec<Draft>,
    acted_on: Option<usize>,
    surroundings: Option<Surroundings>,
    action: String,
    is_result_of_post: bool,
    cancel: String,
) -> impl IntoView {
    let context = serde_json::to_string(&sheet).unwrap_or_default();
    let forms = sheet.0.clone();
    let sheet = StoredValue::new(sheet);
    let signals = StoredValue::new(drafts.into_iter().map(RwSignal::new).collect::<Vec<_>>());
    let drafts = Memo::new(move |_| signals.read_value().iter().map(RwSignal::get).collect::<Vec<_>>());
    let problems = Memo::new(move |_| sheet.read_value().problems(&drafts.read()));
    let changes = Memo::new(move |_| sheet.read_value().changes(&drafts.read()));
    let layout = RwSignal::new(0);
    let element = NodeRef::<html::Form>::new();
    #[cfg(feature = "hydrate")]
    let set_drafts =
        move |new: Vec<Draft>| signals.read_value().iter().zip(new).for_each(|(signal, draft)| signal.set(draft));
    let read_inputs = move || {
        #[cfg(feature = "hydrate")]
        if let Some(element) = element.get_untracked() {
            let pairs = crate::browser::form_pairs(&element);
            set_drafts(sheet.read_value().drafts(pairs.iter().map(|(name, text)| (name.as_str(), text.as_str()))));
        }
    };
    let save = move |address: Option<&str>| {
        #[cfg(feature = "hydrate")]
        crate::browser::draft::save(&(&*sheet.read_value(), &*drafts.read_untracked()), address);
        #[cfg(not(feature = "hydrate"))]
        let _ = address;
    };
    #[cfg(feature = "hydrate")]
    {
        let address = action.clone();
        Effect::new(move |_| {
            let Some(element) = element.get_untracked() else { return };
            // With the drafts in the history, the browser need not remember what is typed, which may be a credential.
            _ = element.set_attribute("autocomplete", "off");
            let saved = crate::browser::draft::saved::<(Sheet, Vec<Draft>)>();
            // A container may have come or gone since, and its inputs with it.
            if let Some((saved_sheet, saved_drafts)) =
                saved.filter(|(saved, _)| saved.has_settings_of(&sheet.read_value()))
            {
                let text_of =
                    |name: &str| Sheet::split(name).and_then(|(place, own)| saved_drafts.get(place)?.input(own));
                crate::browser::draft::fill(&element, &saved_sheet, text_of);
                sheet.set_value(saved_sheet);
                set_drafts(saved_drafts);
                layout.update(|layout| *layout += 1);
                return;
            }
            // The user may have typed before the wasm arrived.
            read_inputs();
            if is_result_of_post {
                save(Some(&address));
            }
        });
    }
    #[cfg(not(feature = "hydrate"))]
    let _ = is_result_of_post;

    let section = |(place, (form, draft))| {
        let problems = Memo::new(move |_| problems.read().get(place).cloned().unwrap_or_default());
        let state = State { form: StoredValue::new(form), draft, problems, layout, place: Some(place) };
        view! { <SettingSection state changes is_unfolded=acted_on == Some(place) /> }
    };
    let sections = forms.into_iter().zip(signals.get_value()).enumerate().map(section).collect_view();
    let is_valid = Signal::derive(move || problems.read().iter().all(Vec::is_empty));
    view! {
        <div class="editor">
            <DraftForm class="sheet" action element context read_inputs save>
                {sections}
                <div class="actions">
                    <button class="primary" name="action" value="review">
                        "Review changes"
                    </button>
                    <a href=cancel>"Cancel"</a>
                </div>
            </DraftForm>
            {surroundings.map(|surroundings| view! { <Preview changes is_valid focus=None surroundings /> })}
        </div>
    }
}

#[component]
fn SettingSection(state: State, changes: Memo<Vec<Change>>, is_unfolded: bool) -> impl IntoView {
    let field = state.field();
    let (container, is_stored) = state.form.with_value(|form| (form.container.clone(), !form.from.is_null()));
    let subject = field.subject(container.as_deref());
    let standing = Memo::new(move |_| {
        let changes = changes.read();
        match changes.iter().find(|change| change.field == field && change.container == container) {
            _ if !state.problems.read().is_empty() => ("state bad", "not valid"),
            Some(change) if change.from.is_null() => ("state pending", "added"),
            Some(change) if change.to.is_null() => ("state pending", "removed"),
            Some(_) => ("state pending", "changed"),
            None if is_stored || field == Field::Grace => ("aside", "unchanged"),
            None => ("aside", "none"),
        }
    });
    let is_open = is_unfolded || standing.get_untracked().0 != "aside";
    let switch = field.has_handler().then(|| {
        view! {
            <label class="wanted">
                <input type="checkbox" name=state.name(WANTED_INPUT) checked=!state.initial(WANTED_INPUT).is_empty() />
                {format!("Use a {}", field.label())}
            </label>
        }
    });
    view! {
        <details class="setting" aria-label=subject.clone() open=is_open>
            <summary>
                <b>{subject.clone()}</b>
                <span class=move || standing.get().0>{move || standing.get().1}</span>
            </summary>
            {switch}
            <div class="inputs">
                {field.has_handler().then(|| view! { <HandlerFields state /> })} <TimingFields state />
            </div>
        </details>
    }
    .into_any()
}
