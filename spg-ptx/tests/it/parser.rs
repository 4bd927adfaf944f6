use spg_ptx::{Base, Constant, Module, Operand, Space, Symbol, Type, parse};

fn module(text: &str) -> Module {
    parse(&format!(".version 8.5\n.target sm_80, debug\n.address_size 64\n{text}")).unwrap()
}

fn operands(body: &str) -> Vec<Vec<Operand>> {
    let kernel = module(&format!(".entry k(.param .u64 p) {{ {body} }}")).functions.remove(0);
    kernel.instructions.into_iter().map(|instruction| instruction.operands).collect()
}

#[test]
fn reads_the_header_and_signatures() {
    let module = module(
        ".func (.param .b32 r) f(.param .b32 a);\r\n.visible .entry k(.param .u8 a, .param .align 16 .b8 b[32],\r\n\
         .param .u64 .ptr .global .align 1 c) .maxntid 64, 2, 1 .minnctapersm 2 { ret; }\r\n\
         .func (.param .b32 r) f(.param .b32 a) { ret; }",
    );
    assert_eq!((module.version, &*module.target, module.debug, module.address_size), ((8, 5), "sm_80", true, 64));
    assert_eq!(module.functions.len(), 2);
    assert!(module.function("f").unwrap().is_defined);
    let kernel = module.entries().next().unwrap();
    let layout: Vec<_> = kernel.params.iter().map(|param| (param.size(), param.align)).collect();
    assert_eq!(layout, [(1, 1), (32, 16), (8, 8)]);
    assert_eq!(kernel.param_offsets(), [0, 16, 48]);
    assert_eq!(kernel.max_threads(), Some(128));
}

#[test]
fn initialisers_become_bytes_and_relocations() {
    let module = module(
        ".const .s16 a[2][2] = {{-1}, {0x102}}; .global .f32 b[] = {1.5, 0f40000000};
         .global .u64 c[2] = {7, generic(a)+4}; .global .u8 d[2] = {0xFF(b), 0xFF00(b)}; .extern .shared .align 16 .b8 e[];",
    );
    let initial = |name| module.variable(name).unwrap().initializer.as_ref().unwrap();
    assert_eq!(initial("a").bytes, [255, 255, 0, 0, 2, 1]);
    assert_eq!(initial("b").bytes, [1.5f32.to_le_bytes(), 2f32.to_le_bytes()].concat());
    assert_eq!(module.variable("b").unwrap().size(), 8);
    let address = &initial("c").relocations[0];
    assert_eq!((address.at, &*address.symbol, address.addend, address.generic), (8, "a", 4, true));
    assert_eq!(initial("d").relocations[1].shift, 8);
    let dynamic = module.variable("e").unwrap();
    assert_eq!((dynamic.space, dynamic.ty, dynamic.size(), dynamic.is_extern), (Space::Shared, Type::B8, 0, true));
}

#[test]
fn inner_scopes_shadow_registers_and_labels() {
    let all = operands(".reg.b32 t; mov.b32 t, 1; {.reg.b32 t; bra L; L: mov.b32 t, 2;} {bra L; mov.b32 t, 3; L:}");
    assert_ne!(all[0][0], all[2][0]);
    assert_eq!(all[0][0], all[4][0]);
    assert_eq!((&all[1][0], &all[3][0]), (&Operand::Label(2), &Operand::Label(5)));
}

#[test]
fn reads_every_form_of_operand() {
    let all = operands(
        ".reg .b32 %r<4000000000>; .reg .v2 .f32 v; T: .branchtargets A, B;
         A: x [%r7+-4], [p+8], %tid.x, -0f3F800000, (1<<4)|010, _; B: x %r1|%r2, [%r1, {v.y}], v, !%r1, %r1.b2, T;",
    );
    assert!(matches!(all[0][0], Operand::Address(Base::Register(_), -4)));
    let rest = [
        Operand::Address(Base::Symbol(Symbol::Param(0)), 8),
        Operand::Special("%tid.x".into()),
        Operand::Constant(Constant::F32(0xBF80_0000)),
        Operand::Constant(Constant::Int(24)),
        Operand::Sink,
    ];
    assert_eq!(all[0][1..], rest);
    assert!(matches!(all[1][..5], [Operand::Pair(_), Operand::Image(_), _, Operand::Negated(_), Operand::Part(..)]));
    assert_eq!(all[1][1].elements()[1].elements()[0], all[1][2].elements()[1]);
    assert_eq!(all[1][5], Operand::Labels([0, 1].into()));
}

#[test]
fn unknown_instructions_and_operands_parse() {
    let module = module(".entry k() { future.shared::cluster.2d ?<>; ret; }");
    let body = &module.functions[0].instructions;
    assert_eq!((body[0].opcode(), body[0].modifiers().collect()), ("future", vec!["shared::cluster", "2d"]));
    assert_eq!((&body[0].operands[..], body[1].opcode()), (&[Operand::Unparsed][..], "ret"));
}

#[test]
fn positions_lead_out_of_inlined_headers() {
    let module = module(
        r#".entry k() { .loc 1 30 2
           .loc 1 10 2, function_name $L__a, inlined_at 1 30 2
           .loc 2 152 3, function_name $L__b+4, inlined_at 1 10 2
           ret; }
           .file 1 "/home/caf\303\251/a.cu"
           .file 2 "/cuda/bin/..//include/texture.h", 1, 2
           .section .debug_str { $L__a: .b8 95,0 }"#,
    );
    let kernel = &module.functions[0];
    let lines: Vec<_> = module.positions(kernel, &kernel.instructions[0]).map(|position| position.line).collect();
    assert_eq!(lines, [152, 10, 30]);
    assert_eq!(module.user_position(kernel, &kernel.instructions[0]).unwrap().to_string(), "/home/café/a.cu:10");
}

#[test]
fn errors_give_the_line_and_cause() {
    let error = |text: &str| parse(&format!(".version 8.0\n{text}")).unwrap_err().to_string();
    assert_eq!(error(".entry k() {\nret;"), "PTX line 3: expected an instruction, found the end of the file");
    assert_eq!(error(".global .b8 a[1] = {1, 2};"), "PTX line 2: `a` has 1 elements but 2 initial values");
    assert_eq!(error(&format!(".entry k() {}", "{".repeat(100_000))), "PTX line 2: nested more than 64 deep");
    assert_eq!(error(&format!(".global .b8 a = {}", "(-".repeat(100_000))), "PTX line 2: nested more than 64 deep");
    assert!(error(".global .b8 a[2][99999999999] = {{1}, {2}};").contains("gaps"));
    let elf = parse("\x7fELF").unwrap_err().to_string();
    assert_eq!(elf, "PTX line 1: expected `.version`, with which PTX begins, found `\\u{7f}`");
}
