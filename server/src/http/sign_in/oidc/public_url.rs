//! Derives the dashboard's public address from the redirect URL.

use anyhow::{Result, ensure};
use openidconnect::url::Url;

pub(crate) const CALLBACK: &str = "/auth/callback";
/// The URL to return to must fit in a cookie.
const RETURN_LIMIT: usize = 2_000;

#[derive(Clone, Debug)]
pub(crate) struct PublicUrl {
    callback: Url,
    base_path: String,
}

impl PublicUrl {
    pub(crate) fn new(callback: Url, base_path: &str) -> Result<Self> {
        let public = Self { callback, base_path: base_path.to_owned() };
        let expected = format!("{}{base_path}{CALLBACK}", public.origin());
        ensure!(public.callback.as_str() == expected, "--oidc-redirect-url must be {expected}");
        Ok(public)
    }

    pub(crate) fn callback(&self) -> &Url {
        &self.callback
    }

    pub(crate) fn origin(&self) -> String {
        self.callback.origin().ascii_serialization()
    }

    pub(crate) fn base_path(&self) -> &str {
        &self.base_path
    }

    /// Returns the URL of `route`, or of the home page if that route would lead out of the dashboard.
    pub(crate) fn of(&self, route: &str) -> String {
        let home = format!("{}{}/", self.origin(), self.base_path);
        let url = route.strip_prefix('/').and_then(|rest| Url::parse(&format!("{home}{rest}")).ok());
        // Encoded slashes are refused, because some proxies decode a path before they resolve `..` in it.
        let hides_slash =
            |url: &Url| ["%2f", "%5c"].iter().any(|escape| url.path().to_ascii_lowercase().contains(escape));
        let Some(mut url) = url.filter(|url| url.as_str().starts_with(&home) && !hides_slash(url)) else { return home };
        if url.as_str().len() > RETURN_LIMIT {
            url.set_query(None);
        }
        if url.as_str().len() > RETURN_LIMIT { home } else { url.into() }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn public(base_path: &str) -> PublicUrl {
        PublicUrl::new(format!("https://ops.example{base_path}/auth/callback").parse().unwrap(), base_path).unwrap()
    }

    #[test]
    fn a_deep_link_is_kept_and_a_way_out_is_not() {
        let public = public("/probes");
        assert_eq!(public.of("/report?q=a%2Fb&kind=job"), "https://ops.example/probes/report?q=a%2Fb&kind=job");
        assert_eq!(public.of(&format!("/report?q={}", "a".repeat(RETURN_LIMIT))), "https://ops.example/probes/report");
        for route in
            ["", "https://other.example/", "@other.example", "/../x", "/%2e%2E/x", "/..\\x", "/..%2Fx", "/.\t./x"]
        {
            assert_eq!(public.of(route), "https://ops.example/probes/", "{route}");
        }
    }

    #[test]
    fn a_redirect_url_outside_the_base_path_is_refused_with_the_right_one() {
        let error = PublicUrl::new("https://ops.example/auth/callback".parse().unwrap(), "/probes").unwrap_err();
        assert!(error.to_string().ends_with("https://ops.example/probes/auth/callback"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_route_leads_off_the_site(route in r"/?(/|\\|\.\.|%2e|@|:|\?|#|\r|\n|\t|é|other\.example){0,8}", base in "|/probes") {
            let text = public(&base).of(&route);
            let url = Url::parse(&text).unwrap();
            prop_assert_eq!(url.host_str(), Some("ops.example"));
            prop_assert!(url.path().starts_with(&(base + "/")) && text.bytes().all(|b| b.is_ascii_graphic()));
        }
    }
}
