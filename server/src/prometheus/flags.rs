//! Defines the flags that say which Prometheus belongs to which cluster.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use health::text::promql::Matchers;
use reqwest::Url;

use super::Prometheus;

#[derive(Args, Clone, Default)]
#[group(skip)]
pub(crate) struct Flags {
    /// The Prometheus that scrapes the kubelets, for history and counts. With several contexts, repeat it as
    /// CONTEXT=URL. End it in #LABEL=VALUE to pick one cluster from a shared store
    // The URLs stay text until they are used, because clap would print an invalid value, including its password.
    #[arg(long, env = "PROBESCOPE_PROMETHEUS_URL", hide_env_values = true, value_name = "URL", global = true)]
    prometheus_url: Vec<String>,

    /// A file that holds a bearer token for Prometheus. With several servers, repeat it as CONTEXT=FILE
    #[arg(long, env = "PROBESCOPE_PROMETHEUS_TOKEN_FILE", value_name = "FILE", global = true)]
    prometheus_token_file: Vec<String>,

    /// PEM certificates to trust for Prometheus, besides the system's
    #[arg(long, env = "PROBESCOPE_PROMETHEUS_CA_FILE", value_name = "FILE", global = true)]
    prometheus_ca_file: Option<PathBuf>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Address {
    /// The URL has no fragment, and its path has no trailing slash.
    url: Url,
    pub(crate) cluster: Matchers,
}

impl Flags {
    /// Returns the client for `context`, or `None` if it has no Prometheus. `contexts` holds every context on the
    /// command line.
    pub(crate) fn connect(&self, context: &str, contexts: &[String]) -> Result<Option<Arc<Prometheus>>> {
        let known = self.addresses(context, contexts)?;
        let token_file = self.token_file(context, &known)?;
        let address = known.into_iter().find(|(name, _)| *name == context).map(|(_, address)| address);
        let connect = |address| Prometheus::new(address, token_file, self.prometheus_ca_file.as_deref());
        Ok(address.map(connect).transpose()?.map(Arc::new))
    }

    /// Returns the token file of `context`. A token never goes to a server that it was not clearly meant for, because
    /// that server could use it against the right one.
    fn token_file(&self, context: &str, known: &[(&str, Address)]) -> Result<Option<PathBuf>> {
        let named = |entry: &'_ str| {
            known.iter().find_map(|(name, _)| Some((*name, entry.trim().strip_prefix(name)?.strip_prefix('=')?.into())))
        };
        let mut files: Vec<(&str, PathBuf)> = Vec::new();
        for text in self.prometheus_token_file.iter().filter(|_| !known.is_empty()) {
            if named(text).is_some() {
                // An environment variable cannot be repeated, so it separates the entries with commas.
                let entries: Option<Vec<_>> = text.split(',').map(named).collect();
                files.extend(entries.context("--prometheus-token-file names a context that has no --prometheus-url")?);
                continue;
            }
            ensure!(
                known.windows(2).all(|pair| pair[0].1.url.origin() == pair[1].1.url.origin()),
                "there are several Prometheus servers, so say whose token each is: --prometheus-token-file \
                 CONTEXT=FILE, with a context that has a --prometheus-url"
            );
            files.push((context, text.into()));
        }
        files.retain(|(name, _)| *name == context);
        ensure!(files.len() < 2, "--prometheus-token-file is given twice for {context}");
        Ok(files.pop().map(|(_, file)| file))
    }

    /// Returns each URL with the name of its context.
    fn addresses<'a>(&'a self, context: &'a str, contexts: &[String]) -> Result<Vec<(&'a str, Address)>> {
        let mut known: Vec<(&str, Address)> = Vec::new();
        for entry in self.prometheus_url.iter().flat_map(|text| entries(text)) {
            let (name, url) = match entry.find("=http").filter(|_| !is_url(entry)).map(|at| entry.split_at(at)) {
                Some((name, url)) => (name, url.trim_start_matches('=')),
                None => (context, entry),
            };
            let address = Address::parse(url)?;
            ensure!(
                url != entry || contexts.len() < 2,
                "with several contexts, say whose Prometheus each is: --prometheus-url CONTEXT=URL"
            );
            if name != context && !contexts.iter().any(|known| known == name) {
                // With one context this is only a warning, because the URLs of other contexts may remain in the
                // environment.
                ensure!(contexts.len() < 2, "--prometheus-url names {name}, which is no --context");
                tracing::warn!("--prometheus-url names {name}, and the context is {context}");
            }
            match known.iter().find(|(other, taken)| *other == name || *taken == address) {
                Some((other, _)) if *other == name => bail!("--prometheus-url is given twice for {name}"),
                Some((other, _)) => bail!(
                    "{other} and {name} have the same Prometheus, so each would show the other's numbers. \
                     End each URL in the label that tells them apart, such as #cluster=NAME"
                ),
                None => known.push((name, address)),
            }
        }
        Ok(known)
    }
}

impl fmt::Debug for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Flags").finish_non_exhaustive()
    }
}

fn is_url(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, _)| !scheme.contains('='))
}

/// Splits the comma-separated URLs of an environment variable. A comma that no URL follows is part of a password.
fn entries(text: &str) -> Vec<&str> {
    let mut rest = text;
    let mut entries = Vec::new();
    for (at, _) in text.rmatch_indices(',') {
        if let Some((before, after)) = rest
            .split_at_checked(at)
            .filter(|(_, after)| after.split(',').nth(1).is_some_and(|piece| piece.contains("://")))
        {
            entries.push(after.trim_start_matches(',').trim());
            rest = before;
        }
    }
    entries.push(rest.trim());
    entries.into_iter().rev().filter(|entry| !entry.is_empty()).collect()
}

impl Address {
    fn parse(text: &str) -> Result<Self> {
        const EXPECTED: &str = "--prometheus-url must be an http:// or https:// URL, with any of / ? # in a password \
                                percent-encoded";
        let mut url = Url::parse(text).context(EXPECTED)?;
        ensure!(matches!(url.scheme(), "http" | "https"), EXPECTED);
        let labels = form_urlencoded::parse(url.fragment().unwrap_or_default().as_bytes());
        let cluster = labels
            .into_iter()
            .try_fold(Matchers::default(), |matchers, (name, value)| {
                matchers.with_label(&name, &value).filter(|_| !value.is_empty())
            })
            .context("what follows # in --prometheus-url must be LABEL=VALUE, with & between several")?;
        url.set_fragment(None);
        url.set_path(url.clone().path().trim_end_matches('/'));
        Ok(Self { url, cluster })
    }

    pub(crate) fn has_login(&self) -> bool {
        !self.url.username().is_empty() || self.url.password().is_some()
    }

    pub(crate) fn endpoint(&self, name: &str) -> Url {
        let mut url = self.url.clone();
        url.set_path(&format!("{}/api/v1/{name}", self.url.path().trim_end_matches('/')));
        url
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the query URL and the selector of `up`, for the first of `contexts`.
    fn resolve(urls: &[&str], contexts: &[&str]) -> Result<Option<(String, String)>, String> {
        let flags = Flags { prometheus_url: urls.iter().map(|url| url.to_string()).collect(), ..Flags::default() };
        let names: Vec<String> = contexts.iter().map(|name| name.to_string()).collect();
        let known = flags.addresses(contexts[0], &names).map_err(|error| format!("{error:#} {flags:?}"))?;
        let address = known.into_iter().find(|(name, _)| *name == contexts[0]).map(|(_, address)| address);
        Ok(address.map(|address| (address.endpoint("query").to_string(), address.cluster.select("up"))))
    }

    #[test]
    fn a_url_keeps_its_prefix_its_query_and_its_login() {
        for (given, asked) in [
            ("http://prom:9090", "http://prom:9090/api/v1/query"),
            ("https://prom/a/b/", "https://prom/a/b/api/v1/query"),
            ("http://prom/?dedup=true&next=http://x", "http://prom/api/v1/query?dedup=true&next=http://x"),
            ("http://me:a,b=http@prom", "http://me:a,b%3Dhttp@prom/api/v1/query"),
        ] {
            assert_eq!(resolve(&[given], &["eu"]), Ok(Some((asked.to_owned(), "up{}".to_owned()))));
        }
    }

    #[test]
    fn each_context_gets_its_own_url_and_labels_or_none() {
        let arn = "arn:aws:eks:eu-west-1:1:cluster/eu";
        let both = format!("{arn}=http://thanos#cluster=e%22u&env=prod,us=http://thanos/#cluster=us");
        let selector = |contexts: &[&str]| resolve(&[&both], contexts).unwrap().map(|(_, selector)| selector);
        assert_eq!(selector(&[arn, "us"]).unwrap(), r#"up{cluster="e\"u",env="prod"}"#);
        assert_eq!(selector(&["us", arn]).unwrap(), r#"up{cluster="us"}"#);
        assert_eq!(selector(&["asia", "us", arn]), None);
        assert_eq!(selector(&["asia"]), None);
    }

    #[test]
    fn a_token_goes_only_to_the_server_that_it_is_for() {
        let (apart, shared) = ("eu=http://a,us=http://b", "eu=http://a#cluster=eu,us=http://a/us#cluster=us");
        for (urls, files, expected) in [
            (apart, &["eu=one"][..], Ok([Some("one"), None])),
            (apart, &["eu=one", "us=two"], Ok([Some("one"), Some("two")])),
            (apart, &["eu=one, us=a=b"], Ok([Some("one"), Some("a=b")])),
            (shared, &["one,file"], Ok([Some("one,file"), Some("one,file")])),
            (apart, &["one"], Err("say whose token each is")),
            ("eu=https://a,us=http://a", &["one"], Err("say whose token each is")),
            (apart, &["eu=one,asia=two"], Err("no --prometheus-url")),
            (apart, &["eu=one", "eu=two"], Err("twice for eu")),
        ] {
            let prometheus_token_file = files.iter().map(|file| file.to_string()).collect();
            let flags = Flags { prometheus_url: vec![urls.to_owned()], prometheus_token_file, ..Flags::default() };
            let contexts = ["eu", "us"].map(str::to_owned);
            let file_of = |context| flags.token_file(context, &flags.addresses(context, &contexts).unwrap());
            match expected {
                Ok(files) => {
                    assert_eq!(["eu", "us"].map(|it| file_of(it).unwrap()), files.map(|it| it.map(PathBuf::from)))
                }
                Err(reason) => assert!(file_of("eu").unwrap_err().to_string().contains(reason), "{files:?}"),
            }
        }
    }

    #[test]
    fn what_could_mix_up_two_clusters_is_refused_and_no_error_has_the_password() {
        for (urls, reason) in [
            (&["http://me:hunter2@prom"][..], "CONTEXT=URL"),
            (&["eu=http://me:hunter2@prom", "us=http://me:hunter2@prom/"], "the same Prometheus"),
            (&["eu=http://me:hunter2@a", "eu=http://b"], "twice for eu"),
            (&["ue=http://me:hunter2@prom"], "ue, which is no --context"),
            (&["me:hunter2@prom:9090"], "http:// or https://"),
            (&["eu=http://me:hunter2#@prom"], "percent-encoded"),
            (&["eu=http://me:1#hunter2@prom"], "LABEL=VALUE"),
            (&["eu=http://prom#a}=b"], "LABEL=VALUE"),
        ] {
            let error = resolve(urls, &["eu", "us"]).unwrap_err();
            assert!(error.contains(reason) && !error.contains("hunter2"), "{error}");
        }
    }
}
