//! Proves a draft against the other renderings of the repository, so that a write for staging leaves production alone.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::deployer::{BUILDER_GROUPS, GROUPS};
use super::file::{TextFile, real, shown};
use super::goal::Goal;
use super::plan::{Depth, Plan, side_by_side};
use super::proof::{Amendment, Effect, Proof, list_effects};
use super::source::{Recipe, Source};
use super::{Options, Repository, WriteError};

pub(super) struct Neighbours<'a> {
    repository: &'a Repository,
    /// The sources of the whole repository. The first leaves out the releases that overlays hold, which only a change
    /// to a chart or a values file can reach.
    plans: [OnceCell<Plan>; 2],
    /// What other sources want too, by their names. `--fix` may correct a fault that they share.
    pub(super) welcome: HashMap<String, Vec<Amendment>>,
    /// The other sources that the last allowed draft changes.
    pub(super) reached: RefCell<Vec<String>>,
}

/// What a draft is made for.
pub(super) struct Target<'a> {
    /// It is `None` for a plain manifest.
    source: Option<&'a Source>,
    /// The namespace that the target itself says.
    namespace: Option<&'a str>,
    /// The last key of each setting that changes.
    keys: Vec<&'a str>,
}

impl<'a> Target<'a> {
    pub(super) fn of(source: Option<&'a Source>, namespace: Option<&'a str>, goals: &[Goal]) -> Target<'a> {
        Target { source, namespace, keys: goals.iter().map(|goal| goal.change.field.key()).collect() }
    }
}

/// Another source that a draft changes.
struct Changed<'a> {
    source: &'a Source,
    effects: Vec<Effect>,
    /// The effects in words, or why they are not known.
    described: Vec<String>,
    /// The namespaces of the objects that change, where they are said.
    namespaces: Vec<Option<String>>,
}

impl<'a> Neighbours<'a> {
    pub(super) fn of(repository: &'a Repository) -> Neighbours<'a> {
        Neighbours { repository, plans: Default::default(), welcome: HashMap::new(), reached: RefCell::default() }
    }

    /// Refuses a draft that changes another environment.
    pub(super) fn allow(&self, target: &Target<'_>, draft: &[TextFile]) -> Result<(), WriteError> {
        if draft.is_empty() {
            return Ok(());
        }
        let own =
            Vec::from_iter(target.source.into_iter().flat_map(|source| [source].into_iter().chain(source.ancestors())));
        let is_own = |other: &Source| {
            own.iter()
                .any(|own| own.name == other.name && other.own_namespace.iter().all(|name| *name == own.namespace))
        };
        let is_of_chart =
            target.source.is_some_and(|it| matches!(it.recipe, Recipe::Chart(_)) && it.recipe.reads_any(draft));
        let sources = self.plan(is_of_chart)?.sources.iter().map(|source| &**source);
        // A chart with its default values is no environment, unless something deploys it so.
        let sources =
            sources.filter(|it| it.is_listed || it.deployer.is_some() || matches!(it.recipe, Recipe::Overlay(_)));
        let (selves, others): (Vec<_>, Vec<_>) =
            sources.filter(|it| it.recipe.reads_any(draft)).partition(|it| is_own(it));
        let welcome = &self.welcome;
        let changed = side_by_side(others, |other| Changed::by(other, draft, welcome.get(&other.name)));
        let changed = Vec::from_iter(changed.into_iter().flatten());

        let options = &self.repository.options;
        let asked = target.namespace.or(options.namespace.as_deref());
        let is_in = |namespace: Option<&str>, other: &Changed<'_>| {
            other.namespaces.iter().all(|own| own.as_deref().zip(namespace).is_none_or(|(own, asked)| own == asked))
        };
        let is_allowed = match changed.as_slice() {
            [] => true,
            _ if options.may_share => true,
            // The target was rendered from flags, and this is the one way in which the repository deploys it.
            [only] if selves.is_empty() && only.is_deployed_form_of(target) => is_in(asked, only),
            // Whoever names a base means all that is built on it, unless the base is an environment of its own.
            _ => {
                is_base(target, is_of_chart)
                    && changed.iter().all(|other| is_in(target.namespace, other))
                    && (changed.iter().any(|other| is_in(asked, other)) || target.namespace.is_some())
            }
        };
        *self.reached.borrow_mut() = changed.iter().map(|other| other.source.name.clone()).collect();
        if is_allowed { Ok(()) } else { Err(refusal(draft, &changed)) }
    }

    /// Drops what was rendered from `files`, which have been saved.
    pub(super) fn forget(&mut self, files: &[TextFile]) {
        let sources = self.plans.iter_mut().filter_map(OnceCell::get_mut).flat_map(|plan| &mut plan.sources);
        for source in sources.filter(|source| source.recipe.reads_any(files)) {
            *source = Arc::new(source.with_recipe(source.recipe.clone()));
        }
    }

    fn plan(&self, with_releases: bool) -> anyhow::Result<&Plan> {
        let known = &self.plans[usize::from(with_releases)];
        if let Some(plan) = known.get() {
            return Ok(plan);
        }
        let Repository { options, checkout, .. } = self.repository;
        let options =
            Options { namespaces: Vec::new(), namespace: None, values: Vec::new(), release: None, ..options.clone() };
        // A policy file can list a chart outside the repository.
        let charts = options.policy.charts.iter().map(|listed| listed.folder.clone());
        let folders = Vec::from_iter(checkout.folders.iter().cloned().chain(charts));
        let whole = Repository::open(&folders, options)?;
        let is_claimed = |file: &Path| real(file).ancestors().any(|path| whole.found.claimed.contains(path));
        let loose = Vec::from_iter(whole.checkout.objects().iter().filter(|(file, _)| !is_claimed(file)).cloned());
        let groups: &[&str] = if with_releases { &GROUPS } else { &BUILDER_GROUPS };
        Ok(known.get_or_init(|| Plan::new(&whole, &loose, Depth::HoldersOf(groups))))
    }
}

/// Returns whether the draft changes a plain manifest, or a kustomization that is built on no other.
fn is_base(target: &Target<'_>, is_of_chart: bool) -> bool {
    let holder = match target.source {
        Some(Source { recipe: Recipe::Chart(_), deployer: Some(deployer), .. }) if !is_of_chart => deployer.parent(),
        source => source,
    };
    holder
        .is_none_or(|source| source.deployer.is_none() && matches!(&source.recipe, Recipe::Overlay(it) if it.is_base()))
}

impl<'a> Changed<'a> {
    /// Returns `None` if the source gives the same with the draft, or only gains what is `welcome` there.
    fn by(source: &'a Source, draft: &[TextFile], welcome: Option<&Vec<Amendment>>) -> Option<Changed<'a>> {
        let unknown = |why: String| {
            let effects = vec![Effect { object: None, path: Vec::new() }];
            Some(Changed { source, effects, described: vec![why], namespaces: vec![source.own_namespace.clone()] })
        };
        let before = match source.rendering() {
            Ok(before) => before,
            Err(unread) => return unknown(format!("What changes is not known. {}", unread.message)),
        };
        let after = match source.render_with(draft) {
            Ok(after) => after,
            Err(error) => return unknown(format!("It could no longer be rendered. {error}")),
        };
        let mut proof = Proof::new(before, welcome.into_iter().flatten().filter(|wanted| wanted.is_met(&after)));
        if !proof.side_effects(&after).is_empty() && matches!(source.recipe, Recipe::Chart(_)) {
            source.render_with(&[]).into_iter().for_each(|again| proof.learn_random(&again));
        }
        let effects = proof.side_effects(&after);
        let namespace = |effect: &Effect| source.namespace_of(effect.object.unwrap_or(usize::MAX)).map(str::to_owned);
        let namespaces = effects.iter().map(namespace).collect();
        (!effects.is_empty()).then(|| Changed { source, described: proof.describe(&effects), effects, namespaces })
    }

    fn is_deployed_form_of(&self, target: &Target<'_>) -> bool {
        let is_asked = |effect: &Effect| {
            effect.object.is_some()
                && effect.path.iter().any(|key| key == "lifecycle" || target.keys.contains(&key.as_str()))
        };
        target.source.is_some_and(|own| own.recipe.folder() == self.source.recipe.folder())
            && self.effects.iter().all(is_asked)
    }
}

fn refusal(draft: &[TextFile], changed: &[Changed<'_>]) -> WriteError {
    let files = Vec::from_iter(draft.iter().map(|file| shown(&file.path))).join(" and ");
    let each = changed.iter().map(|other| {
        let namespace =
            other.source.own_namespace.as_ref().map(|name| format!(" (namespace {name})")).unwrap_or_default();
        format!("\n{}{namespace}:{}", other.source.name, list_effects(&other.described))
    });
    WriteError::NoPlace(format!(
        "A change to {files} would also change what else is rendered from the repository.\n{}\n\n\
         Name a values file, an overlay or a release that only this environment has. To change them all, pass --shared.",
        String::from_iter(each)
    ))
}
