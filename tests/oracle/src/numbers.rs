//! OpenCL C's numbers: from text to bytes, and whether two are close.

use crate::Result;
use clbake_oracle::ExpectedMemory;

/// A scalar or a vector type.
#[derive(Clone, Copy)]
pub struct Type {
    is_float: bool,
    lane_size: usize,
    lanes: usize,
}

impl Type {
    pub fn named(name: &str) -> Result<Self> {
        let scalar = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let (is_float, lane_size) = match scalar {
            "char" | "uchar" => (false, 1),
            "short" | "ushort" => (false, 2),
            "int" | "uint" => (false, 4),
            "long" | "ulong" => (false, 8),
            "half" => (true, 2),
            "float" => (true, 4),
            "double" => (true, 8),
            _ => return Err(format!("`{name}` is no type").into()),
        };
        let lanes = match &name[scalar.len()..] {
            "" => 1,
            lanes @ ("2" | "3" | "4" | "8" | "16") => lanes.parse()?,
            _ => return Err(format!("`{name}` is no type").into()),
        };
        Ok(Self {
            is_float,
            lane_size,
            lanes,
        })
    }

    pub fn size(self) -> usize {
        self.lanes.next_power_of_two() * self.lane_size
    }

    /// The size of the unused fourth lane of a vector of three.
    pub fn padding(self) -> Option<usize> {
        (self.lanes == 3).then_some(self.lane_size)
    }

    /// `count` elements as they lie in memory. `words` repeat if they are too few.
    pub fn encode(self, words: &[&str], count: usize) -> Result<Vec<u8>> {
        let mut words = words.iter().cycle();
        let mut bytes = Vec::new();
        for index in 0..count {
            for _ in 0..self.lanes {
                let word = words.next().ok_or("an argument has no value")?;
                let bits = self.bits(word).ok_or(format!("`{word}` is no number"))?;
                bytes.extend(&bits.to_le_bytes()[..self.lane_size]);
            }
            bytes.resize((index + 1) * self.size(), 0);
        }
        Ok(bytes)
    }

    fn bits(self, word: &str) -> Option<u64> {
        let word = word.to_ascii_lowercase();
        let is_negative = word.starts_with('-');
        let digits = word.trim_start_matches(['-', '+']);
        if !self.is_float {
            let magnitude = match digits.strip_prefix("0x") {
                Some(hex) => u64::from_str_radix(hex, 16).ok()?,
                None => digits.parse().ok()?,
            };
            return Some(if is_negative {
                magnitude.wrapping_neg()
            } else {
                magnitude
            });
        }
        let magnitude = match digits.strip_prefix("0x") {
            Some(hex) => hex_float(hex)?,
            None => digits.parse().ok()?,
        };
        let value = if is_negative { -magnitude } else { magnitude };
        Some(match self.lane_size {
            2 => half_bits(value).into(),
            4 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        })
    }

    fn float(self, bits: u64) -> f64 {
        match self.lane_size {
            2 => half_value(bits as u16),
            4 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }
}

/// Such as `1.8p-3`.
fn hex_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p').unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()? - 4 * fraction.len() as i32;
    // In two steps, since the power alone may be too small for a double.
    Some(mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

fn half_bits(value: f64) -> u16 {
    let sign = if value.is_sign_negative() { 0x8000 } else { 0 };
    if value.is_nan() {
        return sign | 0x7e00;
    }
    let exponent = value.abs().log2().floor().clamp(-14.0, 16.0);
    let mantissa = (value.abs() / (exponent - 10.0).exp2()).round_ties_even();
    sign | ((exponent + 14.0) * 1024.0 + mantissa).min(f64::from(0x7c00)) as u16
}

fn half_value(bits: u16) -> f64 {
    let mantissa = f64::from(bits & 0x3ff);
    let magnitude = match (bits >> 10) & 31 {
        0 => mantissa * 2f64.powi(-24),
        31 if mantissa == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        exponent => (1024.0 + mantissa) * 2f64.powi(i32::from(exponent) - 25),
    };
    if bits >> 15 == 1 {
        -magnitude
    } else {
        magnitude
    }
}

#[derive(Clone, Copy)]
pub enum Tolerance {
    Absolute(f64),
    Ulps(f64),
}

#[derive(Clone)]
pub struct Expected {
    pub element: Type,
    pub bytes: Vec<u8>,
    pub tolerance: Tolerance,
}

impl ExpectedMemory for Expected {
    fn is_met_by(&self, found: &[u8]) -> bool {
        let size = self.element.lane_size;
        let mut pairs = self.bytes.chunks(size).zip(found.chunks(size));
        found.len() >= self.bytes.len() && pairs.all(|(a, b)| self.is_close(lane(a), lane(b)))
    }
}

impl Expected {
    fn is_close(&self, expected: u64, found: u64) -> bool {
        let steps = expected.abs_diff(found) as f64;
        let (Tolerance::Absolute(limit) | Tolerance::Ulps(limit)) = self.tolerance;
        if !self.element.is_float {
            return steps <= limit;
        }
        let (expected, found) = (self.element.float(expected), self.element.float(found));
        if expected == found || (expected.is_nan() && found.is_nan()) {
            return true;
        }
        match self.tolerance {
            Tolerance::Absolute(_) => (expected - found).abs() <= limit,
            Tolerance::Ulps(_) => steps <= limit,
        }
    }
}

fn lane(bytes: &[u8]) -> u64 {
    let mut wide = [0; 8];
    wide[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(wide)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bits(name: &str, word: &str) -> u64 {
        lane(&Type::named(name).unwrap().encode(&[word], 1).unwrap())
    }

    #[test]
    fn numbers_get_their_bits() {
        assert_eq!(bits("short", "-2"), 0xfffe);
        assert_eq!(bits("int", "-0X80000000"), 0x8000_0000);
        assert_eq!(bits("float", "-0x1.8p+1"), 0xc040_0000);
        assert_eq!(bits("double", "0x1p-1074"), 1);
        assert_eq!(bits("half", "1.5"), 0x3e00);
        assert_eq!(bits("half", "0x1p-24"), 1);
        assert_eq!(bits("half", "-inf"), 0xfc00);
        assert_eq!(bits("half", "0"), 0);
    }

    #[test]
    fn every_half_survives_a_round_trip() {
        for bits in (0..=0x7c00).chain(0x8000..=0xfc00) {
            assert_eq!(half_bits(half_value(bits)), bits);
        }
    }

    #[test]
    fn vectors_of_three_take_the_room_of_four() {
        let bytes = Type::named("char3").unwrap().encode(&["1", "2"], 2);
        assert_eq!(bytes.unwrap(), [1, 2, 1, 0, 2, 1, 2, 0]);
    }

    #[test]
    fn a_tolerance_has_an_edge() {
        let expected = Expected {
            element: Type::named("float").unwrap(),
            bytes: 1f32.to_le_bytes().into(),
            tolerance: Tolerance::Ulps(2.0),
        };
        assert!(expected.is_met_by(&(1f32.to_bits() + 2).to_le_bytes()));
        assert!(!expected.is_met_by(&(1f32.to_bits() + 3).to_le_bytes()));
        assert!(!expected.is_met_by(&[]));
    }
}
