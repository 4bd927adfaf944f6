//! Loading libclang, and parsing with it.

use std::ffi::{CStr, CString, OsString};
use std::ptr;
use std::sync::{Arc, Mutex, PoisonError};

use clang_sys::*;

use crate::error::{Error, Result};

/// Makes libclang callable on this thread, and holds the lock under which it may set up its global state.
fn load() -> Result<impl Drop> {
    static LIBRARY: Mutex<Option<Arc<SharedLibrary>>> = Mutex::new(None);
    let mut library = LIBRARY.lock().unwrap_or_else(PoisonError::into_inner);
    if library.is_none() {
        *library = Some(Arc::new(load_manually().map_err(|_| missing())?));
    }
    set_library(library.clone());
    Ok(library)
}

fn missing() -> Error {
    Error::new("libclang, which reads the declarations of CUDA kernels, was not found").help(match cfg!(windows) {
        true => "install LLVM (`winget install LLVM.LLVM`), or set LIBCLANG_PATH to its folder",
        false => {
            "install it (on Debian and Ubuntu: `sudo apt install libclang-dev`), or set LIBCLANG_PATH to its folder"
        }
    })
}

/// The version of the libclang that reads CUDA declarations.
pub fn libclang_version() -> Result<String> {
    let _lock = load()?;
    // SAFETY: the library is loaded, and the function takes nothing.
    Ok(string(unsafe { clang_getClangVersion() }))
}

/// Takes over a string that libclang has just returned.
pub(super) fn string(text: CXString) -> String {
    // SAFETY: the string is ours to free, and its bytes, if there are any, end in a zero and are copied first.
    unsafe {
        let bytes = clang_getCString(text);
        let copy = if bytes.is_null() { String::new() } else { CStr::from_ptr(bytes).to_string_lossy().into_owned() };
        clang_disposeString(text);
        copy
    }
}

/// C++ parsed without its function bodies. Its pointers keep it on the thread that loaded the library.
pub(crate) struct Tree {
    index: CXIndex,
    pub(super) unit: CXTranslationUnit,
}

impl Tree {
    /// Parses `text`, carrying on past errors. It sees `files` in place of those that have their paths.
    pub(crate) fn parse(text: &[u8], files: &[(CString, String)], arguments: &[OsString]) -> Result<Self> {
        let arguments: Vec<_> = arguments.iter().filter_map(|it| CString::new(it.as_encoded_bytes()).ok()).collect();
        let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
        let name = c"spg-reflection.cpp";
        let unsaved = |name: &CStr, text: &[u8]| CXUnsavedFile {
            Filename: name.as_ptr(),
            Contents: text.as_ptr().cast(),
            Length: text.len() as _,
        };
        let mut files: Vec<_> = files.iter().map(|(path, text)| unsaved(path, text.as_bytes())).collect();
        files.push(unsaved(name, text));
        let lock = load()?;
        // SAFETY: the library is loaded, and the lock keeps other threads out of its one-time set-up.
        let mut tree = Self { index: unsafe { clang_createIndex(0, 0) }, unit: ptr::null_mut() };
        drop(lock);
        let options = CXTranslationUnit_SkipFunctionBodies | CXTranslationUnit_KeepGoing;
        // SAFETY: every pointer is to a value that outlives the call, and each count is that of its array.
        let status = unsafe {
            let (arguments, count) = (pointers.as_ptr(), pointers.len() as _);
            clang_parseTranslationUnit2(
                tree.index,
                name.as_ptr(),
                arguments,
                count,
                files.as_mut_ptr(),
                files.len() as _,
                options,
                &mut tree.unit,
            )
        };
        if status != CXError_Success || tree.unit.is_null() {
            return Err(Error::new(format!("libclang failed with error {status}")));
        }
        Ok(tree)
    }

    /// The errors in the user's own files, each with its file and line.
    pub(crate) fn errors(&self) -> Vec<String> {
        // SAFETY: the unit is alive, each index is in range, and each diagnostic is freed after its last use.
        unsafe {
            let describe = |index| {
                let diagnostic = clang_getDiagnostic(self.unit, index);
                let place = clang_getDiagnosticLocation(diagnostic);
                let is_ours = clang_Location_isInSystemHeader(place) == 0 && clang_Location_isFromMainFile(place) == 0;
                let text = (is_ours && clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
                    .then(|| string(clang_formatDiagnostic(diagnostic, CXDiagnostic_DisplaySourceLocation)));
                clang_disposeDiagnostic(diagnostic);
                text
            };
            (0..clang_getNumDiagnostics(self.unit)).filter_map(describe).collect()
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        // SAFETY: nothing borrows them any more, the unit goes before its index, and a null unit is allowed.
        unsafe {
            clang_disposeTranslationUnit(self.unit);
            clang_disposeIndex(self.index);
        }
    }
}
