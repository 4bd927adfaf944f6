//! The language server's stubs declare exactly what scripts get.

use std::collections::BTreeSet;

use crate::rig::*;

const COMMON: &str = include_str!("../../stubs/common.lua");
const GLOBALS: &str = include_str!("../../stubs/globals.lua");

/// The fields of a class, and the functions and tables that are put in its table.
fn declared(stub: &str, class: &str, table: &str) -> BTreeSet<String> {
    let is_class = |line: &&str| line.split([' ', ':']).take(2).eq(["---@class", class]);
    let fields =
        stub.lines().skip_while(|line| !is_class(line)).skip(1).map_while(|line| line.strip_prefix("---@field "));
    let members = stub.lines().filter_map(|line| line.trim_start_matches("function ").strip_prefix(table));
    let name = |line: &str| line.split([' ', '(']).next().unwrap().to_owned();
    fields.chain(members).map(name).filter(|name| !name.contains('.')).collect()
}

fn keys(table: &str) -> BTreeSet<String> {
    let lines = check(running(&format!("for name in pairs({table}) do print(name) end")), &[]).unwrap();
    lines.iter().map(|line| line.rsplit(' ').next().unwrap().to_owned()).collect()
}

#[test]
fn the_stubs_match_the_tables() {
    let common = declared(COMMON, "Common", "common.");
    assert_eq!(keys("cuda"), &common | &declared(include_str!("../../stubs/cuda.lua"), "Cuda", "cuda."));
    assert_eq!(keys("slang"), &common | &declared(include_str!("../../stubs/slang.lua"), "Slang", "slang."));
    assert_eq!(&keys("rtx") | &["product".to_owned()].into(), declared(GLOBALS, "Rtx", "rtx."));
    assert_eq!(keys("rtx.stage"), declared(GLOBALS, "", "rtx.stage."));
    assert_eq!(&keys("self") | &["stateful".to_owned()].into(), declared(GLOBALS, "Self", "self."));
}

#[test]
fn the_stubs_declare_every_global_that_lua_lacks() {
    let lua = "_G _VERSION assert collectgarbage error getmetatable ipairs math next pairs print rawequal rawget rawlen \
               rawset select setmetatable string table tonumber tostring type warn";
    let mut known = declared(GLOBALS, "", "");
    known.retain(|name| name.starts_with(char::is_alphabetic));
    known.extend(lua.split(' ').chain(["cuda", "slang", "count"]).map(str::to_owned));
    assert_eq!(keys("_G"), known);
}
