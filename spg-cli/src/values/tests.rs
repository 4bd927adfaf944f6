use std::time::{Duration, Instant};

use super::*;

/// The dtype, `[]` for an array, and the components.
fn parsed(text: &str) -> String {
    match format!("x={text}").parse::<Assignment>().unwrap().value {
        Value::Numbers(it) => {
            let components: Vec<String> = it.components().map(|number| number.to_string()).collect();
            format!("{}{} {}", it.dtype(), if it.is_array() { "[]" } else { "" }, components.join(" "))
        }
        Value::Token(token) => format!("token {token}"),
        Value::Asset { .. } => unreachable!(),
    }
}

#[test]
fn values_get_the_plainest_type_that_holds_them() {
    for (text, expected) in [
        ("true", "bool 1"),
        ("-3", "int -3"),
        ("0.1", "double 0.1"),
        ("1e3", "double 1000.0"),
        ("4294967296", "int64 4294967296"),
        ("18446744073709551615", "uint64 18446744073709551615"),
        ("1,2,3", "int3 1 2 3"),
        ("1, 0.5", "double2 1.0 0.5"),
        ("1,2,3,4,5", "int[] 1 2 3 4 5"),
        ("7,", "int[] 7"),
        ("zyxw", "token zyxw"),
        ("nan", "token nan"),
        ("1,a", "token 1,a"),
        ("a=b", "token a=b"),
        ("", "token "),
    ] {
        assert_eq!(parsed(text), expected);
    }
}

#[test]
fn a_colon_starts_a_dtype_only_before_one_word() {
    let file = |name: &str| Contents::File(FileName(name.into()));
    for (text, contents, dtype) in [
        ("a=x.npy:float4", file("x.npy"), Some("float4")),
        (r"a=C:\in\x.png", file(r"C:\in\x.png"), None),
        ("a=12:30/x=1.png:half", file("12:30/x=1.png"), Some("half")),
        ("a=1920x1080:uchar4", Contents::Size(vec![1920, 1080]), Some("uchar4")),
    ] {
        let dtype = dtype.map(|name| name.parse().unwrap());
        assert_eq!(text.parse(), Ok(Binding { name: "a".into(), contents, dtype }));
    }
    assert!("a=x.png:flaot".parse::<Binding>().unwrap_err().contains("`flaot` is not a dtype"));
}

#[test]
fn frame_numbers_fill_their_placeholders_alone() {
    let name = FileName("{frame}/{frames}-{frame:04}{frame".into());
    assert_eq!(name.at(12), Path::new("12/{frames}-0012{frame"));
    assert!(name.is_sequence() && !FileName("{frames}".into()).is_sequence());
}

/// Runs for `SPG_FUZZ_SECONDS`, or briefly.
#[test]
fn any_text_parses_or_is_refused_and_numbers_survive() {
    const PIECES: [&str; 32] = [
        "=",
        "=",
        ":",
        ",",
        ",",
        ".",
        "x",
        "×",
        "-",
        "+",
        " ",
        "0",
        "1",
        "7",
        "e",
        "E308",
        "99999999999999999999",
        "true",
        "false",
        "inf",
        "{frame",
        "{frame}",
        ":04}",
        "}",
        "uchar4",
        "float",
        "4x4",
        ".png",
        ".NPY",
        "/",
        "é",
        "\0",
    ];
    let seconds = std::env::var("SPG_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let (deadline, mut random) = (Instant::now() + Duration::from_secs(seconds), fastrand::Rng::with_seed(7));
    for round in 0.. {
        if round >= 5000 && Instant::now() > deadline {
            break;
        }
        let rest: String = (0..random.usize(..9)).map(|_| PIECES[random.usize(..PIECES.len())]).collect();
        let text = format!("{}{rest}", ["", "a=", "a.b="][random.usize(..3)]);
        let after_name = text.split_once('=').map(|(_, rest)| rest);
        if let Ok(Binding { contents: Contents::File(file), dtype, .. }) = text.parse() {
            let suffix = dtype.map(|dtype| format!(":{dtype}")).unwrap_or_default();
            assert_eq!(Some(&*format!("{file}{suffix}")), after_name);
            assert!(file.is_sequence() || file.at(random.u64(..)) == Path::new(&file.0), "{text:?}");
        }
        if let Ok(Destination { file, .. }) = text.parse() {
            assert!(Format::of_name(&file.at(random.u64(..))).is_ok(), "{text:?}");
        }
        if let Ok(Assignment { value: Value::Numbers(numbers), text, .. }) = text.parse() {
            for (number, item) in numbers.components().zip(text.split(',')) {
                let written = item.trim().parse().unwrap_or(f64::from(item.trim() == "true"));
                assert_eq!(number.to_f64(), written, "{text:?}");
            }
        }
    }
}
