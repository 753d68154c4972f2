//! One table per enumeration gives its keyword in text and its number in bitcode.

/// Defines an enum from rows of `Variant = "keyword", bitcode number;`. The numbers are optional.
macro_rules! keywords {
    ($(#[$meta:meta])* $vis:vis enum $name:ident {
        $($(#[$row_meta:meta])* $variant:ident = $keyword:literal, $code:literal;)*
    }) => {
        keywords! { $(#[$meta])* $vis enum $name { $($(#[$row_meta])* $variant = $keyword;)* } }

        impl $name {
            /// Its number in bitcode.
            #[inline]
            pub(crate) const fn code(self) -> u64 {
                match self { $(Self::$variant => $code,)* }
            }

            /// The variant with this number in bitcode.
            #[inline]
            #[allow(dead_code, reason = "a few numbers are only read as part of an attribute")]
            pub(crate) const fn from_code(code: u64) -> Option<Self> {
                match code { $($code => Some(Self::$variant),)* _ => None }
            }
        }
    };
    ($(#[$meta:meta])* $vis:vis enum $name:ident {
        $($(#[$row_meta:meta])* $variant:ident = $keyword:literal;)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis enum $name {
            $(#[doc = concat!("`", $keyword, "`")] $(#[$row_meta])* $variant,)*
        }

        impl $name {
            /// Every variant, in the order of declaration.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// Its keyword, which is also how it displays.
            #[inline]
            pub const fn keyword(self) -> &'static str {
                match self { $(Self::$variant => $keyword,)* }
            }

            /// The variant with this keyword.
            #[inline]
            pub fn from_keyword(word: &(impl AsRef<[u8]> + ?Sized)) -> Option<Self> {
                #[allow(non_upper_case_globals)]
                mod spelled { $(pub const $variant: &[u8] = $keyword.as_bytes();)* }
                match word.as_ref() { $(spelled::$variant => Some(Self::$variant),)* _ => None }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.keyword())
            }
        }
    };
}

/// Defines a set of flags from rows of `FLAG = "keyword", bits;`.
macro_rules! keyword_flags {
    ($(#[$meta:meta])* $name:ident: $($flag:ident = $keyword:literal, $bits:literal;)*) => {
        bitflags::bitflags! {
            $(#[$meta])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct $name: u32 {
                $(#[doc = concat!("`", $keyword, "`")] const $flag = $bits;)*
            }
        }

        impl $name {
            /// Each flag with its keyword. Some take several bits, and share them with others.
            pub(crate) const KEYWORDS: &[(Self, &str)] = &[$((Self::$flag, $keyword)),*];

            /// The flag that the text form spells so.
            #[inline]
            pub fn from_keyword(word: &(impl AsRef<[u8]> + ?Sized)) -> Option<Self> {
                mod spelled { $(pub const $flag: &[u8] = $keyword.as_bytes();)* }
                match word.as_ref() { $(spelled::$flag => Some(Self::$flag),)* _ => None }
            }
        }
    };
}
