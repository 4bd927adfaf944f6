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
        ("True", "bool 1"),
        ("FALSE,true", "bool2 0 1"),
        ("(1, 2, 3)", "int3 1 2 3"),
        ("[0.5, 2]", "double2 0.5 2.0"),
        ("{1,2}", "int2 1 2"),
        ("[1. 2. 3.]", "double3 1.0 2.0 3.0"),
        ("((1, 0, 0), (0, 1, 0))", "int[] 1 0 0 0 1 0"),
        ("(7,)", "int[] 7"),
        ("[7]", "int[] 7"),
        ("(7)", "int 7"),
        ("0xFF", "int 255"),
        ("-1.5f", "double -1.5"),
        ("-inf", "double -inf"),
        ("(1, 2", "token (1, 2"),
        ("1,,2", "token 1,,2"),
        ("1 2", "token 1 2"),
        ("16f", "token 16f"),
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
    let file = |name: &str| Contents::File(FileName::of_input(name).unwrap());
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
    for (name, expected) in [
        ("{frame}/{frames}-{frame:04}{frame", "12/{frames}-0012{frame"),
        ("a{frame:04d}b{frame:d}c{frame:3}d{frame:0>5}", "a0012b12c012d00012"),
        ("a%04d_%d_%3d_%010d.png", "a0012_12_012_0000000012.png"),
        ("é####-##.#.png", "é0012-12.12.png"),
        ("take#1 my%20dog 100%done 5%.png", "take#1 my%20dog 100%done 5%.png"),
    ] {
        let file = FileName::of_output(name).unwrap();
        assert_eq!(file.at(12), Path::new(expected));
        assert_eq!(file.is_sequence(), name != expected);
    }
    for name in ["{frame:x}.png", "{frame+1}.png", "{frame:0999}.png"] {
        assert!(FileName::of_output(name).unwrap_err().contains("{frame:04}"), "{name}");
    }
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
            assert!(file.is_sequence() || file.at(random.u64(..)) == Path::new(&file.to_string()), "{text:?}");
        }
        if let Ok(Destination { file, .. }) = text.parse() {
            let path = file.at(random.u64(..));
            assert!(video::is_output(&path) || Draft::check_name(path).is_ok(), "{text:?}");
        }
        if let Ok(Assignment { value: Value::Numbers(numbers), text, .. }) = text.parse() {
            for (number, item) in numbers.components().zip(text.split(',')) {
                if let Ok(written) = item.trim().parse::<f64>() {
                    assert_eq!(number.to_f64(), written, "{text:?}");
                }
            }
        }
    }
}
