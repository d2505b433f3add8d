//! The values that defines and keys accept.

use clbake_source::{spell_f32, spell_f64};

mod sealed {
    pub trait Spell {
        fn spell(&self) -> String;
    }

    /// A tag for the kind of value, and its bytes.
    pub trait Frame {
        fn frame(&self) -> (u8, Box<[u8]>);
    }

    pub trait Frames {
        fn frames(&self) -> Vec<(u8, Box<[u8]>)>;
    }
}
use sealed::{Frame, Frames, Spell};

/// A value for a define, spelled as `cl_program!` spells it: integers in decimal, `1.0f32` as
/// `1.0f`, `1.0` as `1.0`, bools as 1 and 0. A string is C text.
pub trait DefineValue: Spell {}

/// An extra part of a key: an integer, a float, text or bytes. Integers count by value, whatever
/// their type; no two different sequences of parts give the same key.
pub trait KeyPart: Frame {}

macro_rules! implement {
    ($public:ident, $sealed:ident::$method:ident -> $output:ty: $($($type:ty),+ => |$value:ident| $body:expr;)*) => {
        $($(
            impl $public for $type {}
            impl $sealed for $type {
                fn $method(&self) -> $output {
                    let $value = self;
                    $body
                }
            }
        )+)*
        impl<T: $public + ?Sized> $public for &T {}
        impl<T: $sealed + ?Sized> $sealed for &T {
            fn $method(&self) -> $output {
                T::$method(self)
            }
        }
    };
}

implement! { DefineValue, Spell::spell -> String:
    i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, str, String => |value| value.to_string();
    f32 => |value| spell_f32(*value);
    f64 => |value| spell_f64(*value);
    bool => |value| u8::from(*value).to_string();
}

implement! { KeyPart, Frame::frame -> (u8, Box<[u8]>):
    i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, bool => |value| (0, (*value as i128).to_le_bytes().into());
    f32 => |value| f64::from(*value).frame();
    f64 => |value| (1, value.to_le_bytes().into());
    str, String => |value| (2, value.as_bytes().into());
    [u8], Vec<u8> => |value| (3, value[..].into());
}

impl<const N: usize> KeyPart for [u8; N] {}
impl<const N: usize> Frame for [u8; N] {
    fn frame(&self) -> (u8, Box<[u8]>) {
        self[..].frame()
    }
}

/// What a [`Tuner`](crate::Tuner) remembers a winner by: a number, or an array of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a key for tuning",
    note = "pass a number, or an array of numbers such as `[width, height]`"
)]
pub trait TuningKey: Frames {}

macro_rules! tuning_keys {
    ($($number:ty),*) => {$(
        impl TuningKey for $number {}
        impl Frames for $number {
            fn frames(&self) -> Vec<(u8, Box<[u8]>)> {
                vec![self.frame()]
            }
        }
    )*};
}
tuning_keys!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f32, f64);

impl<T: TuningKey, const N: usize> TuningKey for [T; N] {}
impl<T: TuningKey, const N: usize> Frames for [T; N] {
    fn frames(&self) -> Vec<(u8, Box<[u8]>)> {
        self.iter().flat_map(T::frames).collect()
    }
}
