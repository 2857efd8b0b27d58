//! The set-up that the examples in the documentation share.

/// Opens an example in which `vm` has run `script`, or in which `builder` is about to load it.
macro_rules! example {
    (builder: $script:literal) => {
        concat!(
            "```\n",
            "# use hakmem_core::vm::*;\n",
            "// The script: ", $script, "\n",
            "# let bytes = crowny_compiler::compile(r#\"", $script, "\"#).unwrap();\n",
            "# let builder = Vm::builder(Image::new(&bytes).unwrap(), &std::alloc::System);",
        )
    };
    ($script:literal) => {
        concat!(
            example!(builder: $script),
            "\n# let mut vm = builder.load().unwrap();",
            "\n# vm.run().unwrap();",
        )
    };
}
pub(super) use example;
