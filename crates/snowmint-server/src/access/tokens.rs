//! The tokens file.

use std::{collections::HashMap, num::NonZero, sync::Arc};

use hex::FromHex;
use ring::digest::{SHA256, digest};
use serde::Deserialize;
use subtle::ConstantTimeEq;

use super::{Scope, Share, rate::Rate};

const MIN_SECRET: usize = 16;

/// The SHA-256 of a secret. Secrets themselves are neither kept nor compared.
#[derive(Clone, Copy)]
pub(crate) struct Digest([u64; 4]);

impl Digest {
    pub fn of(secret: &[u8]) -> Self {
        Self::from_bytes(digest(&SHA256, secret).as_ref())
    }

    fn from_hex(hex: &str) -> Option<Self> {
        <[u8; 32]>::from_hex(hex).ok().map(|bytes| Self::from_bytes(&bytes))
    }

    /// Four words rather than 32 bytes, since a constant-time comparison takes a step for each.
    fn from_bytes(bytes: &[u8]) -> Self {
        let (words, _) = bytes.as_chunks();
        Self(std::array::from_fn(|index| u64::from_be_bytes(words[index])))
    }

    /// The key in the map of tokens. A lookup does not take constant time, but its timing can
    /// reveal only part of the hash, from which the secret cannot be found.
    fn key(&self) -> u64 {
        self.0[0]
    }
}

pub(crate) struct Token {
    pub name: String,
    digest: Digest,
    /// Whole names, or their beginnings followed by `*`.
    pub namespaces: Vec<String>,
    pub(super) scopes: Vec<Scope>,
    pub(super) rate: Option<Rate>,
    /// How many slots the token's holders may hold at once, under the `reserve` scope.
    pub max_slots: Option<u64>,
    /// How many scopes of serials it may make.
    pub max_scopes: Option<u64>,
    pub share: Share,
}

impl Token {
    pub(super) fn covers(&self, namespace: &str) -> bool {
        self.namespaces.iter().any(|pattern| match pattern.strip_suffix('*') {
            Some(beginning) => namespace.starts_with(beginning),
            None => namespace == pattern,
        })
    }
}

pub(crate) struct Tokens(HashMap<u64, Arc<Token>>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    token: Option<Vec<Entry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Entry {
    name: String,
    // Any type is read, since the parser's complaint about a wrong one would quote the secret.
    secret: Option<toml::Value>,
    sha256: Option<String>,
    namespaces: Vec<String>,
    scopes: Vec<Scope>,
    rate: Option<NonZero<u64>>,
    max_slots: Option<u64>,
    max_scopes: Option<u64>,
}

impl Tokens {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = str::from_utf8(bytes).map_err(|_| "it is not UTF-8 text; save it as that")?;
        // The parser's own report shows the line, which may hold a secret.
        let file: File = toml::from_str(text).map_err(|error| {
            let before = &bytes[..error.span().map_or(0, |span| span.start)];
            format!("line {}: {}", before.split(|&byte| byte == b'\n').count(), error.message())
        })?;
        let entries = file.token.ok_or(
            "it holds no [[token]]; add one, or write `token = []` to refuse every caller",
        )?;
        let mut tokens = HashMap::new();
        for entry in entries {
            let name = entry.name.clone();
            let token = entry.check().map_err(|problem| format!("token {name:?} {problem}"))?;
            if let Some(other) = tokens.insert(token.digest.key(), Arc::new(token)) {
                let other = &other.name;
                return Err(format!("tokens {other:?} and {name:?} share a secret; change one"));
            }
        }
        Ok(Self(tokens))
    }

    pub fn find(&self, digest: &Digest) -> Option<Arc<Token>> {
        self.0.get(&digest.key()).filter(|token| token.digest.0.ct_eq(&digest.0).into()).cloned()
    }
}

impl Entry {
    fn check(self) -> Result<Token, String> {
        let digest = match (&self.secret, &self.sha256) {
            (Some(secret), None) => secret
                .as_str()
                .filter(|secret| secret.len() >= MIN_SECRET)
                .filter(|secret| secret.bytes().all(|byte| byte.is_ascii_graphic()))
                .map(|secret| Digest::of(secret.as_bytes()))
                .ok_or(format!(
                    "needs a `secret` in quotes, of at least {MIN_SECRET} ASCII characters and no \
                     spaces; make one with `openssl rand -hex 24`"
                ))?,
            (None, Some(hex)) => {
                Digest::from_hex(hex).ok_or("needs a `sha256` of 64 hexadecimal digits")?
            }
            _ => return Err("needs either `secret` or `sha256`, and not both".into()),
        };
        if digest.0 == Digest::of(b"").0 {
            return Err("has the `sha256` of an empty secret; hash the real one".into());
        }
        for pattern in self.namespaces.iter().filter(|pattern| *pattern != "*") {
            snowmint::__private::check_name(pattern.strip_suffix('*').unwrap_or(pattern)).map_err(
                |error| format!("has a bad entry in `namespaces`: {error}; `*` may end it"),
            )?;
        }
        let Self { name, namespaces, scopes, rate, max_slots, max_scopes, .. } = self;
        let (rate, share) = (rate.map(Rate::new), Share::default());
        Ok(Token { name, digest, namespaces, scopes, rate, max_slots, max_scopes, share })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: &str = "12345678901234567";

    fn parse(credential: &str, namespaces: &str) -> Result<Tokens, String> {
        let entry = format!("[[token]]\nname = 'shop'\n{credential}\nscopes = ['draw']\n");
        Tokens::parse(format!("{entry}namespaces = {namespaces}").as_bytes())
    }

    #[test]
    fn a_token_may_be_given_by_its_hash() {
        let hash = "BA7816BF8F01CFEA414140DE5DAE2223b00361a396177a9cb410ff61f20015ad";
        let tokens = parse(&format!("sha256 = '{hash}'"), "['*']").unwrap();
        assert!(tokens.find(&Digest::of(b"abc")).is_some());
        assert!(tokens.find(&Digest::of(hash.as_bytes())).is_none());
    }

    #[test]
    fn a_star_covers_names_that_begin_alike() {
        let tokens = parse(&format!("secret = '{SECRET}'"), "['orders', 'cart.*']").unwrap();
        let token = tokens.find(&Digest::of(SECRET.as_bytes())).unwrap();
        let covered =
            ["orders", "cart.items", "orders2", "Orders", "cart"].map(|n| token.covers(n));
        assert_eq!(covered, [true, true, false, false, false]);
    }

    #[test]
    fn a_mistake_is_named_without_quoting_the_secret() {
        for (credential, cause) in [
            (format!("secret = {SECRET}"), "in quotes"),
            (format!("secret = '{SECRET}"), "line 3"),
            (format!("secret = x{SECRET}"), "line 3"),
            (format!("secert = '{SECRET}'"), "unknown field `secert`"),
            (format!("secret = '{SECRET} '"), "no spaces"),
            (format!("sha256 = '{SECRET}'"), "64 hexadecimal digits"),
            (format!("secret = '{SECRET}'\nrate = 0"), "line 4"),
            ("secret = 'short'".into(), "at least 16"),
            (String::new(), "either `secret` or `sha256`"),
        ] {
            let problem = parse(&credential, "['*']").err().unwrap();
            assert!(problem.contains(cause) && !problem.contains(SECRET), "{problem}");
        }
        let problem = parse(&format!("secret = '{SECRET}'"), "['a*b']").err().unwrap();
        assert!(problem.contains("\"a*b\" is not a namespace name"), "{problem}");
    }

    #[test]
    fn an_empty_file_is_not_taken_for_an_empty_list() {
        assert!(Tokens::parse(b"").err().unwrap().contains("no [[token]]"));
        assert!(Tokens::parse(b"token = []").unwrap().0.is_empty());
    }
}
