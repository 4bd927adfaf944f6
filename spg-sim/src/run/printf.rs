//! `printf` and `assert`.

use super::fault::{Fault, Outcome, fault};
use super::machine::Machine;
use crate::ErrorKind;
use crate::program::Call;

/// The most that a launch prints, so that printing in an endless loop cannot fill the host's memory.
const MAX_OUTPUT_BYTES: usize = 16 << 20;

/// The longest string, field and precision.
const MAX_FIELD: usize = 4096;

/// One conversion, such as `%-8.3f`.
#[derive(Default)]
struct Field {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
    /// The size in bytes of an integer.
    size: usize,
}

impl Field {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, negative: bool) -> &'static str {
        match () {
            () if negative => "-",
            () if self.has(b'+') => "+",
            () if self.has(b' ') => " ",
            () => "",
        }
    }

    fn pad(&self, prefix: &str, body: &[u8], may_use_zeros: bool) -> Vec<u8> {
        let (prefix, gap) = (prefix.as_bytes(), self.width.saturating_sub(prefix.len() + body.len()));
        match () {
            () if self.has(b'-') => [prefix, body, &vec![b' '; gap]].concat(),
            () if self.has(b'0') && may_use_zeros => [prefix, &vec![b'0'; gap], body].concat(),
            () => [&vec![b' '; gap], prefix, body].concat(),
        }
    }

    fn integer(&self, conversion: u8, bits: u64) -> Vec<u8> {
        let spare = 64 - 8 * self.size;
        let (signed, unsigned) = ((bits << spare) as i64 >> spare, bits << spare >> spare);
        let marked = |prefix| if self.has(b'#') && unsigned != 0 { prefix } else { "" };
        let (prefix, digits) = match conversion {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'o' => ("", format!("{}{unsigned:o}", marked("0"))),
            b'x' => (marked("0x"), format!("{unsigned:x}")),
            b'X' => (marked("0X"), format!("{unsigned:X}")),
            _ => ("", unsigned.to_string()),
        };
        let digits = format!(
            "{:0>1$}",
            digits.strip_prefix('0').filter(|_| unsigned == 0).unwrap_or(&digits),
            self.precision.unwrap_or(1)
        );
        self.pad(prefix, digits.as_bytes(), self.precision.is_none())
    }

    fn float(&self, conversion: u8, value: f64) -> Vec<u8> {
        let (magnitude, precision) = (value.abs(), self.precision.unwrap_or(6));
        let scientific = |precision: usize| {
            let text = format!("{magnitude:.precision$e}");
            let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
            (digits.to_owned(), exponent.parse::<i32>().unwrap_or(0))
        };
        let with_exponent = |(digits, exponent): (String, i32)| (digits, format!("e{exponent:+03}"));
        let (mut digits, suffix) = match conversion.to_ascii_lowercase() {
            _ if !value.is_finite() => (if value.is_nan() { "nan" } else { "inf" }.to_owned(), String::new()),
            b'f' => (format!("{magnitude:.precision$}"), String::new()),
            b'e' => with_exponent(scientific(precision)),
            b'a' => hexadecimal(magnitude, self.precision),
            _ => match scientific(precision.max(1) - 1) {
                (_, exponent) if (-4..precision.max(1) as i32).contains(&exponent) => {
                    (format!("{magnitude:.*}", (precision.max(1) as i32 - 1 - exponent) as usize), String::new())
                }
                parts => with_exponent(parts),
            },
        };
        if self.has(b'#') && value.is_finite() && !digits.contains('.') {
            digits.push('.');
        } else if !self.has(b'#') && conversion.eq_ignore_ascii_case(&b'g') && digits.contains('.') {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        let text =
            if conversion.is_ascii_uppercase() { (digits + &suffix).to_ascii_uppercase() } else { digits + &suffix };
        self.pad(self.sign(value.is_sign_negative()), text.as_bytes(), value.is_finite())
    }
}

/// The digits and the exponent of `%a`.
fn hexadecimal(magnitude: f64, precision: Option<usize>) -> (String, String) {
    let biased = (magnitude.to_bits() >> 52) as i32;
    let mantissa = magnitude.to_bits() & ((1 << 52) - 1) | u64::from(biased != 0) << 52;
    let unit = 1u64 << (52 - 4 * precision.unwrap_or(13).min(13));
    let rounded = if unit == 1 { mantissa } else { (mantissa + unit / 2 - 1 + (mantissa / unit) % 2) / unit * unit };
    let fraction = format!("{:013x}", rounded & ((1 << 52) - 1));
    let fraction = format!("{:0<1$}", fraction.trim_end_matches('0'), precision.unwrap_or(0));
    let exponent = if mantissa == 0 { 0 } else { biased.max(1) - 1023 };
    (format!("0x{}{}{fraction}", rounded >> 52, if fraction.is_empty() { "" } else { "." }), format!("p{exponent:+}"))
}

/// The arguments of one `printf`, each at the next multiple of its size.
struct Arguments {
    lane: usize,
    next: u64,
    count: u64,
}

impl Machine<'_> {
    fn string(&mut self, lane: usize, address: u64, limit: usize) -> Outcome<Vec<u8>> {
        let mut text = Vec::new();
        while text.len() < limit {
            self.worker.steps += 8;
            match self.read_value(lane, address.wrapping_add(text.len() as u64), 1)? as u8 {
                0 => break,
                byte => text.push(byte),
            }
        }
        Ok(text)
    }

    fn next_argument(&mut self, arguments: &mut Arguments, size: usize) -> Outcome<u64> {
        let address = arguments.next.wrapping_add(size as u64 - 1) & !(size as u64 - 1);
        (arguments.next, arguments.count) = (address.wrapping_add(size as u64), arguments.count + 1);
        self.read_value(arguments.lane, address, size)
    }

    /// A width or precision, written out or given as `*`.
    fn field_number(&mut self, format: &mut &[u8], arguments: &mut Arguments) -> Outcome<i64> {
        if format.first() == Some(&b'*') {
            *format = &format[1..];
            return Ok((self.next_argument(arguments, 4)? as i32).into());
        }
        Ok(take_while(format, b"0123456789")
            .iter()
            .fold(0, |number, digit| (number * 10 + i64::from(digit - b'0')).min(1 << 32)))
    }

    /// Reads what lies between a `%` and its conversion.
    fn field(&mut self, format: &mut &[u8], arguments: &mut Arguments) -> Outcome<Field> {
        let mut field = Field { flags: take_while(format, b"-+ #0").to_vec(), ..Field::default() };
        let width = self.field_number(format, arguments)?;
        field.flags.extend((width < 0).then_some(b'-'));
        field.width = (width.unsigned_abs() as usize).min(MAX_FIELD);
        if !take_while(format, b".").is_empty() {
            field.precision =
                usize::try_from(self.field_number(format, arguments)?).ok().map(|digits| digits.min(MAX_FIELD));
        }
        field.size = match take_while(format, b"hlLzjt") {
            b"hh" => 1,
            b"h" => 2,
            b"" => 4,
            _ => 8,
        };
        Ok(field)
    }

    pub(super) fn printf(&mut self, call: &Call, lane: usize) -> Outcome {
        let [format, next] =
            [0, 1].map(|index| self.stacks[lane].argument(self.registers, lane, call.arguments[index]));
        let (format, arguments) = (self.string(lane, format, MAX_FIELD)?, &mut Arguments { lane, next, count: 0 });
        let (mut rest, mut text) = (&format[..], Vec::new());
        while let Some(percent) = rest.iter().position(|&byte| byte == b'%') {
            let whole = &rest[percent..];
            text.extend(&rest[..percent]);
            rest = &whole[1..];
            let field = self.field(&mut rest, arguments)?;
            text.extend(match rest.split_off_first().copied().unwrap_or(0) {
                b'%' => vec![b'%'],
                conversion @ (b'd' | b'i' | b'u' | b'o' | b'x' | b'X') => {
                    field.integer(conversion, self.next_argument(arguments, field.size.max(4))?)
                }
                conversion if b"fFeEgGaA".contains(&conversion) => {
                    field.float(conversion, f64::from_bits(self.next_argument(arguments, 8)?))
                }
                b'c' => field.pad("", &[self.next_argument(arguments, 4)? as u8], false),
                b'p' => match self.next_argument(arguments, 8)? {
                    0 => field.pad("", b"(nil)", false),
                    address => field.pad("0x", format!("{address:x}").as_bytes(), true),
                },
                b's' => match self.next_argument(arguments, 8)? {
                    0 => field.pad("", b"(null)", false),
                    address => field.pad("", &self.string(lane, address, field.precision.unwrap_or(MAX_FIELD))?, false),
                },
                _ => whole[..whole.len() - rest.len()].to_vec(),
            });
        }
        text.extend(rest);
        self.worker.steps += text.len() as u64;
        let output = &mut self.worker.output;
        if output.len() < MAX_OUTPUT_BYTES {
            output.extend(text);
            if output.len() >= MAX_OUTPUT_BYTES {
                output.extend(
                    format!("\n[the rest is left out: a launch prints at most {MAX_OUTPUT_BYTES} bytes]\n").bytes(),
                );
            }
        }
        // On the device, `printf` gives the number of its arguments.
        self.stacks[lane].set_result(self.registers, lane, call, arguments.count);
        Ok(())
    }

    pub(super) fn overrun(&mut self, call: &Call, lane: usize) -> Fault {
        let [text, offset, size] =
            [0, 1, 2].map(|index| self.stacks[lane].argument(self.registers, lane, call.arguments[index]));
        match self.string(lane, text, MAX_FIELD) {
            Ok(text) => {
                let text = String::from_utf8_lossy(&text).replacen("{}", &(offset as i64).to_string(), 1);
                fault(
                    lane,
                    ErrorKind::OutOfBounds,
                    format!("out-of-bounds {}", text.replacen("{}", &size.to_string(), 1)),
                )
            }
            Err(fault) => fault,
        }
    }

    pub(super) fn assertion_failure(&mut self, call: &Call, lane: usize) -> Fault {
        let condition = self.stacks[lane].argument(self.registers, lane, call.arguments[0]);
        match self.string(lane, condition, MAX_FIELD) {
            Ok(text) => {
                fault(lane, ErrorKind::Assertion, format!("assertion `{}` failed", String::from_utf8_lossy(&text)))
            }
            Err(fault) => fault,
        }
    }
}

fn take_while<'a>(text: &mut &'a [u8], allowed: &[u8]) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| allowed.contains(byte)).count());
    taken
}
