//! The page for a visitor who has not signed in. It has no [`super::Frame`], so it cannot name the cluster.

use leptos::prelude::*;

use super::erased::Erase;
use super::in_scope;
use crate::links;
use crate::site::Site;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SignInPage {
    pub title: String,
    pub message: String,
    pub next_step: NextStep,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum NextStep {
    #[default]
    None,
    Link {
        text: &'static str,
        url: String,
    },
    /// A form that came without a session. The page holds it while the user signs in beside it.
    Draft {
        action: String,
        fields: Vec<(String, String)>,
    },
}

impl SignInPage {
    pub fn render(self, site: &Site, assets_version: &str) -> String {
        in_scope(site, || {
            let asset = |name: &str| links::asset(assets_version, name);
            let head = view! {
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <title>{format!("{} · probescope", self.title)}</title>
                <link rel="icon" href=asset("logo.svg") />
                <link rel="stylesheet" href=asset("style.css") />
            }
            .erased();
            let notice = view! {
                <div class="notice">
                    <h1>{self.title}</h1>
                    <p>{self.message}</p>
                    <NextStepPrompt next_step=self.next_step />
                </div>
            }
            .erased();
            let document = view! {
                <html lang="en">
                    <head>{head}</head>
                    <body>
                        <header class="bar">
                            <span class="brand">"probescope"</span>
                        </header>
                        <main>{notice}</main>
                    </body>
                </html>
            };
            format!("<!DOCTYPE html>{}", document.to_html())
        })
    }
}

#[component]
fn NextStepPrompt(next_step: NextStep) -> impl IntoView {
    match next_step {
        NextStep::None => ().erased(),
        NextStep::Link { text, url } => view! {
            <p>
                <a class="go-on" href=url>
                    {text}
                </a>
            </p>
        }
        .erased(),
        NextStep::Draft { action, fields } => {
            let input = |(name, value): (String, String)| view! { <input type="hidden" name=name value=value /> };
            view! {
                <form method="post" action=action>
                    {fields.into_iter().map(input).collect_view()}
                    <ol class="sign-in-steps">
                        <li>
                            <a class="go-on" href=links::signed_in() target="_blank">
                                "Sign in in a new tab"
                            </a>
                        </li>
                        <li>
                            <button>"Continue with my draft"</button>
                        </li>
                    </ol>
                </form>
            }
            .erased()
        }
    }
}
