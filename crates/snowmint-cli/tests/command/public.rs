use crate::support::User;

/// A user whose segment `orders` has public IDs, and the first 300 of them, a line each.
fn with_orders() -> (User, String) {
    let user = User::new();
    user.run("create orders --kind segment --public ord").ok().says("public ord");
    let texts = user.run("next orders -n 300 --format public").ok().out;
    (user, texts)
}

#[test]
fn next_encode_decode_and_audit_agree() {
    let (user, texts) = with_orders();
    let (first, numbers) = (&texts[..30], Vec::from_iter(1..=300));
    let decoded = user.feed("decode --namespace orders --format public", &texts);
    assert_eq!(user.feed("encode --namespace orders", &decoded.out).ok().out, texts);
    assert_eq!(decoded.ids(), numbers);
    assert_eq!(user.run("encode 1 --namespace orders --format public").ok().out.trim(), first);
    assert_eq!(user.run("encode 61 --format base62").ok().out, "0000000000z\n");
    let pasted = format!("decode {} --namespace orders --json", first.to_uppercase());
    assert_eq!(user.run(&pasted).json()["id"], "1");

    let export = format!("id,total\n{}{first},9\n", texts.replace('\n', ",9\n"));
    let audit = user.feed("audit --namespace orders --format public", export);
    audit.prints(first).says("found 1 duplicate");
}

#[test]
fn mistakes_name_their_repair_and_cost_no_id() {
    let (user, texts) = with_orders();
    let first = &texts[..30];
    user.run("create carts --kind counter").ok();
    user.run("next carts --format public").refused(2, "snowmint alter carts --public");
    assert_eq!(user.run("next carts").ids(), [1]);
    user.run("alter carts --public ord").ok();
    user.run(&format!("decode {first} --namespace carts")).refused(2, "another namespace");
    user.feed("decode --namespace carts --format public", &texts).refused(2, "stdin:1: ");
    user.feed("audit --namespace orders", &texts).refused(2, "add --format public");
    user.run(&format!("decode {first}")).refused(2, "add --namespace NAME");
    user.run(&format!("encode {first} --namespace orders")).refused(2, "but a public one");
    user.run("encode 9223372036854775808 --namespace orders").refused(2, "is not an ID");
    user.run("create users --public usr_").refused(2, "added for you");
}

#[test]
fn a_prefix_is_compared_only_if_stated_and_outlasts_a_move_and_a_retirement() {
    let (user, texts) = with_orders();
    user.run("create orders --kind segment").ok().says("exists already");
    user.run("create orders --kind segment --public ord").ok().says("exists already");
    user.run("create orders --kind segment --public new").refused(1, "public ord");
    user.run("create default --public evt").refused(1, "snowmint alter default --public evt");
    user.run("alter orders --public new --step 7").refused(1, "keep `ord`");
    user.run("list").ok().prints("step 10000").prints("public ord");
    user.run("check").ok().prints("public IDs");

    user.run("retire orders").ok();
    let store = "--store sqlite://.local/state/snowmint/snowmint.db";
    user.run(&format!("{store} move --to sqlite://new.db --yes --store-timeout 1s")).ok();
    let decode = "--store sqlite://new.db decode --namespace orders --format public";
    assert_eq!(user.feed(decode, &texts).ids(), Vec::from_iter(1..=300));
}
