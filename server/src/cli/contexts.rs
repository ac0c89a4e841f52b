//! Every value of `--context`, where `Cli::context` holds the first alone.

use clap::{ArgMatches, Args, Command, Error, FromArgMatches};

/// It must come before `context` in `Cli`, which takes the values out of the matches.
#[derive(Debug, Default)]
pub struct Contexts(pub Vec<String>);

impl FromArgMatches for Contexts {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        Ok(Self(matches.get_many("context").into_iter().flatten().cloned().collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        Self::from_arg_matches(matches).map(|contexts| *self = contexts)
    }
}

impl Args for Contexts {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
