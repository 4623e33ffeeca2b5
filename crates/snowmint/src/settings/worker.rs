//! Ways to pick a worker number. Each only picks the slot: the grant rules still apply.

use std::{net::IpAddr, str::FromStr};

use snowmint_core::{Error, Result, error};

use crate::host::Host;

/// Which worker a node is. Two live nodes that pick the same one are told so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Worker {
    /// Any that is free.
    Auto,
    /// This one.
    Number(u64),
    /// The number that ends the host's name, as in a StatefulSet's `ids-2`.
    Ordinal,
    /// A hash of the host's name.
    Hostname,
    /// The low bits of the host's first address.
    Ip,
}

impl FromStr for Worker {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "ordinal" => Ok(Self::Ordinal),
            "hostname" => Ok(Self::Hostname),
            "ip" => Ok(Self::Ip),
            number => number.parse().map(Self::Number).map_err(|_| {
                error!(
                    InvalidInput,
                    "{text:?} is not auto, ordinal, hostname, ip or a number from 0"
                )
            }),
        }
    }
}

impl Worker {
    /// The first of this node's `count` neighbouring workers among `size`, unless any will do.
    pub(super) fn first(self, host: &dyn Host, size: u64, count: u64) -> Result<Option<u64>> {
        let groups = size / count;
        let group = match self {
            Self::Auto => return Ok(None),
            Self::Number(number) => return Ok(Some(number)),
            Self::Ordinal => ordinal(&host.name())?,
            Self::Hostname => stable_hash(&host.name()) % groups,
            Self::Ip => match host.address()? {
                IpAddr::V4(address) => u64::from(address.to_bits()) % groups,
                IpAddr::V6(address) => address.to_bits() as u64 % groups,
            },
        };
        Ok(Some(group.saturating_mul(count)))
    }
}

fn ordinal(host_name: &str) -> Result<u64> {
    let short_name = host_name.split('.').next().unwrap_or(host_name);
    short_name.rsplit_once('-').and_then(|(_, number)| number.parse().ok()).ok_or_else(|| {
        error!(
            InvalidInput,
            "worker is `ordinal`, and the host name {host_name:?} does not end in one, as ids-2 \
             does; choose auto or a number"
        )
    })
}

/// FNV-1a, since a host must keep its worker from one release to the next.
pub(crate) fn stable_hash(text: &str) -> u64 {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, mix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinal_is_the_number_that_ends_the_short_name() {
        assert_eq!(ordinal("order-ids-12.ids.shop-1.svc").unwrap(), 12);
        assert!(ordinal("laptop").is_err());
    }

    #[test]
    fn hash_is_the_published_fnv_1a() {
        assert_eq!(stable_hash("foobar"), 0x8594_4171_f739_67e8);
    }
}
