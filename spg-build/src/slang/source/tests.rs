use super::*;

fn scan(text: &str) -> Sources {
    let mut sources = Sources::default();
    sources.add("a.slang", text);
    sources
}

fn summary(variables: &[Variable]) -> Vec<(&str, &str, &str, u32)> {
    variables.iter().map(|it| (&*it.name, &*it.declaration, &*it.docs, it.location.line)).collect()
}

#[test]
fn globals_keep_their_comments_and_spelling() {
    let sources = scan(
        "// A licence.\r\n\r\n/// The input.\r\n[[vk::binding(0, 1)]]\r\nTexture2D<float4>   input : register(t0);\r\n\
         #define SEMICOLON \\\r\n ;\r\nuniform float a, b[2]; // Both.\r\nstatic const int n[] = {1, 2};\r\n\
         cbuffer C { /** Gain. */ vector<float, 2> gain; }",
    );
    assert_eq!(
        summary(&sources.globals),
        [
            ("input", "[[vk::binding(0, 1)]] Texture2D<float4> input : register(t0)", "The input.", 5),
            ("a", "uniform float a", "Both.", 8),
            ("b", "uniform float b[2]", "Both.", 8),
            ("gain", "vector<float, 2> gain", "Gain.", 10),
        ]
    );
}

#[test]
fn functions_and_structs_know_their_namespaces() {
    let sources = scan(
        "namespace a::b { struct S { Box<int, 2> x; float f() { return 1; } };\n// Runs.\n[numthreads(1, 1, 1)]\n\
         void run(uniform int w, // Width.\n /* Height. */ uniform int h) { printf(\"}\"); } }",
    );
    assert_eq!(sources.structs[0].name, "a::b::S");
    assert_eq!(sources.structs[0].members.len(), 1);
    assert_eq!(sources.structs[0].members[0].generic_arguments("Box"), "<int, 2>");
    let run = sources.functions.iter().find(|it| it.entry_point.is_some()).unwrap();
    assert_eq!((&*run.name, &*run.docs, run.location.line), ("a::b::run", "Runs.", 4));
    assert_eq!(summary(&run.members), [("w", "uniform int w", "Width.", 4), ("h", "uniform int h", "Height.", 5)]);
}

#[test]
fn entry_points_are_told_apart() {
    let sources = scan(
        "[numthreads(1, 1, 1)] void a() {} [shader(\"compute\")] void b<let N: int = 2, T: I>(T x) {}
         [shader(\"mesh\")] [numthreads(1, 1, 1)] void c() {} vector<int, 2> d<T>(T x) {}",
    );
    let kinds: Vec<_> = sources.functions.iter().map(|it| (&*it.name, it.entry_point)).collect();
    use EntryPoint::{Compute, Generic, OtherStage};
    assert_eq!(kinds, [("a", Some(Compute)), ("b", Some(Generic)), ("c", Some(OtherStage)), ("d", None)]);
}

#[test]
fn enum_values_are_exact_or_absent() {
    let values = |text| Some(scan(text).enums.pop()?.variants?.into_iter().map(|it| it.1).collect::<Vec<_>>());
    assert_eq!(values("enum E { A, B = -3, C, D = 1 << 4 | 0x3u, F = (D - 1) * 2, }"), Some(vec![0, -3, -2, 19, 36]));
    assert_eq!(values("[Flags] enum class E : uint { A, B, C }"), Some(vec![1, 2, 4]));
    assert_eq!(values("enum E { A = ELSEWHERE, B }"), None);
    assert_eq!(values("enum E { A,\n#if X\n B,\n#endif\n C }"), None);
}

#[test]
fn no_text_makes_the_scan_panic() {
    let pieces: Vec<&str> =
        "struct enum namespace cbuffer a é ( ) { } [ ] < > , ; = : :: \" \\ /* */ // # \n - 1 0x".split(' ').collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..3000 {
        let text: String = (0..random.usize(..24)).map(|_| format!("{} ", random.choice(&pieces).unwrap())).collect();
        assert!(scan(&text).globals.iter().all(|global| text.contains(&global.name)));
    }
}
