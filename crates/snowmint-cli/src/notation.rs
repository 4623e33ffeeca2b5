//! From `--format` to what reads and writes that form.

use snowmint::{
    __private::{Form, Notation},
    Mint,
};

use crate::{
    config::Config,
    failure::{Failure, Outcome},
};

pub fn of(mint: &Mint, name: &str, form: Form) -> Outcome<Notation> {
    Ok(match form {
        Form::Plain(format) => Notation::Plain(format),
        Form::Public => Notation::Public(mint.public_codec(name)?),
    })
}

/// [`of`], which opens the store only for public IDs.
pub fn open(config: &Config, name: Option<&str>, form: Form) -> Outcome<Notation> {
    match (form, name) {
        (Form::Plain(format), _) => Ok(Notation::Plain(format)),
        (Form::Public, Some(name)) => config.with_mint(|mint| of(mint, name, form)),
        (Form::Public, None) => Err(Failure::Misuse(
            "public IDs need their namespace's key; add --namespace NAME, and see `snowmint list` \
             for each one's prefix"
                .to_owned(),
        )),
    }
}
