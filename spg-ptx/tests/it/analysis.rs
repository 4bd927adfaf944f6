//! What is known of a kernel's parameters, on PTX written for the purpose.

use std::collections::HashMap;
use std::fmt::Write;
use std::time::{Duration, Instant};

use spg_ptx::analysis::{Analysis, Class, Rank, Role, Usage, Writes, misaligned_surface_accesses};

const PARAMS: usize = 4;
const REGISTERS: usize = 8;

const FUNCTIONS: &str = "
    .extern .func unknown(.param .b64 a);
    .func (.param .b64 r) same(.param .b64 a) { .reg .b64 %a; ld.param.b64 %a, [a]; st.param.b64 [r], %a; ret; }
    .func (.param .b64 r) load(.param .b64 a) {
        .reg .b64 %a, %b; ld.param.b64 %a, [a]; ld.b64 %b, [%a]; st.param.b64 [r], %b; ret;
    }
    .func store(.param .b64 a, .param .b64 b) {
        .reg .b64 %a, %b; ld.param.b64 %a, [a]; ld.param.b64 %b, [b]; st.b64 [%a], %b; ret;
    }
    .func (.reg .b64 %r) in_registers(.reg .b64 %a) { mov.b64 %r, %a; ret; }";

/// A kernel whose parameters start out in `%v0` to `%v3`.
fn kernel(body: &str) -> String {
    format!(
        ".version 8.0 .target sm_80 .address_size 64 {FUNCTIONS}
        .entry k(.param .u64 p0, .param .u64 p1, .param .u64 p2, .param .u64 p3, .param .u64 eight) {{
            .local .align 8 .b8 frame0[64]; .local .align 8 .b8 frame1[64]; .shared .b64 tile[8];
            .reg .b64 %v<{REGISTERS}>, %eight; .reg .b32 %w<4>; .reg .pred %yes, %no;
            ld.param.u64 %v0, [p0]; ld.param.u64 %v1, [p1]; ld.param.u64 %v2, [p2]; ld.param.u64 %v3, [p3];
            ld.param.u64 %eight, [eight]; setp.eq.u64 %yes|%no, %eight, 8;
            {body}
        }}"
    )
}

fn usages(body: &str) -> [Usage; PARAMS] {
    let module = spg_ptx::parse(&kernel(body)).unwrap();
    let analysis = Analysis::of(&module, module.function("k").unwrap());
    std::array::from_fn(|param| analysis.usage(param, 0))
}

fn call(function: &str, result: Option<usize>, arguments: &[usize]) -> String {
    let mut text = "{ .param .b64 r; ".to_owned();
    arguments
        .iter()
        .enumerate()
        .for_each(|(at, v)| write!(text, ".param .b64 a{at}; st.param.b64 [a{at}], %v{v}; ").unwrap());
    let list = ["a0", "a0, a1"][arguments.len() - 1];
    match result {
        Some(v) => text + &format!("call (r), {function}, ({list}); ld.param.b64 %v{v}, [r]; }}"),
        None => text + &format!("call {function}, ({list}); }}"),
    }
}

#[test]
fn writes_are_never_maybe_or_certain() {
    use Writes::{Certainly, Maybe, Never};
    let cases = [
        ("ld.global.b64 %v4, [%v0]; st.global.b64 [%v4], 0;".to_owned(), [Never, Never]),
        ("add.s64 %v4, %v0, %eight; red.global.add.u32 [%v4+4], 1;".into(), [Certainly, Never]),
        ("sub.s64 %v4, %v0, %v1; st.b8 [%v4], 0;".into(), [Certainly, Maybe]),
        ("setp.eq.u64 %no, %v0, %v1; selp.b64 %v4, %v1, %v2, %no; st.b8 [%v4], 0;".into(), [Never, Certainly]),
        ("sub.s64 %v4, %v1, %v0; add.s64 %v5, %v0, %v4; st.b8 [%v5], 0;".into(), [Maybe, Certainly]),
        ("st.shared.b64 [tile], %v0;".into(), [Maybe, Never]),
        ("cp.async.ca.shared.global [tile], [%v0], 8; future.op [%v1];".into(), [Never, Maybe]),
        (call("unknown", None, &[1]), [Never, Maybe]),
        (call("store", None, &[0, 2]), [Certainly, Never]),
        (
            "mov.u64 %v4, frame0; st.b64 [%v4], %v0; st.b64 [%v4+8], %v1; ld.b64 %v5, [%v4+8]; st.b8 [%v5], 0;".into(),
            [Never, Maybe],
        ),
    ];
    for (body, expected) in cases {
        assert_eq!(usages(&body).map(Usage::writes)[..2], expected, "{body}");
    }
}

#[test]
fn a_handle_in_a_frame_is_known_until_the_frame_is_given_away() {
    let body = format!(
        "mov.u64 %v4, frame0; st.b64 [%v4], %v0; {} tex.3d.v4.s32.f32 {{%w0, %w1, %w2, %w3}}, [%v5, {{%w0}}];",
        call("load", Some(5), &[4])
    );
    let handle = usages(&body)[0];
    assert_eq!((handle.texture_rank(), handle.texture_class()), (Some(Rank::Tex3D), Some(Class::Signed)));
    assert_eq!(usages(&(body + &call("unknown", None, &[4])))[0].texture_rank(), None);
}

#[test]
fn a_role_needs_the_value_itself() {
    let body =
        "cvta.to.global.u64 %v4, %v0; add.s64 %v4, %v4, %v1; mov.b64 %v5, %v2; suld.b.1d.b8.trap {%w0}, [%v5, {0}];";
    assert_eq!(usages(body).map(Usage::role), [Some(Role::Pointer), None, Some(Role::Surface), None]);
}

#[test]
fn a_long_chain_against_the_order_of_the_text_is_followed() {
    let length = 50_000;
    let mut body =
        format!(".reg .b64 %c<{}>; .reg .b32 %x<{0}>; sust.b.1d.b32.trap [%c0, {{%x0}}], {{0}};", length + 1);
    (0..length).for_each(|at| write!(body, "mov.b64 %c{at}, %c{0}; add.s32 %x{at}, %x{0}, 4;", at + 1).unwrap());
    write!(body, "mov.b64 %c{length}, %v0; mov.u32 %x{length}, %tid.x;").unwrap();
    let module = spg_ptx::parse(&kernel(&body)).unwrap();
    let kernel = module.function("k").unwrap();
    assert_eq!(Analysis::of(&module, kernel).usage(0, 0).surface_rank(), Some(Rank::Tex1D));
    assert_eq!(misaligned_surface_accesses(&module, kernel).len(), 1);
}

/// Writes a random kernel while running it. The top half of an address names the parameter or frame that it is in.
struct Run {
    random: fastrand::Rng,
    values: [u64; REGISTERS],
    memory: HashMap<u64, u64>,
    written: [bool; PARAMS],
    sampled: Vec<(usize, Rank)>,
}

impl Run {
    fn new(seed: u64) -> Self {
        let values = std::array::from_fn(|index| if index < PARAMS { (index as u64 + 1) << 32 } else { 0 });
        let random = fastrand::Rng::with_seed(seed);
        Self { random, values, memory: HashMap::new(), written: [false; PARAMS], sampled: Vec::new() }
    }

    fn param_at(address: u64) -> Option<usize> {
        ((address >> 32) as usize).checked_sub(1).filter(|&param| param < PARAMS)
    }

    fn store(&mut self, address: u64, value: u64) {
        self.memory.insert(address, value);
        Self::param_at(address).into_iter().for_each(|param| self.written[param] = true);
    }

    /// Prefers registers that hold a frame's address, or few programs would get a value into a frame and out again.
    fn register(&mut self, wants_frame: bool) -> usize {
        let tries: Vec<usize> = (0..6).map(|_| self.random.usize(..REGISTERS)).collect();
        let fits =
            |index: &&usize| (self.values[**index] >> 32 > PARAMS as u64) == wants_frame && self.values[**index] != 0;
        *tries.iter().find(fits).unwrap_or(&tries[0])
    }

    fn step(&mut self) -> String {
        let wants_frames = (self.random.u8(..3) > 0, self.random.u8(..4) == 0);
        let (to, a, b) =
            (self.random.usize(2..REGISTERS), self.register(wants_frames.0), self.register(wants_frames.1));
        let (first, second, old) = (self.values[a], self.values[b], self.values[to]);
        let (offset, frame) = (8 * self.random.u64(..2), self.random.u64(..2));
        let loaded = |address: u64| self.memory.get(&address).copied().unwrap_or(0);
        let (at, next) = (loaded(first + offset), loaded(first));
        let (text, value) = match self.random.u8(..26) {
            0..3 => (format!("mov.u64 %v{to}, frame{frame};"), (9 + frame) << 32),
            3 => (format!("@%no mov.b64 %v{to}, %v{a};"), old),
            4 => (format!("selp.b64 %v{to}, %v{a}, %v{b}, %yes;"), first),
            5 => (format!("selp.b64 %v{to}, %v{a}, %v{b}, %no;"), second),
            6 => (format!("add.s64 %v{to}, %v{a}, {offset};"), first + offset),
            7 => (format!("add.s64 %v{to}, %eight, %v{a};"), first + 8),
            8 => (format!("mad.lo.s64 %v{to}, %eight, 1, %v{a};"), first + 8),
            9 => (format!("or.b64 %v{to}, %v{a}, 8;"), first | 8),
            10 => (format!("mov.b64 {{%w0, %w1}}, %v{a}; mov.b64 %v{to}, {{%w0, %w1}};"), first),
            11..15 => (format!("ld.b64 %v{to}, [%v{a}+{offset}];"), at),
            15 => (format!("ld.v2.b32 {{%w0, %w1}}, [%v{a}]; mov.b64 %v{to}, {{%w0, %w1}};"), next),
            16 => (call("same", Some(to), &[a]), first),
            17 => (call("load", Some(to), &[a]), next),
            18 => (format!("call (%v{to}), in_registers, (%v{a});"), first),
            19..23 => {
                self.store(first + offset, second);
                (format!("st.b64 [%v{a}+{offset}], %v{b};"), old)
            }
            23 => {
                self.store(first, second);
                (call("store", None, &[a, b]), old)
            }
            24 => {
                self.store(first, second);
                (format!("atom.exch.b64 %v{to}, [%v{a}], %v{b};"), next)
            }
            _ => {
                let (rank, name) = [(Rank::Tex2D, "2d"), (Rank::Tex3D, "3d")][frame as usize];
                self.sampled.extend(Self::param_at(second).map(|param| (param, rank)));
                (format!("tex.{name}.v4.f32.f32 {{%w2, %w3, _, _}}, [%v{b}, {{0, 0}}];"), old)
            }
        };
        self.values[to] = value;
        text + "\n"
    }
}

#[test]
fn no_run_of_a_random_kernel_contradicts_the_analysis() {
    let seconds = std::env::var("SPG_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let deadline = Instant::now() + Duration::from_secs(seconds);
    let (mut unwritten, mut ranked) = (0, 0);
    for seed in (0..).take_while(|&seed| seed < 3000 || Instant::now() < deadline) {
        let mut run = Run::new(seed);
        let body: String = (0..run.random.usize(4..32)).map(|_| run.step()).collect();
        let usages = usages(&body);
        for (param, usage) in usages.iter().enumerate() {
            assert!(!run.written[param] || usage.writes() != Writes::Never, "seed {seed}, p{param}:\n{body}");
            unwritten += usize::from(usage.writes() == Writes::Never);
        }
        for &(param, rank) in &run.sampled {
            assert_eq!(usages[param].texture_rank().unwrap_or(rank), rank, "seed {seed}, p{param}:\n{body}");
            ranked += usize::from(usages[param].texture_rank().is_some());
        }

        // With one word changed it need not make sense, and must still get an answer.
        let mut words: Vec<&str> = body.split(' ').collect();
        let (from, to) = (run.random.usize(..words.len()), run.random.usize(..words.len()));
        words[to] = words[from];
        if let Ok(module) = spg_ptx::parse(&kernel(&words.join(" "))) {
            Analysis::of(&module, module.function("k").unwrap());
        }
    }
    assert!(unwritten > 1000 && ranked > 100, "only {unwritten} and {ranked} claims were put to the test");
}
