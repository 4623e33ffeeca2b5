//! Public IDs on remote nodes.

use snowmint::{ErrorKind::StoreRefused, Id};

use super::*;

#[test]
fn a_remote_node_gets_the_keys_of_its_own_namespaces_and_no_other() {
    let site = Site::start();
    let (admin, shop, raw) = (site.open("admin"), site.open("shop"), site.raw("all"));
    refused(shop.public_codec("shop.orders"), ErrorKind::InvalidInput, "no public IDs");
    refused(shop.set_public_prefix("shop.orders", "ord"), StoreRefused, "`admin` scope");
    admin.set_public_prefix("shop.orders", "ord").unwrap();
    admin.create("shop.carts", Definition::counter().with_public_prefix("crt")).unwrap();
    site.mint.set_public_prefix("payroll", "pay").unwrap();

    for name in ["shop.orders", "shop.carts"] {
        let text = site.mint.public_codec(name).unwrap().encode(Id::MAX);
        assert_eq!(shop.public_codec(name).unwrap().decode(&text).unwrap(), Id::MAX);
    }
    assert_eq!(shop.definition("shop.orders").unwrap().public_prefix(), Some("ord"));
    refused(admin.public_codec("shop.orders"), StoreRefused, "`reserve` scope");
    refused(site.raw("shop").read("codecs/payroll"), StoreRefused, "does not cover");
    let together = ["codecs/shop.orders", "codecs/payroll"].map(str::to_owned);
    refused(block_on(site.raw("shop").0.read(&together)), StoreRefused, "does not cover");
    refused(raw.read("secret"), StoreRefused, "no remote node may");
    refused(raw.write("secret", None, &json!({})), StoreRefused, "no remote node may");

    let (version, mut record) = raw.read("public/payroll").unwrap().unwrap();
    record["prefix"] = "new".into();
    assert_eq!(raw.write("public/payroll", Some(version), &record).unwrap(), None);
}
