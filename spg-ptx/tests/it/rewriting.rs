//! The printer and the passes, on the files in `rewriting/`. `SPG_BLESS=1` accepts a change in what they give.

use spg_abi::{Field, Interface, Language, ResourceKind, ResourceType, Type};
use spg_ptx::passes::guard::{Extra, Guarded, Request, guard};
use spg_ptx::{Unsupported, parse, print};

const HEADER: &str = ".version 8.0 .target sm_80 .address_size 64";

fn path(name: &str) -> String {
    format!("{}/tests/it/rewriting/{name}.ptx", env!("CARGO_MANIFEST_DIR"))
}

fn read(name: &str) -> String {
    std::fs::read_to_string(path(name)).unwrap()
}

fn compare(name: &str, text: &str) {
    if std::env::var_os("SPG_BLESS").is_some() {
        std::fs::write(path(name), text).unwrap();
    }
    assert_eq!(text, read(name));
}

/// Guards the kernel `k`, whose first two parameters are the pointers `a` and `b`.
fn guarded(ptx: &str, is_wanted: &dyn Fn(usize, usize) -> bool) -> Result<Guarded, Unsupported> {
    let pointer = ResourceType { kind: ResourceKind::Pointer { pointee: None }, writes: true, descriptor: None };
    let params = [("a", 0), ("b", 8)].map(|(name, offset)| Field::bare(name, offset, Type::Resource(pointer.clone())));
    let interface = &Interface { params: params.into(), ..Interface::new("k", Language::Cuda) };
    guard(&parse(ptx).unwrap(), Request { interface, is_wanted, original: Some(&|_| Some(0xABC000)), threads: None })
}

#[test]
fn printing_keeps_every_directive_and_separates_the_names_of_scopes() {
    let printed = print(&parse(&read("everything")).unwrap()).unwrap();
    compare("everything.printed", &printed);
    assert_eq!(print(&parse(&printed).unwrap()).unwrap(), printed);
}

#[test]
fn what_was_not_understood_is_not_printed() {
    let module = parse(&format!("{HEADER} .entry k() {{ future ?<>; }}")).unwrap();
    assert_eq!(print(&module).unwrap_err().to_string(), "spg cannot read the operands of `future` in PTX line 1");
}

#[test]
fn the_guard_checks_only_what_is_wanted_and_shares_variables() {
    let guarded = guarded(&read("gather"), &|function, instruction| (function, instruction) == (0, 6)).unwrap();
    compare("gather.guarded", &guarded.ptx);
    assert_eq!(guarded.extras, [Extra::Report, Extra::Claim, Extra::Tag, Extra::Bytes(1)]);
    assert_eq!((guarded.interface.data_size, guarded.constants), (48, vec!["scale".to_owned()]));
}

/// The slots whose bounds a store through `%p` is held to, or `None` if they are not known.
fn bounds_of(body: &str) -> Option<Vec<usize>> {
    let ptx = format!(
        "{HEADER} .entry k(.param .u64 a, .param .u64 b, .param .u64 number) {{
            .reg .b64 %a, %b, %n, %p, %t; .reg .pred %is; .local .align 8 .b8 own[16];
            ld.param.u64 %a, [a]; ld.param.u64 %b, [b]; ld.param.u64 %n, [number];
            {body} st.global.u8 [%p], 0; }}"
    );
    let last = parse(&ptx).unwrap().functions[0].instructions.len() - 1;
    let guarded = guarded(&ptx, &|_, instruction| instruction == last).unwrap();
    let slots =
        guarded.extras.iter().filter_map(|extra| if let Extra::Bytes(slot) = extra { Some(*slot) } else { None });
    guarded.unchecked.is_empty().then(|| slots.collect())
}

#[test]
fn an_address_is_held_to_all_that_it_may_have_come_from() {
    let cases: [(&str, Option<&[usize]>); 14] = [
        ("add.s64 %p, %n, %b;", Some(&[1])),
        ("ld.global.u64 %t, [%a]; add.s64 %p, %b, %t;", Some(&[1])),
        ("add.s64 %p, %a, 15; and.b64 %p, %p, -16;", Some(&[0])),
        ("and.b64 %t, %a, 15; add.s64 %p, %b, %t;", Some(&[1])),
        ("selp.b64 %p, %a, 0, %is;", Some(&[0])),
        ("again: mov.b64 %p, %a; mov.b64 %a, %b; mov.b64 %b, %p; @%is bra again;", Some(&[0, 1])),
        ("sub.s64 %t, %b, %a; add.s64 %p, %a, %t;", Some(&[0, 1])),
        ("st.local.u64 [own], %b; mov.u64 %t, own; ld.local.u64 %p, [%t];", Some(&[1])),
        ("ld.global.u64 %p, [%a];", None),
        ("selp.b64 %p, %a, %n, %is;", None),
        ("sub.s64 %t, %n, %a; add.s64 %p, %a, %t;", None),
        ("sub.s64 %t, %b, %a; add.s64 %p, %n, %t;", None),
        ("add.s64 %t, %n, %b; sub.s64 %p, %t, %b;", None),
        ("selp.b64 %p, %a, 0, %is; shl.b64 %t, %n, 2; add.s64 %p, %p, %t;", Some(&[0])),
    ];
    for (body, slots) in cases {
        assert_eq!(bounds_of(body).as_deref(), slots, "{body}");
    }
}

#[test]
fn a_product_that_would_be_fused_is_made_again_after_a_check() {
    let (read, sum) = ("ld.global.f32 %z, [%a];", "sub.f32 %z, %z, %product;");
    let cases = [
        (format!("{read} {sum}"), 2),
        (format!("{sum} {read} {sum} {read} {sum}"), 3),
        (format!("{sum} {read}"), 1),
        (format!("{read} sub.rn.f32 %z, %z, %product;"), 1),
        (format!("{read} {sum} st.global.f32 [%a], %product;"), 1),
        (format!("ld.global.f32 %x, [%a]; {sum}"), 1),
        (format!("again: {read} {sum} bra again;"), 1),
        (format!("add.f32 %product, %x, %y; {read} {sum}"), 1),
    ];
    for (body, products) in cases {
        let ptx = format!(
            "{HEADER} .entry k(.param .u64 a, .param .u64 b) {{ .reg .b64 %a; .reg .f32 %x, %y, %z, %product;
                ld.param.u64 %a, [a]; mul.f32 %product, %x, %y; {body} }}"
        );
        assert_eq!(guarded(&ptx, &|_, _| true).unwrap().ptx.matches("mul.f32").count(), products, "{body}");
    }
}

#[test]
fn the_guard_says_what_it_cannot_do() {
    let kernel = |body: &str| {
        let ptx =
            format!("{HEADER} .func f() {{ ret; }} .entry k(.param .u64 a, .param .u64 b) {{ .reg .b64 %r; {body} }}");
        guarded(&ptx, &|_, _| true)
    };
    assert_eq!(kernel("mov.u64 %r, f;").unwrap_err().to_string(), "it uses pointers to functions");
    let unchecked = kernel("mbarrier.init.shared.b64 [%r], 1;").unwrap().unchecked;
    assert_eq!(unchecked, ["PTX line 1: `mbarrier.init.shared.b64` has no check"]);
}
