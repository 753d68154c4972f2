//! Data layout strings that lack what their target has since been given.

/// The layout string that LLVM 22 reads from bitcode with this one and this triple.
pub(crate) fn data_layout(layout: &str, _triple: &[u8]) -> String {
    layout.to_owned()
}
