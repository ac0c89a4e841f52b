//! Finds the user and the groups among a provider's claims, by the API server's rules.

use serde_json::{Map, Value};

use super::Names;

pub(crate) type Claims = Map<String, Value>;

#[derive(Clone, Debug)]
pub(crate) struct ClaimNames {
    pub(crate) user: String,
    pub(crate) groups: Option<String>,
}

impl ClaimNames {
    pub(super) fn are_all_in(&self, claims: &Claims) -> bool {
        self.groups.iter().chain([&self.user]).all(|name| find(&[claims], name).is_some())
    }

    /// Reads each claim from the first source that has it. The error is shown to the user.
    pub(super) fn read(&self, sources: &[&Claims]) -> Result<Names, String> {
        Ok(Names { user: self.user_in(sources)?, groups: self.groups_in(sources)? })
    }

    fn user_in(&self, sources: &[&Claims]) -> Result<String, String> {
        let name = &self.user;
        let Some(Value::String(user)) = find(sources, name) else {
            return Err(format!(
                "The identity provider sent no {name} claim to name you by. \
                 Whoever runs probescope can change --oidc-scope or --oidc-user-claim."
            ));
        };
        // Cognito's userinfo gives the claim as a string.
        let is_false = |verified: &Value| *verified != true && *verified != "true";
        let unverified = |claims: &&Claims| find(&[*claims], "email_verified").is_some_and(is_false);
        if name == "email" && sources.iter().any(unverified) {
            return Err("The identity provider has not verified your e-mail address.".to_owned());
        }
        Ok(user.clone())
    }

    /// Reads the groups. Unreadable groups are an error, because one of them might make the user read-only.
    fn groups_in(&self, sources: &[&Claims]) -> Result<Vec<String>, String> {
        let Some(name) = &self.groups else { return Ok(Vec::new()) };
        match find(sources, name) {
            Some(Value::String(group)) => Ok(vec![group.clone()]),
            Some(list) => serde_json::from_value(list.clone())
                .map_err(|_| format!("The identity provider's {name} claim is not a name or a list of names.")),
            None if find(sources, "_claim_names").is_some_and(|elsewhere| elsewhere.get(name).is_some()) => {
                Err(format!(
                    "The identity provider left out your {name}, as some do when there are many. \
                 Its administrator can have it send only those that the cluster uses."
                ))
            }
            None => Ok(Vec::new()),
        }
    }
}

fn find<'a>(sources: &[&'a Claims], name: &str) -> Option<&'a Value> {
    sources.iter().find_map(|claims| claims.get(name).filter(|value| !value.is_null()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(user: &str, sources: &[Value]) -> Result<(String, Vec<String>), String> {
        let names = ClaimNames { user: user.to_owned(), groups: Some("groups".to_owned()) };
        let sources: Vec<&Claims> = sources.iter().map(|claims| claims.as_object().unwrap()).collect();
        names.read(&sources).map(|names| (names.user, names.groups))
    }

    #[test]
    fn an_address_counts_unless_it_is_said_to_be_unverified() {
        assert!(read("email", &[json!({"email": "a@b"})]).is_ok());
        assert!(read("email", &[json!({"email": "a@b", "email_verified": true})]).is_ok());
        assert!(read("email", &[json!({"email": "a@b", "email_verified": "true"})]).is_ok());
        for verified in [json!(false), json!("false"), json!("yes")] {
            let claims = [json!({"sub": "1", "email": "a@b", "email_verified": verified})];
            assert!(read("email", &claims).unwrap_err().contains("not verified"));
            assert!(read("sub", &claims).is_ok());
        }
    }

    #[test]
    fn groups_are_a_name_or_a_list_and_the_token_comes_before_userinfo() {
        let groups =
            |token: Value| read("sub", &[token, json!({"sub": "1", "groups": ["later"]})]).map(|identity| identity.1);
        assert_eq!(groups(json!({"groups": "a, b"})).unwrap(), ["a, b"]);
        assert_eq!(groups(json!({"groups": ["a", "b"]})).unwrap(), ["a", "b"]);
        assert_eq!(groups(json!({"groups": null})).unwrap(), ["later"]);
        assert!(groups(json!({"groups": []})).unwrap().is_empty());
        assert!(groups(json!({"groups": ["a", 1]})).is_err());
    }

    #[test]
    fn a_missing_user_and_groups_that_are_held_elsewhere_are_named() {
        assert!(read("email", &[json!({"email": 7})]).unwrap_err().contains("no email claim"));
        let overage = json!({"sub": "1", "_claim_names": {"groups": "src1"}});
        assert!(read("sub", &[overage]).unwrap_err().contains("left out your groups"));
    }
}
