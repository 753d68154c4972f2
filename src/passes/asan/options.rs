//! What the pass can be told.

use std::str::FromStr;

use crate::ir::{AddressSpace, Align};
use crate::passes::{Params, PipelineError};

/// Which functions get checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Functions {
    /// Those marked `sanitize_address`. It is an error if the module defines functions and marks none.
    #[default]
    ExpectMarked,
    /// Those marked `sanitize_address`, even if that is none.
    Marked,
    /// Every definition, which is marked first.
    All,
}

/// When a frame lives on the runtime's fake stack, so that a use after return is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum UseAfterReturn {
    /// Never.
    Never,
    /// Unless `ASAN_OPTIONS` turns that off.
    #[default]
    Runtime,
    /// Always.
    Always,
}

impl FromStr for UseAfterReturn {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        match word {
            "never" => Ok(Self::Never),
            "runtime" => Ok(Self::Runtime),
            "always" => Ok(Self::Always),
            _ => Err("expected never, runtime or always"),
        }
    }
}

/// Defines [`Options`], so that each switch has its field, parameter and default in one row.
macro_rules! options {
    (
        switches { $($(#[$switch_doc:meta])* $switch:ident = $param:literal, $on:literal;)* }
        values { $($(#[$value_doc:meta])* $value:ident: $ty:ty = $default:expr;)* }
    ) => {
        /// The settings of the pass. Each switch is also the parameter `name` or `no-name` of `asan<...>`.
        #[doc(alias = "AddressSanitizerOptions")]
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Options {
            $($(#[$value_doc])* pub $value: $ty,)*
            $($(#[$switch_doc])* #[doc = concat!("\n\n`", $param, "`; default `", $on, "`.")] pub $switch: bool,)*
        }

        impl Default for Options {
            fn default() -> Self {
                Self { $($value: $default,)* $($switch: $on,)* }
            }
        }

        impl Options {
            fn read_switches(&mut self, params: &mut Params<'_>) {
                $(self.$switch = params.flag($param).unwrap_or(self.$switch);)*
            }
        }
    };
}

options! {
    switches {
        /// Decides as LLVM 22 does, also where that misses bugs or checks without need.
        llvm_exact = "llvm-exact", false;
        /// As a [`Pass`](crate::passes::Pass), gives the [`Report`](super::Report) as a note.
        report = "report", false;
        /// Instruments for the Linux or BSD kernel.
        kernel = "kernel", false;
        /// Goes on after a report.
        recover = "recover", false;
        /// Poisons variables outside their lifetime markers.
        use_after_scope = "use-after-scope", true;
        /// Checks reads.
        reads = "instrument-reads", true;
        /// Checks writes.
        writes = "instrument-writes", true;
        /// Checks `atomicrmw` and `cmpxchg`.
        atomics = "instrument-atomics", true;
        /// Checks `byval` arguments.
        byval = "instrument-byval", true;
        /// Checks by `llvm.asan.check.memaccess` where calls are used.
        optimize_callbacks = "optimize-callbacks", false;
        /// Keeps [`callback_prefix`](Self::callback_prefix) on `memcpy` and its like in kernel mode.
        kernel_memory_prefix = "kernel-mem-intrinsic-prefix", false;
        /// Tests the offset within the granule for every size.
        always_slow_path = "always-slow-path", false;
        /// Leaves out repeated checks of a pointer within a block.
        skip_repeats = "opt-same-temp", true;
        /// Leaves out checks at a constant offset within a global.
        skip_safe_globals = "opt-globals", true;
        /// Leaves out checks at a constant offset within a stack slot that is in scope, and redzones around slots that
        /// are touched in no other way. With
        /// [`llvm_exact`](Self::llvm_exact) it is off by default, and ignores scopes.
        skip_safe_stack = "opt-stack", true;
        /// Leaves stack slots that could be registers unchecked and outside the frame.
        skip_promotable = "skip-promotable-allocas", true;
        /// Reports an ordering of pointers into different objects.
        pointer_comparisons = "detect-invalid-pointer-cmp", false;
        /// Reports a difference of pointers into different objects.
        pointer_differences = "detect-invalid-pointer-sub", false;
        /// Loads the shadow's offset at run time on any target.
        dynamic_shadow = "force-dynamic-shadow", false;
        /// Finds the shadow through `__asan_shadow` on 32-bit ARM Android.
        ifunc_shadow = "with-ifunc", true;
        /// Takes that address through inline assembly, which keeps it in a register.
        ifunc_through_asm = "with-ifunc-suppress-remat", true;
        /// Gives stack variables redzones.
        stack = "stack", true;
        /// Gives dynamic allocas redzones.
        dynamic_allocas = "instrument-dynamic-allocas", true;
        /// Copies `byval` parameters into the frame.
        byval_redzones = "redzone-byval-args", true;
        /// Allocates the real frame only when there is no fake one.
        lazy_frame = "stack-dynamic-alloca", true;
        /// Gives globals redzones.
        globals = "globals", true;
        /// Lets the runtime find uses of globals that are not yet initialised.
        initialization_order = "initialization-order", true;
        /// Gives each exported global a symbol by which two definitions of it are found.
        odr_indicators = "use-odr-indicator", true;
        /// Describes each global through a private alias.
        private_aliases = "use-private-alias", true;
        /// Puts descriptors of globals into a section, so that the linker can drop them.
        descriptor_sections = "globals-live-support", true;
        /// Puts the constructor and destructor into comdats.
        structor_comdats = "with-comdat", true;
        /// Adds the module's constructor.
        constructor = "constructor", true;
        /// Adds the module's destructor.
        destructor = "destructor", true;
        /// Makes linking with a runtime of another version fail.
        version_check = "guard-against-version-mismatch", true;
    }
    values {
        /// `all`, `marked`
        functions: Functions = Functions::ExpectMarked;
        /// `use-after-return=`
        use_after_return: UseAfterReturn = UseAfterReturn::Runtime;
        /// `instrument-address-spaces=`: if there are any, only these are checked.
        address_spaces: Vec<AddressSpace> = Vec::new();
        /// `shadow-addr-space=`: the address space of the shadow in checks.
        shadow_space: AddressSpace = AddressSpace::DEFAULT;
        /// `instrumentation-with-call-threshold=`: a function with more accesses is checked by calls.
        call_threshold: Option<usize> = Some(7000);
        /// `memory-access-callback-prefix=`: what the names of those calls, and of `memcpy` and its like, begin with.
        callback_prefix: String = "__asan_".to_owned();
        /// `force-experiment=`: unless zero, a number that is passed to each report.
        experiment: u32 = 0;
        /// `max-ins-per-bb=`: the rest of a block is left unchecked after this many accesses.
        block_limit: Option<usize> = None;
        /// `mapping-scale=`: a shadow byte stands for two to this power of bytes. From 3 to 7.
        mapping_scale: u8 = 3;
        /// `mapping-offset=`: where the shadow begins, if not where the target has it.
        mapping_offset: Option<u64> = None;
        /// `realign-stack=`: the least alignment of a frame.
        frame_align: Align = Align::new(32);
        /// `max-inline-poisoning-size=`: the runtime writes this many equal shadow bytes, or more.
        inline_poisoning_limit: u32 = 64;
        /// `debug-func=`: a function to leave alone.
        skip_function: Option<String> = None;
        /// `debug-min=`, `debug-max=`: only these of each function's accesses are checked, counted from 0.
        only_accesses: Option<std::ops::RangeInclusive<usize>> = None;
    }
}

impl Options {
    /// The settings of `opt-22 -passes='asan<use-after-scope>' -asan-use-stack-safety=0`.
    pub fn llvm_exact() -> Self {
        Self {
            llvm_exact: true,
            functions: Functions::Marked,
            block_limit: Some(10_000),
            skip_safe_stack: false,
            ..Self::default()
        }
    }

    /// Reads the parameters of `asan<...>`.
    pub fn from_params(params: &mut Params<'_>) -> Result<Self, PipelineError> {
        let mut options = if params.flag("llvm-exact") == Some(true) { Self::llvm_exact() } else { Self::default() };
        options.functions = match (params.flag("all"), params.flag("marked")) {
            (Some(true), Some(true)) => return Err(PipelineError::new("'all' and 'marked' exclude each other")),
            (Some(true), _) => Functions::All,
            (_, Some(true)) => Functions::Marked,
            _ => options.functions,
        };
        if let Some(on) = params.flag("detect-invalid-pointer-pair") {
            (options.pointer_comparisons, options.pointer_differences) = (on, on);
        }
        options.read_switches(params);
        if params.flag("opt") == Some(false) {
            (options.skip_repeats, options.skip_safe_globals, options.skip_safe_stack) = (false, false, false);
        }
        options.read_values(params)?;
        options.check().map_err(PipelineError::new)?;
        Ok(options)
    }

    fn read_values(&mut self, params: &mut Params<'_>) -> Result<(), PipelineError> {
        fn set<T>(place: &mut T, given: Option<T>) {
            if let Some(value) = given {
                *place = value;
            }
        }
        let space = |text: &str| {
            let space = text.parse().ok().and_then(AddressSpace::try_new);
            space.ok_or_else(|| PipelineError::new(format!("'{text}' is not an address space")))
        };
        // As in LLVM, a negative number means no limit.
        let limit = |number: i64| usize::try_from(number).ok();
        set(&mut self.use_after_return, params.value("use-after-return")?);
        let spaces = params.values("instrument-address-spaces");
        self.address_spaces = spaces.iter().flat_map(|list| list.split(',')).map(space).collect::<Result<_, _>>()?;
        set(&mut self.shadow_space, params.values("shadow-addr-space").pop().map(space).transpose()?);
        set(&mut self.call_threshold, params.value("instrumentation-with-call-threshold")?.map(limit));
        set(&mut self.callback_prefix, params.value("memory-access-callback-prefix")?);
        set(&mut self.experiment, params.value("force-experiment")?);
        set(&mut self.block_limit, params.value("max-ins-per-bb")?.map(limit));
        set(&mut self.mapping_scale, params.value("mapping-scale")?);
        self.mapping_offset = params.value("mapping-offset")?.map(|Address(offset)| offset);
        if let Some(bytes) = params.value("realign-stack")? {
            let error = || PipelineError::new("realign-stack must be a power of two, at most 2^32");
            self.frame_align = Align::try_new(bytes).ok_or_else(error)?;
        }
        set(&mut self.inline_poisoning_limit, params.value("max-inline-poisoning-size")?);
        self.skip_function = params.value("debug-func")?;
        self.only_accesses = match (params.value("debug-min")?, params.value("debug-max")?) {
            (None, None) => None,
            (first, last) => Some(first.unwrap_or(0)..=last.unwrap_or(usize::MAX)),
        };
        Ok(())
    }

    pub(super) fn proves_stack_safety(&self) -> bool {
        self.skip_safe_stack && !self.llvm_exact
    }

    /// Why these settings cannot give a working program, if so.
    pub(super) fn check(&self) -> Result<(), &'static str> {
        if (3..=7).contains(&self.mapping_scale) { Ok(()) } else { Err("mapping-scale must be from 3 to 7") }
    }
}

/// A number in decimal, or in hexadecimal after `0x`.
struct Address(u64);

impl FromStr for Address {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16)).map(Self)
    }
}
