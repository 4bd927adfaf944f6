//! Declarations of functions and variables, and initialisers.

use super::tokens::{Parser, Result};
use crate::lexer::Token;
use crate::{Constant, Function, Initializer, Linkage, Relocation, Space, Type, Variable};

/// The most zero bytes that short inner lists may imply, so that a small file cannot ask for much memory.
const MAX_PADDING: u64 = 1 << 26;

/// What stands between a state space and the names declared in it.
#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    pub(super) ty: Type,
    pub(super) lanes: u32,
    align: u32,
    attribute: &'a str,
    pointee: &'a str,
}

impl<'a> Parser<'a> {
    pub(super) fn function(&mut self, is_entry: bool, linkage: Linkage) -> Result<()> {
        let mut function = Function { is_entry, linkage, ..Function::default() };
        let start = self.lexer.start;
        if self.eat_dotted("attribute") {
            self.attribute()?;
            function.attribute = self.lexer.since(start).into();
        }
        function.returns = self.params()?;
        function.name = self.interned_name()?;
        function.params = self.params()?;
        while let Token::Dotted(directive) = self.token {
            if ["entry", "func", "visible", "extern", "weak", "global", "const", "shared"].contains(&directive) {
                break;
            }
            self.tuning_directive(directive, &mut function)?;
        }
        if self.eat('{') {
            function = self.body(function)?;
        }
        let functions = &mut self.module.functions;
        let index = *self.function_indices.entry(function.name.clone()).or_insert(functions.len());
        match functions.get_mut(index) {
            None => functions.push(function),
            Some(earlier) if !earlier.is_defined => *earlier = function,
            Some(_) if function.is_defined => return self.fail(format!("`{}` is defined twice", function.name)),
            Some(_) => {}
        }
        Ok(())
    }

    fn tuning_directive(&mut self, directive: &str, function: &mut Function) -> Result<()> {
        if directive == "pragma" {
            return self.rest_of_statement().map(|pragma| function.directives.push(pragma.into()));
        }
        let start = self.lexer.start;
        self.advance();
        let mut numbers = [1; 3];
        for number in &mut numbers {
            if matches!(self.token, Token::Number(_)) {
                *number = self.small_number()?;
                self.eat(',');
            }
        }
        match directive {
            "maxntid" => function.max_block = Some(numbers),
            "reqntid" => function.required_block = Some(numbers),
            _ => function.directives.push(self.lexer.since(start).into()),
        }
        function.needs_clusters |= matches!(directive, "explicitcluster" | "reqnctapercluster");
        Ok(())
    }

    fn params(&mut self) -> Result<Vec<Variable>> {
        if !self.eat('(') {
            return Ok(Vec::new());
        }
        self.list(')', |parser| {
            let space = match parser.token {
                Token::Dotted("param") => Space::Param,
                Token::Dotted("reg") => Space::Reg,
                _ => return parser.expected("`.param`"),
            };
            parser.advance();
            let element = parser.element()?;
            parser.variable(space, element, Linkage::Private)
        })
    }

    fn attribute(&mut self) -> Result<()> {
        self.skip_past(')')?;
        // `.unified(a, b)` nests one pair of parentheses.
        self.eat(')');
        Ok(())
    }

    pub(super) fn element(&mut self) -> Result<Element<'a>> {
        let (mut ty, mut lanes, mut align) = (None, 1, None);
        let (mut attribute, mut pointee) = ("", None);
        while let Token::Dotted(word) = self.token {
            let (start, describes_pointee) = (self.lexer.start, pointee.is_some());
            self.advance();
            match word {
                "v2" => lanes = 2,
                "v4" => lanes = 4,
                "ptr" => pointee = Some(start),
                "attribute" => attribute = self.attribute().map(|()| self.lexer.since(start))?,
                "align" => match self.small_number()? {
                    _ if describes_pointee => {}
                    bytes if bytes.is_power_of_two() => align = Some(bytes),
                    bytes => return self.fail(format!("the alignment {bytes} is not a power of two")),
                },
                _ if describes_pointee && Space::from_name(word).is_some() => {}
                _ if Type::from_name(word).is_some() => ty = Type::from_name(word),
                _ => return self.fail(format!("unknown type `.{word}`")),
            }
        }
        let Some(ty) = ty else { return self.expected("a type") };
        let pointee = pointee.map_or("", |start| self.lexer.since(start));
        Ok(Element { ty, lanes, align: align.unwrap_or(ty.size() * lanes), attribute, pointee })
    }

    /// What follows a state space, up to and including the `;`.
    pub(super) fn variables(&mut self, space: Space, linkage: Linkage) -> Result<Vec<Variable>> {
        let element = self.element()?;
        self.list(';', |parser| parser.variable(space, element, linkage))
    }

    pub(super) fn variable(&mut self, space: Space, element: Element<'_>, linkage: Linkage) -> Result<Variable> {
        let Element { ty, lanes, align, attribute, pointee } = element;
        let name = self.interned_name()?;
        let mut extents = Vec::new();
        while self.eat('[') {
            self.deeper(extents.len())?;
            extents.push(if self.token == Token::Punct(']') { 0 } else { self.integer()? as u64 });
            self.expect(']')?;
        }
        extents.extend((lanes > 1).then_some(u64::from(lanes)));
        let count = extents.iter().copied().fold(1, u64::saturating_mul);
        let mut variable = Variable {
            name,
            space,
            ty,
            count,
            align,
            is_extern: linkage == Linkage::Extern,
            initializer: None,
            register: None,
            linkage,
            is_array: !extents.is_empty(),
            attribute: attribute.into(),
            pointee: pointee.into(),
        };
        if self.eat('=') {
            let mut initializer = Initializer::default();
            self.initial_values(ty, &extents, &mut initializer)?;
            let given = initializer.bytes.len() as u64 / u64::from(ty.size());
            if count == 0 {
                let row = extents.iter().skip(1).copied().fold(1, u64::saturating_mul).max(1);
                variable.count = given.div_ceil(row).saturating_mul(row);
            } else if given > count {
                return self.fail(format!("`{}` has {count} elements but {given} initial values", variable.name));
            }
            variable.initializer = Some(initializer);
        }
        Ok(variable)
    }

    fn initial_values(&mut self, ty: Type, extents: &[u64], out: &mut Initializer) -> Result<()> {
        let Some((_, inner)) = extents.split_first().filter(|_| self.token == Token::Punct('{')) else {
            return self.initial_value(ty, out);
        };
        self.advance();
        let row_size = inner.iter().copied().fold(ty.size().into(), u64::saturating_mul);
        let mut row_end = 0u64;
        self.list('}', |parser| {
            let missing = row_end.saturating_sub(out.bytes.len() as u64);
            parser.padding = parser.padding.saturating_add(missing);
            if parser.padding > MAX_PADDING {
                return parser.fail(format!("initialisers leave gaps of more than {MAX_PADDING} bytes"));
            }
            out.bytes.resize(out.bytes.len() + missing as usize, 0);
            if parser.token == Token::Punct('{') {
                row_end = row_size.saturating_add(out.bytes.len() as u64);
            }
            parser.initial_values(ty, inner, out)
        })?;
        Ok(())
    }

    fn initial_value(&mut self, ty: Type, out: &mut Initializer) -> Result<()> {
        let mut bits = 0;
        if matches!(self.token, Token::Name(_)) {
            self.relocation(0, out)?;
        } else {
            match self.constant()? {
                Constant::Int(mask) if self.eat('(') => {
                    let shift = mask.trailing_zeros() % 64;
                    if matches!(self.token, Token::Name(_)) {
                        self.relocation(shift, out)?;
                    } else {
                        bits = self.integer()? as u64 >> shift;
                    }
                    self.expect(')')?;
                }
                constant => bits = constant.bits(ty),
            }
        }
        out.bytes.extend(&u128::from(bits).to_le_bytes()[..ty.size() as usize]);
        Ok(())
    }

    fn relocation(&mut self, shift: u32, out: &mut Initializer) -> Result<()> {
        let mut symbol = self.interned_name()?;
        let generic = &*symbol == "generic" && self.eat('(');
        if generic {
            symbol = self.interned_name()?;
            self.expect(')')?;
        }
        out.relocations.push(Relocation { at: out.bytes.len(), symbol, addend: self.offset()?, generic, shift });
        Ok(())
    }
}
