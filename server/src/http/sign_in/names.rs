//! Maps the names from a proxy or a provider to the names that RBAC knows.

use crate::identity::{Identity, IdentityError};

/// These prefixes work like the API server's `--oidc-username-prefix` and `--oidc-groups-prefix`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Prefixes {
    pub(crate) user: String,
    pub(crate) group: String,
}

impl Prefixes {
    /// Adds the prefixes. Names are checked before and after, because a prefix could hide `system:` or complete it.
    pub(crate) fn identity<'a>(
        &self,
        user: &str,
        groups: impl IntoIterator<Item = &'a str>,
    ) -> Result<Identity, IdentityError> {
        let given = Identity::new(user, groups)?;
        let groups: Vec<String> = given.groups().iter().map(|group| format!("{}{group}", self.group)).collect();
        Identity::new(&format!("{}{}", self.user, given.user()), groups.iter().map(String::as_str))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn both(prefix: &str) -> Prefixes {
        Prefixes { user: prefix.to_owned(), group: prefix.to_owned() }
    }

    #[test]
    fn a_prefix_does_not_hide_a_system_name_or_make_a_name_of_nothing() {
        assert_eq!(both("sso:").identity("system:admin", []), Err(IdentityError::Reserved));
        assert_eq!(both("sso:").identity(" ", []), Err(IdentityError::NoUser));
        let identity = both("sso:").identity(" ana", ["system:masters", "", " dev"]).unwrap();
        assert_eq!((identity.user(), identity.groups()), ("sso:ana", &["sso:dev".to_owned()][..]));
    }

    #[test]
    fn a_prefix_does_not_complete_a_system_name() {
        assert_eq!(both("sys").identity("tem:admin", []), Err(IdentityError::Reserved));
        assert_eq!(both("sys").identity("op", ["tem:masters", "ops"]).unwrap().groups(), ["sysops"]);
    }
}
