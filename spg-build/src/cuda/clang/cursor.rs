//! Declarations and types in a [`Tree`].

use std::ptr;

use clang_sys::*;
use spg_abi::Number;

use super::tree::{Tree, string};

/// Calls a function of libclang that only reads the cursor or type given to it.
macro_rules! ask {
    ($function:ident($($argument:expr),*)) => {
        // SAFETY: cursors and types borrow their tree, so it is alive, and it was made on this thread, so the library
        // is loaded. These functions answer with an invalid value for a cursor or type of the wrong kind.
        unsafe { $function($($argument),*) }
    };
}

/// A declaration or an expression.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    tree: &'a Tree,
    raw: CXCursor,
}

/// A type, with the typedefs through which it was named.
#[derive(Clone, Copy)]
pub(crate) struct Type<'a> {
    tree: &'a Tree,
    raw: CXType,
}

/// A place in a file; for what a macro made, the place where that was used.
pub(crate) struct Place<'a> {
    pub(crate) file: String,
    pub(crate) line: u32,
    /// The whole file.
    pub(crate) text: &'a [u8],
    /// At most the length of `text`.
    pub(crate) offset: usize,
}

extern "C" fn collect_child(child: CXCursor, _: CXCursor, list: CXClientData) -> CXChildVisitResult {
    collect_field(child, list);
    CXChildVisit_Continue
}

extern "C" fn collect_field(field: CXCursor, list: CXClientData) -> CXVisitorResult {
    // SAFETY: both visits pass a pointer to a list that nothing else uses until they return.
    unsafe { (*list.cast::<Vec<CXCursor>>()).push(field) };
    CXVisit_Continue
}

impl<'a> Cursor<'a> {
    pub(crate) fn root(tree: &'a Tree) -> Self {
        Self::new(tree, ask!(clang_getTranslationUnitCursor(tree.unit)))
    }

    fn new(tree: &'a Tree, raw: CXCursor) -> Self {
        Self { tree, raw }
    }

    fn other(self, raw: CXCursor) -> Option<Self> {
        (ask!(clang_isInvalid(raw.kind)) == 0).then_some(Self { raw, ..self })
    }

    pub(crate) fn kind(self) -> CXCursorKind {
        self.raw.kind
    }

    /// Empty if it has none. Newer versions describe an unnamed record instead, in brackets.
    pub(crate) fn name(self) -> String {
        Some(string(ask!(clang_getCursorSpelling(self.raw)))).filter(|name| !name.contains('(')).unwrap_or_default()
    }

    /// A function's name in compiled code.
    pub(crate) fn symbol(self) -> String {
        let is_plain = self.kind() == CXCursor_FunctionDecl && !self.is_invalid();
        if is_plain { string(ask!(clang_Cursor_getMangling(self.raw))) } else { self.name() }
    }

    pub(crate) fn children(self) -> Vec<Self> {
        let mut children = Vec::<CXCursor>::new();
        ask!(clang_visitChildren(self.raw, collect_child, (&raw mut children).cast()));
        children.into_iter().map(|raw| Self { raw, ..self }).collect()
    }

    pub(crate) fn parameters(self) -> Vec<Self> {
        let count = u32::try_from(ask!(clang_Cursor_getNumArguments(self.raw))).unwrap_or(0);
        (0..count).filter_map(|index| self.other(ask!(clang_Cursor_getArgument(self.raw, index)))).collect()
    }

    pub(crate) fn referenced(self) -> Option<Self> {
        self.other(ask!(clang_getCursorReferenced(self.raw)))
    }

    /// The namespace, class or file that it is a member of, wherever it is written.
    pub(crate) fn owner(self) -> Option<Self> {
        self.other(ask!(clang_getCursorSemanticParent(self.raw)))
    }

    /// The template that it is an instance of.
    pub(crate) fn template(self) -> Option<Self> {
        self.other(ask!(clang_getSpecializedCursorTemplate(self.raw)))
    }

    /// Whether both declare the same thing.
    pub(crate) fn is_same(self, other: Self) -> bool {
        ask!(clang_equalCursors(clang_getCanonicalCursor(self.raw), clang_getCanonicalCursor(other.raw))) != 0
    }

    pub(crate) fn is_invalid(self) -> bool {
        ask!(clang_isInvalidDeclaration(self.raw)) != 0
    }

    pub(crate) fn is_in_system_header(self) -> bool {
        ask!(clang_Location_isInSystemHeader(clang_getCursorLocation(self.raw))) != 0
    }

    /// Whether it is in the user's file or one of its headers.
    pub(crate) fn is_in_user_file(self) -> bool {
        !self.is_in_system_header() && ask!(clang_Location_isFromMainFile(clang_getCursorLocation(self.raw))) == 0
    }

    pub(crate) fn is_bit_field(self) -> bool {
        ask!(clang_Cursor_isBitField(self.raw)) != 0
    }

    /// Whether it is a virtual base or method.
    pub(crate) fn is_virtual(self) -> bool {
        ask!(clang_isVirtualBase(self.raw)) != 0 || ask!(clang_CXXMethod_isVirtual(self.raw)) != 0
    }

    pub(crate) fn ty(self) -> Type<'a> {
        Type { tree: self.tree, raw: ask!(clang_getCursorType(self.raw)) }
    }

    /// What a typedef stands for.
    pub(crate) fn aliased_type(self) -> Type<'a> {
        Type { tree: self.tree, raw: ask!(clang_getTypedefDeclUnderlyingType(self.raw)) }
    }

    /// The integer that holds an enum.
    pub(crate) fn integer_type(self) -> Type<'a> {
        Type { tree: self.tree, raw: ask!(clang_getEnumDeclIntegerType(self.raw)) }
    }

    pub(crate) fn enum_value(self, is_signed: bool) -> i64 {
        match is_signed {
            true => ask!(clang_getEnumConstantDeclValue(self.raw)),
            false => ask!(clang_getEnumConstantDeclUnsignedValue(self.raw)).cast_signed(),
        }
    }

    /// The number that a variable starts as, if the compiler knows it.
    #[allow(non_upper_case_globals, reason = "libclang's constants are matched by their own names")]
    pub(crate) fn evaluate(self) -> Option<Number> {
        let result = ask!(clang_Cursor_Evaluate(self.raw));
        if result.is_null() {
            return None;
        }
        // SAFETY: the result is ours, is read as the kind that it says, and is freed after its last use.
        unsafe {
            let number = match clang_EvalResult_getKind(result) {
                CXEval_Int if clang_EvalResult_isUnsignedInt(result) != 0 => {
                    Some(Number::Integer(clang_EvalResult_getAsUnsigned(result).into()))
                }
                CXEval_Int => Some(Number::Integer(clang_EvalResult_getAsLongLong(result).into())),
                CXEval_Float => Some(Number::Float(clang_EvalResult_getAsDouble(result))),
                _ => None,
            };
            clang_EvalResult_dispose(result);
            number
        }
    }

    /// A field's offset in bytes.
    pub(crate) fn offset(self) -> Option<usize> {
        usize::try_from(ask!(clang_Cursor_getOffsetOfField(self.raw))).ok().map(|bits| bits / 8)
    }

    /// Where its name is.
    pub(crate) fn place(self) -> Place<'a> {
        self.expand(ask!(clang_getCursorLocation(self.raw)))
    }

    /// Where it starts and ends.
    pub(crate) fn extent(self) -> (Place<'a>, Place<'a>) {
        let range = ask!(clang_getCursorExtent(self.raw));
        (self.expand(ask!(clang_getRangeStart(range))), self.expand(ask!(clang_getRangeEnd(range))))
    }

    fn expand(self, location: CXSourceLocation) -> Place<'a> {
        let (mut file, mut line, mut offset, mut length) = (ptr::null_mut(), 0, 0, 0);
        ask!(clang_getExpansionLocation(location, &mut file, &mut line, ptr::null_mut(), &mut offset));
        let start =
            if file.is_null() { ptr::null() } else { ask!(clang_getFileContents(self.tree.unit, file, &mut length)) };
        // SAFETY: the tree owns these `length` bytes and never changes them.
        let text = if start.is_null() { &[][..] } else { unsafe { std::slice::from_raw_parts(start.cast(), length) } };
        Place { file: string(ask!(clang_getFileName(file))), line, text, offset: text.len().min(offset as usize) }
    }
}

impl<'a> Type<'a> {
    pub(crate) fn kind(self) -> CXTypeKind {
        self.raw.kind
    }

    pub(crate) fn spelling(self) -> String {
        string(ask!(clang_getTypeSpelling(self.raw)))
    }

    /// Without its typedefs.
    pub(crate) fn canonical(self) -> Self {
        Self { raw: ask!(clang_getCanonicalType(self.raw)), ..self }
    }

    /// Without the keyword or namespace that it was written with.
    pub(crate) fn named(self) -> Self {
        Self { raw: ask!(clang_Type_getNamedType(self.raw)), ..self }
    }

    pub(crate) fn pointee(self) -> Self {
        Self { raw: ask!(clang_getPointeeType(self.raw)), ..self }
    }

    pub(crate) fn element(self) -> Self {
        Self { raw: ask!(clang_getArrayElementType(self.raw)), ..self }
    }

    pub(crate) fn length(self) -> Option<usize> {
        ask!(clang_getArraySize(self.raw)).try_into().ok()
    }

    /// `None` if it is incomplete or has an error.
    pub(crate) fn size(self) -> Option<usize> {
        ask!(clang_Type_getSizeOf(self.raw)).try_into().ok()
    }

    pub(crate) fn align(self) -> Option<usize> {
        ask!(clang_Type_getAlignOf(self.raw)).try_into().ok()
    }

    pub(crate) fn is_const(self) -> bool {
        ask!(clang_isConstQualifiedType(self.canonical().raw)) != 0
    }

    pub(crate) fn declaration(self) -> Cursor<'a> {
        Cursor::new(self.tree, ask!(clang_getTypeDeclaration(self.raw)))
    }

    /// Its own fields, even if it is an instance of a template.
    pub(crate) fn fields(self) -> Vec<Cursor<'a>> {
        let mut fields = Vec::<CXCursor>::new();
        ask!(clang_Type_visitFields(self.raw, collect_field, (&raw mut fields).cast()));
        fields.into_iter().map(|raw| Cursor::new(self.tree, raw)).collect()
    }
}
